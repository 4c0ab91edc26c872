"""One recording, from the bucket into the mirror.

Whoever holds a box's key can write anything under its name. So a path is only ever made from a
checked name and a time, and never from a key.
"""

import hashlib
from pathlib import Path

import msgspec

from airsift.archive import durable, layout
from airsift.archive.publish import find_name
from airsift.archive.sidecar import Sidecar
from airsift.fleet import wire
from airsift.fleet.bucket import Bucket, TooLargeError

_MAX_AUDIO_BYTES = 2 * 10**9  # twice the longest recording, as WAV
_MAX_DURATION_S = layout.LONGEST_RECORDING_S + 60
_MAX_KEY_LENGTH = 1024


class DamagedError(Exception):
    """The audio is not what its sidecar describes."""


def staging_folder(root: Path) -> Path:
    return layout.own_folder(root) / "arriving"


def fetch_recording(bucket: Bucket, root: Path, box: str, key: str) -> int:
    """Returns the bytes of audio that it took. Raises ValueError for what is no recording."""
    steps = key.removeprefix(wire.box_prefix(box)).split("/")
    plain = len(steps) == 3 and not {"", ".", ".."} & {*steps} and len(key) <= _MAX_KEY_LENGTH
    if not (plain and key.startswith(wire.box_prefix(box))):
        raise ValueError("it is not a key of this box")
    if (data := bucket.get(key, wire.MAX_MESSAGE_BYTES)) is None:
        return 0  # it has expired
    sidecar = _vet(wire.decode(data, Sidecar), box, key)
    day = layout.day_of(sidecar.start.timestamp())
    audio, stored = find_name(layout.day_folder(root, sidecar.station, day), sidecar)
    part = staging_folder(root) / layout.folder_name(box)  # one thread works on a box
    if missing := not audio.exists():
        audio = audio.with_suffix(f".{sidecar.codec}")
    elif stored:
        sidecar = wire.with_audio_of(stored, sidecar)
    try:
        if missing:
            _download(bucket, wire.audio_key(key, sidecar.codec), sidecar, part)
            durable.make_folder(root, audio.parent)
            part.rename(audio)
        if sidecar != stored:
            durable.replace(audio.with_suffix(".json"), sidecar.encode(), temporary=part)
    finally:
        part.unlink(missing_ok=True)
    return sidecar.size_bytes * missing


def _vet(sidecar: Sidecar, box: str, key: str) -> Sidecar:
    """Returns it under the name that its station has in the mirror."""
    if not (
        1969 <= sidecar.start.year < 3000
        and 0 <= sidecar.duration_s <= _MAX_DURATION_S
        and 0 < sidecar.size_bytes <= _MAX_AUDIO_BYTES
    ):
        raise ValueError("its time or size is impossible")
    station, start = layout.check_station_name(sidecar.station), sidecar.start.timestamp()
    stem = key.rpartition("/")[2].removesuffix(".json")
    expected = wire.sidecar_key(box, station, layout.day_of(start), stem)
    if key != expected or not layout.is_stem(stem, station, start):
        raise ValueError("its station or time does not match its key")
    return msgspec.structs.replace(sidecar, station=wire.central_name(box, station))


def _download(bucket: Bucket, key: str, sidecar: Sidecar, target: Path) -> None:
    digest, size_bytes = hashlib.sha256(), 0
    try:
        with target.open("wb") as file:
            for block in bucket.stream(key, sidecar.size_bytes):
                digest.update(block)
                size_bytes += file.write(block)
    except TooLargeError:
        raise DamagedError("its audio is longer than its sidecar says") from None
    if (digest.hexdigest(), size_bytes) != (sidecar.sha256, sidecar.size_bytes):
        raise DamagedError("its audio does not match its checksum")
    durable.sync(target)
