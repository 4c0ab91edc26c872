import os

import numpy as np
import pytest
import soundfile

from airsift.archive.codecs import to_pcm
from airsift.archive.index import Selection
from airsift.archive.kept import find_kept, read_kept
from airsift.archive.layout import DAY_S
from airsift.archive.publish import publish
from airsift.archive.recorder import Recorder
from airsift.archive.spool import spools
from airsift.cli.options import time_range
from airsift.errors import InputError
from airsift_dsp.signals import AUDIO_RATE_HZ
from tests.support.archives import NOON, decide, record, store
from tests.support.cli import airsift
from tests.support.radio import pattern

TALK = pattern("SSSSSS")


@pytest.fixture
def half_published(tmp_path):
    decided = decide(TALK)
    store(tmp_path, decided[:3])
    recorder = Recorder(tmp_path, "news")
    for each in decided[3:]:
        recorder.add(each, 900)
    return tmp_path


def exported(root, *options):
    output = airsift("export", root, "-o", root / "out.flac", *options).stdout
    return soundfile.read(root / "out.flac", dtype="int16")[0], output


def test_an_export_runs_on_into_the_recording_under_way(half_published):
    audio, said = exported(half_published, "--day", "2026-01-01", "--from", "12:00:10")
    np.testing.assert_array_equal(audio, to_pcm(TALK)[10 * AUDIO_RATE_HZ :])
    assert "0:00:20 from 2 recordings" in said
    assert "news has a recording under way" in airsift("list", half_published).stderr


def test_a_recording_that_is_published_meanwhile_is_read_once(half_published):
    _, unfinished = find_kept(half_published, Selection())
    (spool,) = spools(half_published)
    content = spool.read_bytes()
    before = np.concatenate([*read_kept(half_published, unfinished, NOON + 17, NOON + 27)])
    publish(half_published, spool, "flac")
    after = np.concatenate([*read_kept(half_published, unfinished, NOON + 17, NOON + 27)])
    assert len(before) == 10 * AUDIO_RATE_HZ
    np.testing.assert_array_equal(before, after)
    spool.write_bytes(content)  # as between the sidecar's writing and the spool's removal
    assert len(find_kept(half_published, Selection())) == 2


def test_a_capture_that_was_run_twice_is_exported_once(tmp_path):
    assert record(tmp_path, "SS") != record(tmp_path, "SS")
    np.testing.assert_array_equal(exported(tmp_path)[0], to_pcm(pattern("SS")))


def test_an_empty_selection_says_how_its_times_were_understood(tmp_path):
    record(tmp_path)
    said = airsift("list", tmp_path, "--from", "2026-01-01 14:00+01:00").stderr
    assert "from 2026-01-01T13:00:00 UTC" in said


def test_times_of_day_belong_to_the_day_named(monkeypatch):
    monkeypatch.setattr("time.time", lambda: NOON)
    assert time_range("9:00", "12:00:30", None) == (NOON - 3 * 3600, NOON + 30)
    assert time_range("13:00+01:00", None, "Yesterday") == (NOON - DAY_S, NOON - DAY_S / 2)
    for mistake in ("2h", None, "today"), (None, None, "18:30"), ("25:00", None, None):
        with pytest.raises(InputError, match="Write"):
            time_range(*mistake)


@pytest.mark.parametrize("codec", ["wav", "flac"])
def test_a_recording_that_is_cut_short_is_named_and_nothing_is_written(tmp_path, codec):
    (audio,) = record(tmp_path, "SS", codec=codec)
    os.truncate(audio, audio.stat().st_size // 2)
    said = airsift("export", tmp_path, "-o", tmp_path / "out.wav", code=1).stderr
    assert said.startswith(str(audio))
    assert "move it away" in said
    assert not (tmp_path / "out.wav").exists()
