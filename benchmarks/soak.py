"""A day of signal from the fake dongle, sped up: memory, descriptors and the timeline's sum.

python -m benchmarks.soak [HOURS] [SPEED]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from airsift.archive import coverage
from airsift.archive.timeline import Chunk, Span
from airsift.demo.band import clip
from tests.support.archives import entries, sidecars
from tests.support.cli import Running
from tests.support.dongle import FakeDongle
from tests.support.radio import write_capture, write_config


def soak(folder, dongle, hours, speed):
    audio = np.concatenate([clip(name) for name in ("talk-1", "music-1", "music-2", "talk-2")])
    env = dongle.play(write_capture(folder / "air.cu8", {0: audio}), speed=speed)
    config = write_config(folder, {}, {"model": None})
    with Running(config, env | {"XDG_STATE_HOME": str(folder)}) as daemon:
        daemon.wait_for_state("listening")
        process, began = psutil.Process(daemon.process.pid), time.monotonic()
        print("hours of signal   memory  descriptors  threads")
        for heard in np.linspace(0, hours, 9)[1:]:
            time.sleep(max(0, began + heard * 3600 / speed - time.monotonic()))
            memory = sum(p.memory_info().rss for p in (process, *process.children())) / 1e6
            print(f"{heard:15.1f}{memory:6.0f} MB{process.num_fds():13}{process.num_threads():9}")
        daemon.stop()

    spans = entries(daemon.root, Span)
    runs = coverage.stretches(spans, spans[0].start, spans[-1].end)
    unexplained = sum(run.end - run.start for run in runs if run.reason == coverage.NOT_RUNNING)
    print(f"from first to last entry {spans[-1].end - spans[0].start:12.3f} s")
    print(f"sum of entries           {sum(span.duration_s for span in spans):12.3f} s")
    print(
        f"of that, heard           {sum(s.duration_s for s in spans if type(s) is Chunk):12.3f} s"
    )
    print(f"unexplained              {unexplained:12.3f} s")
    kept = sum(chunk.kept for chunk in entries(daemon.root, Chunk))
    print(
        f"chunks kept {kept}, in recordings {sum(len(s['scores']) for s in sidecars(daemon.root))}"
    )


def main(hours=24, speed=60):
    with tempfile.TemporaryDirectory() as scratch, FakeDongle(*[Path(scratch)] * 2) as dongle:
        soak(Path(scratch), dongle, float(hours), float(speed))


if __name__ == "__main__":
    main(*sys.argv[1:])
