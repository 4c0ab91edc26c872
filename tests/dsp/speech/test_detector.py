import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.signal

from airsift.models.store import load_model
from airsift_dsp.augment import channels, levels, voices
from airsift_dsp.augment.air import over_the_air
from airsift_dsp.signals import AUDIO_RATE_HZ, CHUNK_SAMPLES
from airsift_dsp.speech import fusion, spectrogram
from airsift_dsp.speech.detector import Detector
from airsift_dsp.speech.frames import FRAMES_PER_CHUNK, SAMPLES_PER_FRAME, FrameClass
from airsift_dsp.speech.model import Model
from tests.support.streams import assert_cutting_changes_nothing
from tests.support.voices import demo_audio, tone

DEFAULT = load_model()
CREDULOUS = Model(
    "eight", fusion.from_moments(np.zeros(8), np.zeros(8), np.eye(8)).with_threshold(-5)
)
LENGTH = 4 * CHUNK_SAMPLES


def detect(audio, model=DEFAULT):
    detector = Detector(model)
    return detector(audio) + detector.flush()


def scores(audio):
    return np.array([chunk.score for chunk in detect(audio)])


def on_air(audio):
    return over_the_air(levels.broadcast(audio), np.random.default_rng(0), cnr_db=5)


def over_a_bed(talk):
    return levels.at_level(talk, -20) + levels.at_level(demo_audio("music-2")[: len(talk)], -29)


@pytest.mark.parametrize("treat", [np.asarray, on_air, channels.telephone])
@pytest.mark.parametrize("number", [1, 2, 3])
def test_talk_is_speech_and_music_is_garbage(number, treat):
    assert scores(treat(demo_audio(f"talk-{number}")[:LENGTH])).min() > 0
    assert scores(treat(demo_audio(f"music-{number}")[:LENGTH])).max() < 0


def test_talk_over_a_bed_is_speech():
    assert scores(over_a_bed(demo_audio("talk-1")[:LENGTH])).min() > 0


def test_the_same_voice_singing_is_garbage():
    song = voices.sing(demo_audio("talk-1")[:LENGTH], np.random.default_rng(0))
    assert scores(song[:LENGTH]).max() < 0


@pytest.mark.parametrize(
    ("treat", "expected"),
    [
        (np.asarray, FrameClass.CLEAN_SPEECH),
        (channels.telephone, FrameClass.NARROW_BAND_SPEECH),
        (over_a_bed, FrameClass.SPEECH_MUSIC),
        (lambda talk: demo_audio("music-1")[:LENGTH], FrameClass.MUSIC),
        (np.zeros_like, FrameClass.SILENCE),
    ],
)
def test_frames_name_what_is_heard(treat, expected):
    frames = np.concatenate([c.frames for c in detect(treat(demo_audio("talk-2")[:LENGTH]))])
    np.testing.assert_allclose(np.exp(frames).sum(axis=1), 1, atol=1e-5)
    assert np.mean(frames.argmax(axis=1) == expected) > 0.8


def test_frames_change_class_where_the_audio_does():
    change = 80
    music = demo_audio("music-1")[: change * SAMPLES_PER_FRAME]
    audio = np.concatenate([music, demo_audio("talk-1")[AUDIO_RATE_HZ:LENGTH]])
    frames = np.concatenate([chunk.frames for chunk in detect(audio)])
    assert np.flatnonzero(frames.argmax(axis=1) < FrameClass.MUSIC)[0] == pytest.approx(
        change, abs=5
    )


@pytest.mark.parametrize("gain", [0.003, 32_768])
def test_the_default_model_does_not_depend_on_level(gain):
    audio = np.concatenate([demo_audio("talk-3")[:LENGTH], demo_audio("music-3")[:LENGTH]])
    np.testing.assert_allclose(scores(audio * gain), scores(audio), atol=0.05)


