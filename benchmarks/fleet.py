"""What a fleet costs in bytes, requests, CPU and memory, against SeaweedFS on loopback.

    python -m benchmarks.fleet

It needs `weed` on the PATH. Bytes are those of HTTP, in both directions, without TLS and TCP.
"""

import os
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np

from airsift.archive import layout, timeline
from airsift.archive.sidecar import Rds
from airsift.config.upload import UploadConfig
from airsift.demo.band import clip
from airsift.fleet import wire
from airsift.fleet.boxes import read_boxes
from airsift.fleet.ledger import Ledger
from airsift.fleet.mirror import update_mirror
from airsift.fleet.outbox import Outbox
from airsift.health.status import StationStatus
from tests.support.archives import NOON, entries, sidecars
from tests.support.cli import AIRSIFT
from tests.support.fleet import WELL, new_sender, open_bucket, plant
from tests.support.radio import CENTER_HZ, write_capture, write_config
from tests.support.s3 import CREDENTIALS, Link, Store

BOXES = 1000
RECORDINGS_A_DAY = 150


def show(name, value):
    print(f"{name:58}{value}", flush=True)


@contextmanager
def counting(link, name):
    link.take()
    link.bytes_up = link.bytes_down = 0
    yield
    show(name, f"{len(link.take())} requests, {link.bytes_up + link.bytes_down:,} bytes")


@contextmanager
def timing(name):
    began = time.process_time()
    yield
    show(name, f"{1000 * (time.process_time() - began):,.0f} ms of CPU")


def run_daemon(folder, capture, **sections):
    """Returns the archive, and the daemon's peak memory in MB."""
    folder.mkdir()
    stations = {"news": {"frequency": CENTER_HZ}}
    config = write_config(folder, {"source": str(capture)}, stations=stations, **sections)
    command, env = [*AIRSIFT, "run", config], os.environ | CREDENTIALS
    peak_kb = 0
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as daemon:
        while daemon.poll() is None:
            status = Path(f"/proc/{daemon.pid}/status").read_text().partition("VmHWM:")[2]
            peak_kb = int(status.split()[0]) if status else peak_kb
            time.sleep(0.05)
    assert daemon.returncode == 0
    return folder / "archive", peak_kb * 1024 / 1e6


def daemons(folder, store):
    """Five minutes of talk and music, over a simulated FM link."""
    audio = np.concatenate([clip(f"{kind}-{n}") for n in "123" for kind in ("talk", "music")])
    audio *= 0.35 / np.abs(audio).max()
    capture = write_capture(folder / "air.cu8", {0: audio}, noise_lsb=1.0)
    root, plain_mb = run_daemon(folder / "plain", capture)
    for codec in ("stored", "opus"):
        upload = {"endpoint": store.endpoint, "bucket": store.new_bucket(), "box": "a"}
        _, peak_mb = run_daemon(folder / codec, capture, upload=upload | {"format": codec})
        show(f"Daemon's extra peak memory, {codec}", f"{peak_mb - plain_mb:.0f} MB")
    return root


def recordings(root, store, link):
    found = sidecars(root)
    hours = sum(sidecar["duration_s"] for sidecar in found) / 3600
    snr_db = found[0]["reception"]["snr_db"]
    show("Sample", f"{len(found)} recordings, {3600 * hours:.0f} s, SNR {snr_db:.0f} dB")
    for codec in ("stored", "opus"):
        sender = new_sender(root, link.endpoint, bucket := store.new_bucket(), format=codec)
        with timing(f"Upload of the sample, {codec}"):
            sender.send()
        keys = [key for key in store.keys(bucket) if "/news/" in key]
        sizes = {key: len(store.get(bucket, key)) for key in keys}
        beside = sum(size for key, size in sizes.items() if key.endswith(".json"))
        show("  audio", f"{(sum(sizes.values()) - beside) / hours / 1e6:.1f} MB an hour")
        show("  a sidecar", f"{beside // len(found):,} bytes")


def eight_stations():
    station = StationStatus(
        name="Radio Nacional",
        frequency_hz=CENTER_HZ,
        receiver="roof",
        state=timeline.State.SPEECH,
        signal=timeline.Signal(-21.5, 45.5, 1250, True),
        rds=Rds("E211", "RNE 1", 1, "x" * 64),
        model="default",
        problem=None,
        speech_s=123456.789,
        kept_s=123456.789,
    )
    return msgspec.structs.replace(WELL, stations=[station] * 8)


