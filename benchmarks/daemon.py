"""The whole daemon's CPU and memory for eight stations, beside GNU Radio's demodulation alone.

    python -m benchmarks.daemon [SECONDS]

Every default is on. The stations play the demo's talk and music, and a little over half is kept.
"""

import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from airsift.demo.band import clip
from benchmarks.gnuradio_peer import OFFSETS_HZ, RATE_HZ, cpu_per_second, write_band
from tests.support.archives import sidecars
from tests.support.cli import Running, airsift
from tests.support.dongle import FakeDongle, free_port
from tests.support.radio import CENTER_HZ, write_config


def write_air(path, seconds):
    day = np.concatenate([clip(f"{kind}-{n}") for n in (1, 2, 3) for kind in ("talk", "music")])
    write_band(path, seconds, [np.roll(day, n * len(day) // 8) for n in range(8)])


def configure(folder, source):
    folder.mkdir()
    return write_config(
        folder,
        {"source": str(source), "sample_rate": RATE_HZ},
        stations={f"s{n}": {"frequency": CENTER_HZ + hz} for n, hz in enumerate(OFFSETS_HZ)},
        web={"listen": f"127.0.0.1:{free_port()}"},
    )


def replay_cpu_s(folder, capture):
    config, before = configure(folder, capture), resource.getrusage(resource.RUSAGE_CHILDREN)
    airsift("run", config)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def replayed(folder, capture, seconds):
    """CPU seconds a second, less a run on one second of the same capture. The best of three."""
    short = folder / "short.cu8"
    with capture.open("rb") as file:
        short.write_bytes(file.read(2 * RATE_HZ))
    start_up_s, whole_s = (
        min(replay_cpu_s(folder / f"{path.stem}-{n}", path) for n in range(3))
        for path in (short, capture)
    )
    kept_s = sum(sidecar["duration_s"] for sidecar in sidecars(folder / "air-0/archive"))
    return (whole_s - start_up_s) / (seconds - 1), kept_s / seconds / len(OFFSETS_HZ)


def live(folder, capture, seconds, speed):
    """On the fake dongle: CPU seconds a second of each process, and the memory of both."""
    config = configure(folder / f"live-{speed}", "rtlsdr")
    with (
        FakeDongle(folder, folder) as dongle,
        Running(config, dongle.play(capture, speed=speed)) as daemon,
    ):
        daemon.wait_until(lambda status: status.stations[0].state in ("speech", "garbage"))
        main = psutil.Process(daemon.process.pid)
        processes = [main, *main.children()]
        before, memory = _cpu_s(processes), 0
        for _ in range(10):
            time.sleep(seconds / 10)
            memory = max(memory, sum(p.memory_info().rss for p in processes))
        spent_s = _cpu_s(processes) - before
        dropped_s = daemon.wait_until(bool).receivers[0].dropped_s
        daemon.stop()
    return *(spent_s / seconds / speed), memory / 1e6, dropped_s


def _cpu_s(processes):
    return np.array([sum(process.cpu_times()[:2]) for process in processes])


def main(seconds=120):
    with tempfile.TemporaryDirectory() as scratch:
        folder, seconds = Path(scratch), int(seconds)
        os.environ["XDG_STATE_HOME"] = scratch
        write_air(capture := folder / "air.cu8", seconds)
        peer_s, flowgraph = cpu_per_second(capture, OFFSETS_HZ)

        def report(name, cpu_s, remark):
            print(f"{name:26}{cpu_s * 1e3:5.1f} ms/s {cpu_s / peer_s:5.0%}  {remark}")

        report("GNU Radio, demodulating", peer_s, flowgraph)
        cpu_s, kept = replayed(folder, capture, seconds)
        report("airsift run, same file", cpu_s, f"keeping {kept:.0%}")
        for speed in (1, 10):
            cpu_s, driver_s, memory_mb, dropped_s = live(folder, capture, seconds / 2, speed)
            remark = f"{memory_mb:.0f} MB after {seconds // 2 * speed} s, {dropped_s:g} s dropped"
            report(f"airsift run, dongle at {speed}x", cpu_s, remark)
            report("  its capture process", driver_s, "with the fake driver's own work")


if __name__ == "__main__":
    main(*sys.argv[1:])
