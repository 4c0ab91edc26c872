"""The console on a year of eight stations, inside a daemon that receives eight more.

    python -m benchmarks.console FOLDER

FOLDER is the archive of `benchmarks.year`, and is built if it is not there yet. The peer of each
view is reading the same stretch from the timeline files.
"""

import itertools
import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
import psutil

from airsift.archive import coverage, layout
from airsift.archive.layout import DAY_S
from airsift.config.load import load_config
from airsift.demo.band import clip
from airsift_dsp.signals import AUDIO_RATE_HZ
from benchmarks.daemon import configure, write_air
from benchmarks.year import STATIONS, build
from tests.support.archives import decide, store
from tests.support.cli import AIRSIFT, Running
from tests.support.dongle import FakeDongle

VIEWS = {
    "a minute": 60,
    "an hour": 3600,
    "2 hours": 2 * 3600,
    "a day": DAY_S,
    "a week": 7 * DAY_S,
    "a month": 31 * DAY_S,
}
CLIENTS, BUSY_S = 10, 40
# Linux shares the CPU out by session, and a real daemon is not in that of its clients.
_IN_OWN_SESSION = ["setsid", *AIRSIFT]
END = time.time() - DAY_S / 3
# The year's audio files are stand-ins, so clients export from a recording of full length.
TALK, TALK_S, EXPORT_S = "talk", 900, 300


def view(client, end, span_s):
    """Returns the seconds that it took, and whether the answer was complete."""
    began = time.monotonic()
    query = {"start": end - span_s, "end": end, "station": STATIONS}
    answer = client.get("/api/timeline", params=query).raise_for_status()
    taken_s = time.monotonic() - began
    return taken_s, not any(station["pending_days"] for station in answer.json()["stations"])


def views(client, root, process):
    cold = []
    while not (cold and cold[-1][1]):
        cold.append(view(client, END, 40 * DAY_S))
    print(f"No cache: the slowest of {len(cold)} partial answers took {max(cold)[0] * 1e3:.0f} ms")
    print("View of 8 stations    median   slowest  daemon CPU  from the files")
    for name, span_s in VIEWS.items():
        before_s = sum(process.cpu_times()[:2])
        times_s = [view(client, END - n * 0.41 * DAY_S, span_s)[0] for n in range(20)]
        cpu_s = (sum(process.cpu_times()[:2]) - before_s) / len(times_s)
        began = time.process_time()
        coverage.read_coverage(root, STATIONS[0], END - span_s, END)
        peer_s = len(STATIONS) * (time.process_time() - began)
        row = (statistics.median(times_s), max(times_s), cpu_s, peer_s)
        print(f"{name:18}" + "".join(f"{1e3 * seconds:7.0f} ms" for seconds in row))


def busy_client(url, seed):
    """Views, lists, plays, exports and listens live, without a pause. Returns its requests."""
    rng, until = random.Random(seed), time.monotonic() + BUSY_S
    with (
        httpx.Client(base_url=url, timeout=120, trust_env=False) as client,
        client.stream("GET", "/api/live", params={"station": f"s{seed % 8}"}) as live,
    ):
        live.raise_for_status()
        for rounds in itertools.count(1):
            end, station = END - rng.uniform(0, 8 * DAY_S), rng.choice(STATIONS)
            view(client, end, rng.choice(list(VIEWS.values())))
            listed = client.get("/api/recordings", params={"station": station, "end": end}).json()
            named = {"station": station, "id": listed["recordings"][0]["id"]}
            start = END + rng.uniform(0, TALK_S - EXPORT_S)
            minutes = {"station": TALK, "start": start, "end": start + EXPORT_S}
            asked = {"status": {}, "peaks": named, "audio": named, "export": minutes}
            for path, query in asked.items():
                client.get(f"/api/{path}", params=query).raise_for_status()
            if time.monotonic() > until:
                return rounds * (2 + len(asked))
    return 0


def under_load(daemon, url):
    lag_s = 0.0
    print(f"Before the clients: {daemon.wait_until(bool).receivers[0].dropped_s:g} s dropped")
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(busy_client, url, seed) for seed in range(CLIENTS)]
        while not all(client.done() for client in clients):
            lag_s = max(lag_s, daemon.wait_until(bool).receivers[0].lag_s)
            time.sleep(0.25)
    time.sleep(3)  # a loss is judged two seconds late
    (receiver,) = daemon.wait_until(bool).receivers
    memory_mb = psutil.Process(daemon.process.pid).memory_info().rss / 1e6
    print(
        f"{CLIENTS} clients, {sum(client.result() for client in clients)} requests in {BUSY_S} s: "
        f"{receiver.dropped_s:g} s dropped, {receiver.restarts} restarts, "
        f"lag up to {lag_s:.2f} s, {memory_mb:.0f} MB"
    )


def main(root):
    if not root.exists():
        build(root)
    shutil.rmtree(layout.own_folder(root) / "summaries1", ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder, os.environ["XDG_STATE_HOME"] = Path(scratch), scratch
        write_air(capture := folder / "air.cu8", 10)
        path = configure(folder / "daemon", "rtlsdr")
        (path.parent / "archive").symlink_to(root)
        config = load_config(path)
        url = "http://{}:{}".format(*config.web.listen)
        try:
            talk = np.resize(clip("talk-1"), TALK_S * AUDIO_RATE_HZ)
            store(root, decide(talk, TALK, END, keep_all_until=float("inf")))
            with (
                FakeDongle(folder, folder) as dongle,
                Running(path, dongle.play(capture), program=_IN_OWN_SESSION) as daemon,
            ):
                daemon.wait_until(
                    lambda status: status.stations[0].state in ("speech", "garbage"), 300
                )
                process = psutil.Process(daemon.process.pid)
                print(f"Before the first request: {process.memory_info().rss / 1e6:.0f} MB")
                with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
                    views(client, root, process)
                under_load(daemon, url)
                daemon.stop()
        finally:
            for station in (TALK, *config.stations):
                shutil.rmtree(layout.station_folder(root, station), ignore_errors=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
