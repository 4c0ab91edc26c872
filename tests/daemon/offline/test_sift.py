import itertools
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from airsift.archive import notes, timeline
from airsift.archive.codecs import to_pcm
from airsift.archive.storage import Claim
from airsift.errors import InputError
from airsift.label_files import read_label_file
from airsift.training.labels import add_label, resolve_labels
from airsift_dsp.signals import CHUNK_S, CHUNK_SAMPLES
from tests.support.archives import NOON, decide, entries, pcm, sidecars
from tests.support.files import contents, invoke, loudness_file, write
from tests.support.radio import pattern

SHOW = "...SS....SS"


@pytest.fixture
def root(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def sift(tmp_path, root):
    model = loudness_file(tmp_path)
    return lambda *arguments, into=root: invoke(
        "sift", "-o", into, "-m", model, "-j", 1, *arguments
    )


def test_the_output_is_what_the_daemon_would_have_stored(tmp_path, root, sift):
    path = write(tmp_path / "news.wav", SHOW, subtype="FLOAT")
    assert "Kept 0:00:35 of 0:00:55 from 1 file, as 2 recordings" in sift(path)
    first, second = sidecars(root)
    assert first["path"] == root / "news/2026-01-01/news_20260101T120009Z.flac"
    assert (first["source"], second["offset_s"]) == (str(path), pytest.approx(8 * CHUNK_S))
    expected = to_pcm(pattern(SHOW))[2 * CHUNK_SAMPLES : 6 * CHUNK_SAMPLES]
    np.testing.assert_array_equal(pcm(first["path"]), expected)
    assert entries(root, timeline.Chunk) == [each.chunk for each in decide(pattern(SHOW))]
    assert str(second["path"]) in invoke("list", root)


def test_it_also_writes_one_speech_file_and_labels(tmp_path, root, sift):
    files = [write(tmp_path / "in/b.wav", SHOW), write(tmp_path / "in/a.wav", "SS..")]
    sift(*files)
    for _ in range(2):  # what was done before counts, and its own output is no input
        sift(*files, tmp_path / "in", "--speech-file", tmp_path / "in/talk.flac", "--labels")
    recordings = [*sorted(root.glob("b/*/*.flac")), *root.glob("a/*/*.flac")]
    np.testing.assert_array_equal(pcm(tmp_path / "in/talk.flac"), pcm(*recordings))
    starts, ends, texts = zip(*read_label_file(root / "b/b.txt"), strict=True)
    np.testing.assert_allclose(np.array([starts, ends]) / CHUNK_S, [[3, 9], [5, 11]], atol=1e-3)
    assert texts == ("speech", "speech")


def test_weeded_recordings_stay_away_and_a_deleted_station_is_sifted_again(tmp_path, root, sift):
    sift(path := write(tmp_path / "a.wav", SHOW))
    first, second = sorted(root.glob("a/*/*.flac"))
    first.unlink()
    sift(path, "--speech-file", tmp_path / "talk.flac")
    np.testing.assert_array_equal(pcm(tmp_path / "talk.flac"), pcm(second))
    shutil.rmtree(root / "a")
    sift(path)
    assert [sidecar["path"] for sidecar in sidecars(root)] == [first, second]


def test_the_speech_file_never_replaces_another(tmp_path, sift):
    before = (path := write(tmp_path / "a.wav", "SS")).read_bytes()
    with pytest.raises(InputError, match="exists"):
        sift(path, "--speech-file", path)
    assert path.read_bytes() == before


def test_a_rerun_skips_what_is_done_and_never_sifts_its_own_output(tmp_path, sift):
    write(tmp_path / "a.wav", SHOW)
    sift(tmp_path)
    before = {path: path.stat().st_mtime_ns for path in tmp_path.glob("out/*/*/*")}
    assert "1 file (1 done before)" in sift(tmp_path)
    assert {path: path.stat().st_mtime_ns for path in tmp_path.glob("out/*/*/*")} == before


def test_files_of_one_name_stay_apart(tmp_path, root, sift):
    sift(write(tmp_path / "north/news.wav", "SS"))
    sift(write(tmp_path / "south/News.wav", "SS"), write(tmp_path / "old/south/news.wav", "SS"))
    assert {s["station"] for s in sidecars(root)} == {"news", "News (south)", "news (south 2)"}


@pytest.mark.parametrize("name", ["caf\udce9\n.wav", "é" * 120 + ".wav", "%.wav", " .wav"])
def test_any_name_becomes_a_station(tmp_path, root, sift, name):
    sift(write(tmp_path / name, "S"), "--labels")
    assert ".flac" in invoke("list", root)


def test_files_may_share_a_station_and_even_a_time(tmp_path, root, sift):
    sift(write(tmp_path / "a.wav", "SS"), write(tmp_path / "b.wav", "SSS"), "--station", "news")
    assert sorted(len(s["scores"]) for s in sidecars(root)) == [2, 3]
    assert len(entries(root, timeline.Chunk)) == 5


def test_a_file_that_has_grown_replaces_its_own_output_alone(tmp_path, root, sift):
    other, path = write(tmp_path / "b.wav", "SS", start=NOON - 100), tmp_path / "a.wav"
    sift(other, write(path, pattern(SHOW)[:900_000], 32_000), "-s", "news")
    add_label(root, "news", NOON, NOON + 10, "garbage")
    sift(other, write(path, SHOW, 32_000), "-s", "news")
    sift(other, path, "-s", "news", into=(fresh := tmp_path / "fresh"))
    assert [s["sha256"] for s in sidecars(root)] == [s["sha256"] for s in sidecars(fresh)]
    assert entries(root, timeline.Chunk) == entries(fresh, timeline.Chunk)
    assert resolve_labels(root, "news") == [timeline.Label(NOON, 10, "garbage")]


def test_other_audio_at_the_same_path_loses_nothing(tmp_path, root, sift, caplog):
    sift(write(tmp_path / "latest.wav", "SS"))
    sift(write(tmp_path / "latest.wav", "...SSS", start=NOON + 86_400))
    assert [len(s["scores"]) for s in sidecars(root)] == [2, 4]
    assert "now holds other audio" in caplog.text


def test_other_settings_replace_the_output_but_spare_a_starred_recording(tmp_path, root, sift):
    sift(path := write(tmp_path / "a.wav", SHOW))
    notes.write_note(sidecars(root)[0]["path"], notes.Note(starred=True))
    sift(path, "--no-padding")
    assert [len(s["scores"]) for s in sidecars(root)] == [4, 2, 2]
    assert len(entries(root, timeline.Chunk, "a")) == len(SHOW)


def test_a_broken_file_is_named_skipped_and_tried_again(tmp_path, root, sift, caplog):
    (bad := tmp_path / "bad.wav").write_text("no")
    with pytest.raises(InputError, match="1 of 2"):
        sift(bad, good := write(tmp_path / "good.wav", "SS"))
    assert str(bad) in caplog.text
    assert "2 files (1 done before)" in sift(write(bad, "SS"), good)
    assert len(sidecars(root)) == 2


def test_an_archive_in_use_is_left_alone(tmp_path, root, sift):
    with Claim(root), pytest.raises(InputError, match="another airsift"):
        sift(write(tmp_path / "a.wav", "SS"))
    assert [path.name for path in root.rglob("*")] == [".airsift"]


def test_a_kill_at_any_step_neither_doubles_nor_loses(tmp_path, root, sift):
    """The run that is killed replaces an earlier output, across midnight."""
    path = write(tmp_path / "a.wav", "SS...SS", start=NOON + 12 * 3600 - 15)
    sift(path, "--no-padding", into=(earlier := tmp_path / "earlier"))
    sift(path, into=(clean := tmp_path / "clean"))
    for step in itertools.count():
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(earlier, root)
        if not (child := os.fork()):
            try:
                _die_at(step)
                sift(path)
            finally:
                os._exit(0)
        killed = os.waitpid(child, 0)[1] != 0
        sift(path)
        assert contents(root) == contents(clean), step
        if not killed:
            break
    assert step > 15


def _die_at(step):
    """Counts each change to the archive proper, and ends the process with no clean-up."""
    steps = itertools.count()

    def counting(function):
        def counted(*arguments, **options):
            place = str(arguments[-1] if function.__name__ != "append" else arguments[0])
            if "staging" not in place and ".part" not in place and next(steps) == step:
                os._exit(9)
            return function(*arguments, **options)

        return counted

    for owner, name in [
        (Path, "rename"),
        (Path, "replace"),
        (Path, "unlink"),
        (timeline, "append"),
    ]:
        setattr(owner, name, counting(getattr(owner, name)))
