import numpy as np
import pytest
import soundfile

from airsift.models.store import load_model
from airsift.training.recipe import codecs, pool
from airsift.training.recipe.calibration import fit_default, held_out_experts
from airsift.training.recipe.corpus import Kind, Library, Recording, read_corpus, seeded
from airsift.training.recipe.marks import MUSIC, SPEECH, TALK, frame_classes
from airsift.training.recipe.programme import Item, assemble, make_item, mark
from airsift.training.recipe.scenes import Mixer
from airsift.training.recipe.split import hold_out
from airsift_dsp.signals import AUDIO_RATE_HZ, CHUNK_SAMPLES
from airsift_dsp.speech.frames import HOP_RATE_HZ, FrameClass
from airsift_dsp.speech.spectrogram import mel_power
from tests.support import needs
from tests.support.voices import demo_audio, tone


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    files = {
        "train/speech/demo-1.flac": demo_audio("talk-1"),
        "train/speech_over_music/demo-2.flac": demo_audio("talk-2"),
        "train/music/demo-3.flac": demo_audio("music-1"),
        "train/music/some_acapella-4.flac": tone(220, 7, harmonics=6),
        "train/noise/demo-5.flac": np.random.default_rng(0).normal(0, 0.1, CHUNK_SAMPLES),
        "test/speech/demo-6.flac": demo_audio("talk-3"),
    }
    rows = ["file,seconds,group"]
    for name, audio in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, audio, AUDIO_RATE_HZ)
        rows.append(f"{name},{len(audio) / AUDIO_RATE_HZ:.1f},{name}")
    (folder / "manifest.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="module")
def library(corpus):
    return Library(read_corpus(corpus, None, "train"))


def test_a_split_holds_its_own_recordings_by_kind(corpus):
    assert [recording.kind for recording in read_corpus(corpus, None, "train")] == [
        *(Kind.SPEECH, Kind.SPEECH_OVER_MUSIC, Kind.MUSIC, Kind.NOISE, Kind.A_CAPPELLA)
    ]


def test_an_excerpt_stays_within_its_stretch_of_a_file(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.repeat([-0.5, 0.5, -0.5], AUDIO_RATE_HZ), AUDIO_RATE_HZ)
    middle = Recording(tmp_path / "a.wav", Kind.SPEECH, "a", "a", seconds=1, start_s=1)
    excerpt = Library([middle]).excerpt(Kind.SPEECH, seeded(0), CHUNK_SAMPLES)
    assert len(excerpt) == CHUNK_SAMPLES
    assert excerpt.min() > 0


def test_no_speaker_or_artist_is_both_taught_and_held_out():
    recordings = read_corpus(needs.shared("corpus"), None, "train")
    taught, held_out = hold_out(recordings)
    assert len(taught) + len(held_out) == len(recordings)
    assert 0.05 < len(held_out) / len(recordings) < 0.2
    assert not {r.group for r in taught} & {r.group for r in held_out}


@pytest.mark.parametrize(("pause_s", "marks"), [(0.5, TALK | SPEECH), (2, TALK), (4, 0)])
def test_a_pause_is_speech_then_talk_then_nothing(pause_s, marks):
    voice, pause = tone(200, harmonics=8), np.zeros(int(pause_s * AUDIO_RATE_HZ), np.float32)
    marked = mark(np.concatenate([voice, pause, voice]), Kind.SPEECH)
    assert marked[int((2 + pause_s / 2) * HOP_RATE_HZ)] == marks


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        (Item.TALK, FrameClass.CLEAN_SPEECH),
        (Item.CALLER, FrameClass.NARROW_BAND_SPEECH),
        (Item.TALK_OVER_BED, FrameClass.SPEECH_MUSIC),
        (Item.TALK_IN_NOISE, FrameClass.SPEECH_NOISE),
        (Item.A_CAPPELLA, FrameClass.MUSIC),
        (Item.NOISE, FrameClass.NOISE),
        (Item.DEAD_AIR, FrameClass.SILENCE),
    ],
)
def test_each_item_is_labelled_as_what_it_is(library, item, expected):
    made = make_item(library, seeded(1), item, CHUNK_SAMPLES, varied=True)
    assert len(made.audio) == CHUNK_SAMPLES
    assert np.mean(made.classes() == expected) > 0.9


def test_a_programme_follows_its_seed_and_its_layers_match_its_marks(library):
    first, second = (assemble(library, seeded(2), 60, item_s=(4, 8)) for _ in range(2))
    np.testing.assert_array_equal(first.audio, second.audio)
    music_s = sum(end - start for start, end in first.layers()["music"])
    assert music_s == pytest.approx(np.count_nonzero(first.marks & MUSIC) / HOP_RATE_HZ)
    assert 0 < music_s < 60


@pytest.mark.parametrize("codec", codecs.STUDIO_CODECS + codecs.LINE_CODECS, ids=str)
def test_each_codec_gives_back_the_same_talk(codec):
    talk = demo_audio("talk-1")[:CHUNK_SAMPLES]
    sent, heard = (np.sqrt(mel_power(a)[:, :50]) for a in (talk, codecs.transcode(talk, codec)))
    delays = [np.corrcoef(sent[:-12].ravel(), heard[n : n - 12].ravel())[0, 1] for n in range(12)]
    assert 0.8 < max(delays) < 1


def test_scenes_are_finite_balanced_and_the_same_from_the_cache(library, tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "_REEL_HOPS", 1400)

    def scenes():
        mixer = Mixer(pool.render_pool(library, tmp_path, reels_per_weight=0, seed=0), seeded(0))
        drawn = [mixer(660) for _ in range(300)]
        return np.stack([s.mel for s in drawn]), np.stack([s.marks for s in drawn])

    mels, marks = scenes()
    np.testing.assert_array_equal(scenes()[0], mels)
    assert mels.dtype == np.float32
    assert 0 <= mels.min() < mels.max() < np.inf
    assert 0.4 < np.mean(marks & TALK > 0) < 0.6
    assert set(FrameClass) - set(frame_classes(marks).ravel()) <= {FrameClass.SILENCE_MUSIC}


def test_calibration_gives_a_fusion_that_parts_the_classes(library):
    speech, garbage = held_out_experts(load_model().network, library, clips=24, seed=0)
    fitted = fit_default(speech, garbage)
    assert np.mean(fitted.score(speech) > 0) > 0.9
    assert np.mean(fitted.score(garbage) < 0) > 0.9
