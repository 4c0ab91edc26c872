"""Start-up, `status` and `list` on an archive that holds a year of eight stations.

    python -m benchmarks.year FOLDER

The archive is built in FOLDER if it is not there yet (about 2 GB). To save room, a day's timeline
and one short audio file are hard links that all stations share.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import numpy as np

from airsift.archive import layout, timeline
from airsift.archive.layout import DAY_S
from airsift.archive.sidecar import read_sidecar
from airsift.archive.timeline import Chunk, Signal, State
from airsift.demo.band import clip
from airsift.models.store import load_model
from airsift_dsp.signals import CHUNK_S
from tests.support.archives import decide, store
from tests.support.cli import AIRSIFT, Running
from tests.support.radio import write_config

STATIONS = [f"station-{n}" for n in range(8)]
RUN_CHUNKS = 140  # the mean stretch of talk or of music: about 60 recordings a day


def build(root, days=365):
    """Ends at this moment."""
    model, rng, now = load_model(), np.random.default_rng(0), time.time()
    real = {
        speech: decide(clip(name), model=model)[:-1]
        for speech, name in ((True, "talk-1"), (False, "music-1"))
    }
    layout.own_folder(root).mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        (audio,) = store(Path(scratch), real[True][:2])
        sidecar = read_sidecar(audio.with_suffix(".json"))
        for midnight in (now // DAY_S - np.arange(days)) * DAY_S:
            runs = list(_runs(rng, float(midnight), min(midnight + DAY_S, now), real))
            entries = [real[True][0].scorer, *(chunk for run in runs for chunk in run)]
            shared = timeline.append(root, STATIONS[0], layout.day_of(midnight), entries)
            sound = Path(shutil.copy(audio, layout.own_folder(root) / "sound"))
            for station in STATIONS:
                _fill_day(root, station, shared, sound, sidecar, runs)
            sound.unlink()


def _runs(rng, start, end, real):
    starts = np.round(np.arange(start, end, CHUNK_S), 3)
    edges = np.cumsum(rng.geometric(1 / RUN_CHUNKS, 400))
    signal = Signal(-23.4, 31.2, -1234, True)
    for number, run in enumerate(filter(len, np.split(starts, edges))):
        speech = bool(number % 2)
        state = State.SPEECH if speech else State.GARBAGE
        like = [decided.chunk for decided in real[speech]] * len(run)
        yield [
            Chunk(at, 4.999, state, speech, False, chunk.score, chunk.experts, signal)
            for at, chunk in zip(run.tolist(), like, strict=False)
        ]


def _fill_day(root, station, shared_timeline, sound, like, runs):
    folder = layout.day_folder(root, station, shared_timeline.parent.name)
    if not folder.exists():
        folder.mkdir(parents=True)
        os.link(shared_timeline, folder / layout.TIMELINE)
    for run in (run for run in runs if run[0].kept):
        stem = next(layout.stems(station, run[0].start))
        sidecar = msgspec.structs.replace(
            like,
            station=station,
            start=datetime.fromtimestamp(run[0].start, UTC),
            duration_s=len(run) * CHUNK_S,
            scores=[chunk.score for chunk in run],
        )
        os.link(sound, folder / f"{stem}.flac")
        (folder / f"{stem}.json").write_bytes(sidecar.encode())


def wall_s(*arguments):
    began = time.monotonic()
    subprocess.run([*AIRSIFT, *map(str, arguments)], capture_output=True, check=False)
    return time.monotonic() - began


def start_up_s(root):
    """From launch to the first answer of a daemon whose rtl_tcp server is away."""
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "archive").symlink_to(root)
        stations = {name: {"frequency": 100 + n / 5} for n, name in enumerate(STATIONS)}
        receivers = {"roof": {"source": "rtl_tcp://127.0.0.1:1"}}
        config = write_config(Path(scratch), {}, receivers=receivers, stations=stations)
        began = time.monotonic()
        with Running(config, {"XDG_STATE_HOME": scratch}) as daemon:
            daemon.wait_until(lambda status: status.disk.room_bytes)
            return time.monotonic() - began


def main(root):
    if not root.exists():
        build(root)
    day = layout.day_of(time.time() - 100 * DAY_S)
    for index in layout.own_folder(root).glob("index*"):
        index.unlink()
    with tempfile.TemporaryDirectory() as empty:
        rows = {
            "list, one day, no index": wall_s("list", root, "--day", day),
            "list, one day": wall_s("list", root, "--day", day),
            "status": wall_s("status", root),
            "start-up": start_up_s(root),
            "start-up, empty archive": start_up_s(Path(empty)),
            "--help": wall_s("--help"),
        }
    for name, seconds in rows.items():
        print(f"{name:26}{seconds:6.2f} s, imports included")
    size = timeline.path_of(root, STATIONS[0], day).stat().st_size
    print(f"timeline of a station-year{size * 365 / 1e9:6.2f} GB")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
