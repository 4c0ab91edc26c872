import itertools
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from airsift.archive import coverage, durable, index, layout, notes, timeline
from airsift.archive.codecs import to_pcm, write_audio
from airsift.archive.index import Selection, find
from airsift.archive.publish import publish
from airsift.archive.recorder import Recorder
from airsift.archive.spool import spools
from airsift.archive.storage import Claim
from airsift.archive.timeline import Chunk, Gap, State
from airsift.errors import InputError
from airsift_dsp.signals import CHUNK_S, CHUNK_SAMPLES
from tests.support.archives import NOON, decide, entries, ffmpeg_pcm, pcm, record, sidecars, store
from tests.support.radio import pattern


def spooled(root, chunks="SSS"):
    recorder = Recorder(root, "news")
    for decided in decide(pattern(chunks)):
        recorder.add(decided, 900)
    return recorder.spool.path


def test_a_recording_has_its_name_and_sidecar(tmp_path):
    (audio,) = record(tmp_path, "...SS...")
    assert audio == tmp_path / "news/2026-01-01/news_20260101T120009Z.flac"
    (sidecar,) = sidecars(tmp_path)
    assert sidecar["start"].startswith("2026-01-01T12:00:09.997")
    assert sidecar["offset_s"] == pytest.approx(2 * CHUNK_S)
    assert sidecar["duration_s"] == pytest.approx(4 * CHUNK_S)
    assert [score > 0 for score in sidecar["scores"]] == [False, True, True, False]
    assert (sidecar["format"], sidecar["sample_rate"]) == (1, 22_050)
    assert sidecar["model"].startswith("loudness-")
    assert len(entries(tmp_path, Chunk)) == 8


@pytest.mark.parametrize("codec", ["flac", "wav"])
def test_long_talk_is_split_with_no_sample_lost_or_repeated(tmp_path, codec):
    audio = pattern("SSSSSSS")[:-5]
    paths = store(tmp_path, decide(audio), codec, split_after_s=15)
    assert [soundfile.info(path).frames // CHUNK_SAMPLES for path in paths] == [3, 3, 0]
    np.testing.assert_array_equal(np.concatenate([ffmpeg_pcm(p) for p in paths]), to_pcm(audio))


def test_opus_keeps_the_length_and_the_sound(tmp_path):
    (path,) = record(tmp_path, "SS", codec="opus")
    decoded = ffmpeg_pcm(path)
    assert sidecars(tmp_path)[0]["sample_rate"] == soundfile.info(path).samplerate == 24_000
    assert abs(len(decoded) - 2 * CHUNK_SAMPLES) <= 2
    assert np.corrcoef(decoded[:200_000], pattern("SS")[:200_000])[0, 1] > 0.9


def test_a_name_that_is_taken_gets_a_suffix(tmp_path):
    (first,) = record(tmp_path)
    first.with_name(f"{first.stem}-2.flac").write_bytes(b"the user's own")
    (second,) = record(tmp_path)
    assert second.stem == f"{first.stem}-3"
    assert first.with_name(f"{first.stem}-2.flac").read_bytes() == b"the user's own"
    assert len(sidecars(tmp_path)) == 2


@pytest.mark.parametrize("codec", ["flac", "opus"])
def test_a_crash_at_any_step_of_publishing_is_finished_once(tmp_path, monkeypatch, codec):
    class Crash(BaseException):
        pass

    def crashing_at(step):
        steps = itertools.count()

        def wrap(function):
            def wrapped(*arguments, **options):
                if next(steps) >= step:  # nor may any clean-up run
                    raise Crash
                return function(*arguments, **options)

            return wrapped

        return wrap

    for step in itertools.count():
        (root := tmp_path / str(step)).mkdir()
        spool, wrap = spooled(root, "S"), crashing_at(step)
        try:
            with monkeypatch.context() as patch:
                for owner, name in [
                    (durable, "sync"),
                    *((Path, n) for n in ("rename", "replace", "unlink")),
                ]:
                    patch.setattr(owner, name, wrap(getattr(owner, name)))
                publish(root, spool, codec)
            break
        except Crash:
            publish(root, spool, codec)
        assert len(sidecars(root)) == 1
        assert len(list(root.glob("news/*/*"))) == 3  # audio, sidecar and timeline
        assert not spools(root)
    assert step > 5


@pytest.mark.parametrize(("lost_bytes", "chunks"), [(1, 2), (300_000, 1), (10**6, 0)])
def test_a_torn_spool_gives_its_whole_chunks(tmp_path, lost_bytes, chunks):
    spool = spooled(tmp_path)
    os.truncate(spool, max(0, spool.stat().st_size - lost_bytes))
    done = publish(tmp_path, spool, "flac")
    assert (len(pcm(done[0])) if done else 0) == chunks * CHUNK_SAMPLES
    assert not spools(tmp_path)


@pytest.mark.parametrize("finish", [False, True])
def test_a_failed_write_can_be_made_again(tmp_path, monkeypatch, finish):
    audio, recorder = pattern("SS"), Recorder(tmp_path, "news")
    first, second = decide(audio)
    recorder.add(first, 900)
    with monkeypatch.context() as patch:
        patch.setattr(timeline, "append", lambda *_: Path("/dev/full").write_text("x"))
        with pytest.raises(OSError, match="No space"):
            recorder.add(second, 900)
    if finish:
        recorder.finish()
    recorder.add(second, 900)
    paths = [publish(tmp_path, spool, "flac")[0] for spool in spools(tmp_path)]
    np.testing.assert_array_equal(pcm(*paths), to_pcm(audio))


@pytest.mark.parametrize("codec", ["flac", "wav", "opus"])
def test_a_full_disk_is_an_os_error_even_at_the_last_bytes(codec):
    with pytest.raises(OSError, match="No space"):
        write_audio(Path("/dev/full"), codec, [np.ones(100, np.int16)])


def test_a_torn_timeline_line_costs_only_itself(tmp_path):
    record(tmp_path, "..")
    with timeline.path_of(tmp_path, "news", "2026-01-01").open("ab") as file:
        file.write(b'["chunk",17\xff\0\0')
    record(tmp_path, "..", start=NOON + 60)
    assert len(entries(tmp_path, Chunk)) == 4


def test_a_timeline_from_a_newer_release_is_not_misread():
    with pytest.raises(InputError, match="newer"):
        list(timeline.parse(b'["timeline",2,"news",null]\n'))


def test_a_leap_from_1970_makes_two_folders_and_no_more(tmp_path):
    recorder = Recorder(tmp_path, "news")
    for decided in decide(pattern("S"), start=60) + decide(pattern("S")):
        recorder.add(decided, 900)
    assert layout.days(tmp_path, "news") == ["1970-01-01", "2026-01-01"]
    assert {gap.reason for gap in entries(tmp_path, Gap)} == {"the clock stepped"}
    assert len(spools(tmp_path)) == 2


spans = st.tuples(st.integers(0, 120), st.integers(1, 30), st.sampled_from(State))


@given(st.lists(spans, max_size=15))
def test_coverage_tiles_any_timeline_exactly(drawn):
    written = [
        Gap(start, length, "fault")
        if state is State.NOT_LISTENING
        else Chunk(start, length, state, False, False, 0, (), None)
        for start, length, state in drawn
    ]
    runs = coverage.stretches(written, 10, 100)
    assert [run.start for run in runs] == [10, *(run.end for run in runs[:-1])]
    assert runs[-1].end == 100
    for run in runs:
        for second in np.arange(run.start, run.end) + 0.5:
            here = [entry for entry in written if entry.start < second < entry.end]
            heard = {entry.state for entry in here if isinstance(entry, Chunk)}
            reason = "fault" if here else coverage.NOT_RUNNING
            assert run.state in heard if heard else run.reason == reason


def test_recordings_are_found_by_station_and_by_overlap_across_midnight(tmp_path):
    midnight = NOON + 43_200
    record(tmp_path, "SS", start=midnight - 4)
    record(tmp_path, "S", station="AC/DC")
    assert [r.station for r in find(tmp_path, Selection())] == ["AC/DC", "news"]
    assert [r.station for r in find(tmp_path, Selection(start=midnight + 1))] == ["news"]
    assert not find(tmp_path, Selection(["AC/DC"], start=NOON + 5))
    assert len(find(tmp_path, Selection(min_duration_s=6))) == 1


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"x" * 9999)])
def test_a_lost_index_loses_nothing(tmp_path, damage):
    (audio,) = record(tmp_path)
    notes.write_note(audio, notes.Note(starred=True, text="the interview"))
    os.utime(audio.parent, (NOON, NOON))
    before = find(tmp_path, Selection())
    (index,) = layout.own_folder(tmp_path).glob("*.sqlite")
    damage(index)
    assert find(tmp_path, Selection()) == find(tmp_path, Selection(starred=True)) == before
    assert before[0].note == "the interview"
    assert index.read_bytes().startswith(b"SQLite")