def traffic(folder, real, store, link):
    """Single steps, through the link that counts them."""
    (root := folder / "box").mkdir()
    (central := folder / "central").mkdir()
    sender = new_sender(root, link.endpoint, bucket := store.new_bucket())
    sender._status = eight_stations
    client = open_bucket(link.endpoint, bucket)
    sender.finish()
    update_mirror(client, central)
    with counting(link, "Mirror: a look that finds nothing"):
        update_mirror(client, central)

    def report(name):
        with counting(link, f"Box: {name}"):
            sender._report()
        with counting(link, "  and the mirror, for it"):
            update_mirror(client, central)

    report("a report on eight stations")
    lines = entries(real, object)
    heard_s = sum(line.duration_s for line in lines if isinstance(line, timeline.Chunk))
    timeline.append(root, "news", layout.day_of(time.time()), lines[1:])
    report(f"a report, with {heard_s:.0f} s of one timeline")
    audio = plant(root, time.time())
    sender.outbox.survey_all()
    with counting(link, f"Box: a recording of {audio.stat().st_size:,} bytes"):
        for parcel in sender.outbox.parcels():
            sender._send_recording(parcel)


def crowd(folder, real, store):
    """Each box has a report, and a journal entry with one recording and five minutes of lines."""
    client = open_bucket(store.endpoint, store.new_bucket())
    audio = plant(folder / "seed")
    piece = wire.Piece(
        station="news",
        day=(path := next(real.glob("news/*/timeline.jsonl"))).parent.name,
        after="",
        lines=path.read_text(),
    )
    common = {"sent": NOON, "interval_s": 300, "stopped": False, "waiting": 0, "entries": 1}
    status = msgspec.Raw(msgspec.json.encode(eight_stations()))
    report = wire.Report(journal="0" * 16, status=status, **common)

    def fill(box):
        key = wire.sidecar_key(box, "news", audio.parent.name, audio.stem)
        client.put(wire.audio_key(key, "flac"), audio.read_bytes())
        client.put(key, audio.with_suffix(".json").read_bytes())
        entry = wire.Entry(recordings=[key], timelines=[piece])
        client.put(wire.entry_key(box, report.journal, 0), wire.pack(entry))
        client.put(wire.report_key(box), msgspec.json.encode(report))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fill, (f"box-{n}" for n in range(BOXES))))
    (central := folder / "crowd").mkdir()
    with timing(f"Mirror: {BOXES:,} new boxes, each with one entry"):
        assert update_mirror(client, central).recordings == BOXES
    with timing(f"Mirror: {BOXES:,} boxes with no news"):
        update_mirror(client, central)
    with timing(f"Reading {BOXES:,} boxes for the console"):
        assert len(read_boxes(central)) == BOXES


def year(folder):
    """The recordings are links to one empty file, and are marked as sent without a store."""
    layout.own_folder(root := folder / "year").mkdir(parents=True)
    for day in range(365):
        place = layout.day_folder(root, "news", layout.day_of(NOON + day * layout.DAY_S))
        place.mkdir(parents=True)
        (empty := place / "empty").touch()
        for number in range(RECORDINGS_A_DAY):
            for suffix in ("flac", "json"):
                (place / f"news_20260101T{number:06}Z.{suffix}").hardlink_to(empty)
        os.utime(place, (NOON, NOON))
    outbox = Outbox(root, Ledger(root, UploadConfig(endpoint="none", bucket="none", box="a")))
    with timing("Box: survey of a station-year, none uploaded"):
        outbox.survey_all()
    for place in list(outbox.waiting):
        outbox.uploaded = dict.fromkeys(outbox.survey(place), "")
        outbox.announced(outbox.batch())
    outbox.survey_all()
    with timing("Box: survey of a station-year, all uploaded"):
        outbox.survey_all()
    assert not outbox.waiting
    shutil.rmtree(root)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch)).joinpath("store").mkdir()
        with Store(folder / "store") as store, Link(store) as link:
            real = daemons(folder, store)
            recordings(real, store, link)
            traffic(folder, real, store, link)
            crowd(folder, real, store)
        year(folder)


if __name__ == "__main__":
    main()
