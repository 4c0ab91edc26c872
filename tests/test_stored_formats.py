"""What a release has stored opens whole in every later one. Never regenerate these fixtures."""

import shutil

import pytest
import soundfile

from airsift.archive import coverage, timeline
from airsift.archive.codecs import read_audio
from airsift.archive.index import Selection, find
from airsift.archive.overrides import read_overrides
from airsift.archive.publish import publish, sha256_of
from airsift.archive.sidecar import read_sidecar
from airsift.archive.spool import spools
from airsift.archive.timeline import State
from airsift.models.store import load_model
from airsift.sounds.library import clip_path, list_sounds
from airsift.training.teaching import teach
from airsift_dsp.signals import CHUNK_SAMPLES
from airsift_dsp.speech.detector import Detector
from tests.support.archives import NOON
from tests.support.needs import ROOT

STATION = "Ràdio 1"


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(ROOT / "tests/fixtures/format-1/archive", tmp_path / "archive")


def test_recordings_open_with_their_sidecars_and_notes(root):
    long, short = recordings = find(root, Selection())
    assert (short.station, short.start, short.starred) == (STATION, NOON + 60, True)
    assert short.note == "the forecast"
    assert long.layers == "speech"
    for recording, samples in zip(recordings, [5 * CHUNK_SAMPLES, 33_075], strict=True):
        path = recording.path(root)
        sidecar = read_sidecar(path.with_suffix(".json"))
        assert sidecar.sha256 == sha256_of(path)
        assert (sidecar.rds.pi, sidecar.reception.snr_db) == ("C201", 30)
        assert sum(map(len, read_audio(path))) == pytest.approx(samples, abs=1)


def test_every_line_of_the_timeline_is_understood(root):
    entries = list(timeline.read_day(root, STATION, "2026-01-01"))
    lines = timeline.path_of(root, STATION, "2026-01-01").read_bytes().splitlines()
    assert len(entries) == len(lines)
    kinds = {type(entry).__name__ for entry in entries}
    assert kinds == {"Header", "Scorer", "Chunk", "Gap", "Label", "Airing"}
    day = coverage.read_coverage(root, STATION, NOON, NOON + 62)
    assert day.seconds[State.GARBAGE] == pytest.approx(24.993, abs=0.002)
    assert day.not_listening == {"the dongle was unplugged": pytest.approx(10.014)}


def test_the_station_model_scores_as_it_did_and_its_labels_still_teach(root):
    model = load_model(read_overrides(root, STATION).model_path(root, STATION))
    assert model.id == "taught-7aa94b1a"
    audio, _ = soundfile.read(find(root, Selection())[1].path(root), dtype="float32")
    detector = Detector(model)
    (scored,) = detector(audio) + detector.flush()
    assert scored.score == pytest.approx(15.398, abs=0.05)  # processors round differently
    training = teach(root, STATION, model)
    assert (training.speech_chunks, training.garbage_chunks) == (5, 5)


def test_a_known_sound_and_an_unfinished_recording_are_kept(root):
    (sound,) = list_sounds(root)
    assert (sound.name, sound.action) == ("jingle", "mark")
    assert soundfile.info(clip_path(root, sound)).duration == pytest.approx(3, abs=0.1)
    (spool,) = spools(root)
    assert publish(root, spool, "flac")[1].duration_s == 0.5