def test_the_index_follows_files_that_the_user_moves_or_adds(tmp_path):
    (first,), (second,) = record(tmp_path), record(tmp_path, start=NOON + 86_400)
    os.utime(first.parent, (NOON, NOON))
    assert len(find(tmp_path, Selection())) == 2
    shutil.copy(second.with_suffix(".json"), first.with_name("copy.json"))
    shutil.copy(second, first.with_name("copy.flac"))
    first.with_name(os.fsdecode(b"odd\xff.json")).write_text("[")
    first.unlink()
    assert [r.path(tmp_path) for r in find(tmp_path, Selection())] == [second]
    shutil.rmtree(second.parent)
    assert not find(tmp_path, Selection(["news"]))


def test_one_folder_has_one_claim(tmp_path):
    with Claim(tmp_path), pytest.raises(InputError, match="another airsift"):
        Claim(tmp_path).secure()
    with Claim(tmp_path):
        pass


def test_a_used_folder_that_is_gone_is_never_made_again(tmp_path):
    root = tmp_path / "disk/archive"
    with Claim(root, unattended=True):
        pass
    root.parent.rename(tmp_path / "away")
    after_reboot = Claim(root, unattended=True)
    with pytest.raises(OSError, match="mount its disk"):
        after_reboot.secure()
    assert not root.parent.exists()
    (tmp_path / "away").rename(root.parent)
    assert after_reboot.secure()
    after_reboot.release()


def test_a_warmed_index_answers_without_reading_a_sidecar(tmp_path, monkeypatch):
    for day in range(10):
        (audio,) = record(tmp_path, start=NOON + day * layout.DAY_S)
        os.utime(audio.parent, (NOON, NOON))
    index.warm(tmp_path, lambda _: False)
    monkeypatch.setattr(index, "read_sidecar", None)
    assert len(index.find(tmp_path, index.Selection())) == 10
