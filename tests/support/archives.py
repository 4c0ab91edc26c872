"""Making archives quickly, and reading them back."""

import hashlib
import json
import subprocess

import numpy as np
import soundfile

from airsift.archive import layout, timeline
from airsift.archive.publish import publish
from airsift.archive.recorder import Recorder
from airsift.archive.spool import spools
from airsift.pipeline.clock import RecordedClock
from airsift.pipeline.station import Settings, Station
from tests.support import needs
from tests.support.radio import loudness_model, pattern

NOON = 1_767_268_800.0  # 2026-01-01T12:00Z


def decide(audio, station="news", start=NOON, **settings):
    stage = Station(
        station, Settings(**{"model": loudness_model()} | settings), RecordedClock(start)
    )
    return stage(audio) + stage.flush()


def store(root, decided, codec="flac", split_after_s=900):
    """Returns the new audio files."""
    layout.own_folder(root).mkdir(parents=True, exist_ok=True)
    recorder = Recorder(root, decided[0].station)
    for each in decided:
        recorder.add(each, split_after_s)
    recorder.finish()
    return [publish(root, spool, codec)[0] for spool in spools(root)]


def record(root, chunks="S", station="news", start=NOON, codec="flac"):
    return store(root, decide(pattern(chunks), station, start), codec)


def sidecars(root):
    """Each as a dict, with its audio's `path`, in order of time. It checks their checksums."""
    found = []
    for path in root.glob("*/*/*.json"):
        sidecar = json.loads(path.read_bytes())
        audio = path.with_suffix(f".{sidecar['codec']}")
        assert hashlib.sha256(audio.read_bytes()).hexdigest() == sidecar["sha256"]
        found.append(sidecar | {"path": audio})
    return sorted(found, key=lambda sidecar: (sidecar["start"], sidecar["id"]))


def entries(root, kind, station="news"):
    days = (timeline.read_day(root, station, day) for day in layout.days(root, station))
    return [entry for day in days for entry in day if isinstance(entry, kind)]


def pcm(*paths):
    return np.concatenate([soundfile.read(path, dtype="int16")[0] for path in paths])


def ffmpeg_pcm(path):
    command = [needs.program("ffmpeg"), "-v", "error", "-xerror", "-i", path, "-ar", "22050"]
    done = subprocess.run([*command, "-f", "s16le", "-"], capture_output=True, check=True)
    assert not done.stderr
    return np.frombuffer(done.stdout, "<i2")