@pytest.mark.parametrize("model", [DEFAULT, CREDULOUS], ids=["nine", "eight"])
def test_cutting_changes_nothing(model):
    def join(returns):
        chunks = [chunk for scored in returns for chunk in scored]
        frames = [chunk.frames.ravel() for chunk in chunks if chunk.frames is not None]
        return np.concatenate([np.r_[c.score, c.experts, c.audio] for c in chunks] + frames)

    audio = demo_audio("talk-1")[: LENGTH + 5000]
    assert_cutting_changes_nothing(lambda: Detector(model), audio, join=join)


def test_a_score_is_one_chunk_late_and_flush_starts_afresh():
    detector, audio = Detector(DEFAULT), demo_audio("talk-1")[: 2 * CHUNK_SAMPLES + 3000]
    assert detector(audio[: 2 * CHUNK_SAMPLES - 1]) == []
    first = detector(audio[2 * CHUNK_SAMPLES - 1 :])
    assert len(first) == 1
    scored = first + detector.flush()
    np.testing.assert_array_equal(np.concatenate([chunk.audio for chunk in scored]), audio)
    assert [len(chunk.frames) for chunk in scored] == [FRAMES_PER_CHUNK, FRAMES_PER_CHUNK, 2]
    assert detector.flush() == []
    assert [c.score for c in detector(audio) + detector.flush()] == [c.score for c in scored]


ODD = {
    "silence": np.zeros(LENGTH, np.float32),
    "constant": np.full(LENGTH, 0.5, np.float32),
    "one sample": np.ones(1, np.float32),
    "square wave": np.sign(tone(440, 8)),
    "hum": tone(50, 8, harmonics=5),
    "test tone": tone(1000, 8),
    "hiss": np.random.default_rng(0).standard_normal(LENGTH, np.float32),
    "a second of hiss": np.random.default_rng(0).standard_normal(AUDIO_RATE_HZ, np.float32),
    "one click": np.eye(1, LENGTH, 200_000, np.float32)[0],
}


@pytest.mark.parametrize("name", ODD)
def test_odd_input_is_garbage_with_finite_values(name):
    for chunk in detect(ODD[name]):
        assert np.isfinite([*chunk.experts, *chunk.frames.ravel()]).all()
        assert -np.inf < chunk.score < 0


@pytest.mark.parametrize("samples", [1, 500, 5000])
def test_the_last_moment_of_a_stream_is_judged_with_what_came_before(samples):
    assert scores(demo_audio("music-1")[: 2 * CHUNK_SAMPLES + samples]).max() < 0


def test_clipped_talk_is_still_speech():
    assert scores(np.clip(demo_audio("talk-1")[:LENGTH] * 20, -1, 1)).min() > 0


def test_silence_is_garbage_whatever_the_weights():
    assert detect(tone(440), CREDULOUS)[0].score > 0
    assert detect(ODD["silence"], CREDULOUS)[0].score < 0


def test_a_nan_shows_in_its_score_and_does_not_last():
    audio = demo_audio("talk-1")[: 6 * CHUNK_SAMPLES].copy()
    audio[1000] = np.nan
    found = scores(audio)
    assert np.isnan(found[0])
    assert found[2:].min() > 0


def test_onnxruntime_keeps_no_telemetry(tmp_path):
    code = (
        "from airsift.models.store import load_model;"
        "from airsift_dsp.speech.detector import Detector; Detector(load_model())"
    )
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert not list(tmp_path.rglob("Microsoft"))


def test_the_spectrogram_equals_scipys_under_mel_triangles():
    audio = demo_audio("talk-1")[:CHUNK_SAMPLES]
    stft = scipy.signal.ShortTimeFFT.from_window("hann", AUDIO_RATE_HZ, 1024, 1024 - 334)
    power = stft.spectrogram(audio.astype(float), p0=0, p1=330, k_offset=167, padding="even")
    mels = np.linspace(*(2595 * np.log10(1 + np.array([40, 7600]) / 700)), 82)
    edges_hz = 700 * (10 ** (mels / 2595) - 1)
    triangles = np.array([np.interp(stft.f, edges_hz[n : n + 3], [0, 1, 0]) for n in range(80)])
    expected = (triangles @ power).T
    np.testing.assert_allclose(spectrogram.mel_power(audio), expected, rtol=1e-3, atol=1e-7)
