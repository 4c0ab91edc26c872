"""Many faults of the fake dongle, and many a `kill -9`.

python -m benchmarks.faults usb|rtl_tcp [COUNT]
python -m benchmarks.faults kill [COUNT]
"""

import itertools
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import psutil

from airsift.archive import coverage
from airsift.archive.spool import spools
from airsift.archive.timeline import Chunk, Span
from airsift_dsp.signals import CHUNK_S, CHUNK_SAMPLES
from tests.support.archives import entries, ffmpeg_pcm, sidecars
from tests.support.cli import Running
from tests.support.dongle import FakeDongle, free_port
from tests.support.radio import pattern, write_capture, write_config

FAULTS = ["zeros", "stall", "unplug", "crash", "hang", "busy"]


def faults(folder, dongle, link, count):
    dongle.play(write_capture(folder / "air.cu8", {0: pattern("SS")}, 960_000))
    port = free_port()
    source = "rtlsdr" if link == "usb" else dongle.serve_rtl_tcp(port)
    config = write_config(folder, {"source": source, "sample_rate": 960_000})
    noticed, resumed, held = defaultdict(list), defaultdict(list), []
    with Running(config, dongle.env | {"XDG_STATE_HOME": str(folder)}) as daemon:
        process = psutil.Process(daemon.process.pid)
        daemon.wait_for_state("listening")
        for fault in itertools.islice(itertools.cycle(FAULTS), count):
            time.sleep(11)  # long enough for the last fault to count as mended
            held.append((process.num_fds(), process.num_threads(), len(process.children())))
            dongle.fault(fault)
            if fault == "busy":  # it shows only when the dongle is next opened
                dongle.kill_rtl_tcp()
                for child in process.children():
                    child.kill()
            noticed[fault].append(_seconds(daemon.wait_for_state, "down"))
            time.sleep(1)
            dongle.fault(None)
            if link == "rtl_tcp" and fault not in ("zeros", "stall"):  # as its own unit would
                dongle.kill_rtl_tcp()
                dongle.serve_rtl_tcp(port)
            resumed[fault].append(_seconds(daemon.wait_for_state, "listening"))
        daemon.stop()
    print("fault   count  noticed within  resumed within")
    for fault, times in noticed.items():
        print(f"{fault:8}{len(times):5}{max(times):14.1f} s{max(resumed[fault]):14.1f} s")
    print(f"descriptors, threads, children: first {held[0]}, last {held[-1]}, most {max(held)}")
    spans = entries(daemon.root, Span)
    runs = coverage.stretches(spans, spans[0].start, spans[-1].end)
    unexplained = sum(run.end - run.start for run in runs if run.reason == coverage.NOT_RUNNING)
    print(f"gaps in the timeline: {sum(bool(run.reason) for run in runs)}")
    print(f"unexplained: {unexplained:.3f} s")


def _seconds(function, *arguments):
    began = time.monotonic()
    function(*arguments)
    return time.monotonic() - began


def kills(folder, dongle, count):
    """Sped up and split often, so that kills fall in spooling, publishing and recovery alike."""
    capture = write_capture(folder / "air.cu8", {0: pattern("SSS...S")})
    env = dongle.play(capture, speed=60) | {"XDG_STATE_HOME": str(folder)}
    config = write_config(folder, {}, storage={"split_after": "15 s"})
    rng, interrupted = np.random.default_rng(0), 0
    for _ in range(count):
        with Running(config, env) as daemon:
            if rng.random() < 0.2:  # while it recovers from the last kill
                daemon.wait_until(bool)
                time.sleep(rng.uniform(0, 0.1))
            else:
                daemon.wait_until(lambda status: status.stations[0].kept_s)
                time.sleep(rng.uniform(0, 0.5))
        interrupted += bool(spools(daemon.root))
    dongle.fault("unplug")
    with Running(config, env) as daemon:
        daemon.wait_for_state("down")
        daemon.stop()

    found = sidecars(daemon.root)  # which checks each checksum
    for sidecar in found:
        assert len(ffmpeg_pcm(sidecar["path"])) == len(sidecar["scores"]) * CHUNK_SAMPLES
    published = np.sort(
        [
            np.datetime64(s["start"][:-1], "ms").astype(float) / 1000 + k * CHUNK_S
            for s in found
            for k in range(len(s["scores"]))
        ]
    )
    decided = [chunk.start for chunk in entries(daemon.root, Chunk) if chunk.kept]
    missing = sum(np.abs(published - start).min() > 0.02 for start in decided)
    doubled = len(found) - len({(s["start"], s["offset_s"]) for s in found})
    print(f"{count} kills, {interrupted} with a recording unfinished; {len(found)} files decode")
    print(f"chunks: {len(decided)} decided, {len(published)} published, {missing} missing")
    print(f"doubled: {doubled}; left over: {[*spools(daemon.root), *folder.rglob('*.part')]}")


def main(kind, count=None):
    with tempfile.TemporaryDirectory() as scratch, FakeDongle(*[Path(scratch)] * 2) as dongle:
        if kind == "kill":
            kills(Path(scratch), dongle, int(count or 200))
        else:
            faults(Path(scratch), dongle, kind, int(count or 100))


if __name__ == "__main__":
    main(*sys.argv[1:])
