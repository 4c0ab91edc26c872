"""Boxes and a mirror in this process, and archives that cost no signal processing."""

import hashlib
import secrets
from datetime import UTC, datetime

import numpy as np

from airsift.archive import layout, timeline
from airsift.archive.codecs import write_audio
from airsift.archive.sidecar import Sidecar
from airsift.config.upload import BucketConfig, UploadConfig
from airsift.fleet.access import Credentials
from airsift.health.status import DiskStatus, Status
from airsift_dsp.signals import AUDIO_RATE_HZ
from tests.support.archives import NOON
from tests.support.s3 import KEY_ID, SECRET

WELL = Status(
    started=NOON, clock_synchronised=True, receivers=[], stations=[], disk=DiskStatus(), alarms=[]
)


def open_bucket(endpoint, bucket, secret=SECRET):
    from airsift.fleet.bucket import Bucket

    return Bucket(BucketConfig(endpoint=endpoint, bucket=bucket), Credentials(KEY_ID, secret, None))


def new_sender(root, endpoint, bucket, box="north", **options):
    """As after a start of the daemon."""
    from airsift.fleet.sender import Sender

    layout.own_folder(root).mkdir(parents=True, exist_ok=True)
    config = UploadConfig(endpoint=endpoint, bucket=bucket, box=box, **options)
    return Sender(root, config, open_bucket(endpoint, bucket), lambda: WELL)


def plant(root, start=NOON, station="news", duration_s=1, codec="flac"):
    """A recording of noise unlike any other, and its line in the timeline. Returns its audio."""
    day = layout.day_of(start)
    (folder := layout.day_folder(root, station, day)).mkdir(parents=True, exist_ok=True)
    audio = folder / f"{next(layout.stems(station, start))}.{codec}"
    rng = np.random.default_rng(list(hashlib.sha256(f"{root.name}{audio.name}".encode()).digest()))
    write_audio(audio, codec, [rng.integers(-3000, 3000, duration_s * AUDIO_RATE_HZ, np.int16)])
    sidecar = Sidecar(
        id=secrets.token_hex(8),
        station=station,
        frequency_hz=100_000_000,
        start=datetime.fromtimestamp(start, UTC),
        clock_synchronised=None,
        offset_s=0.0,
        duration_s=float(duration_s),
        sample_rate=AUDIO_RATE_HZ,
        codec=codec,
        size_bytes=audio.stat().st_size,
        sha256=hashlib.sha256(audio.read_bytes()).hexdigest(),
        model=None,
        scores=[1.0],
    )
    audio.with_suffix(".json").write_bytes(sidecar.encode())
    timeline.append(root, station, day, [chunk(start)])
    return audio


def chunk(start):
    return timeline.Chunk(start, 5, timeline.State.SPEECH, True, False, 1.0, (0.5,) * 9, None)
