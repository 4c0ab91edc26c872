"""The header of a two-channel WAV capture, as SDR#, HDSDR, SDRuno and SDR++ write it.

Not through libsndfile, which neither gives the `auxi` chunk nor reads on past a wrong length.
"""

import os
import struct
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from airsift.errors import InputError
from airsift.sources.stated import INT24, Extent, Stated

_CHUNK = struct.Struct("<4sI")
_FORMAT = struct.Struct("<HHI6xH")  # coding, channels, rate, bits
_AUXI = struct.Struct("<HH2xHHHHH16xI")  # the start as a SYSTEMTIME, and the centre
_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_COMPONENTS = {
    (_PCM, 8): "u1",
    (_PCM, 16): "<i2",
    (_PCM, 24): INT24,
    (_PCM, 32): "<i4",
    (_FLOAT, 32): "<f4",
    (_FLOAT, 64): "<f8",
}
_MAX_CHUNKS = 64
_BODY_BYTES = 64  # enough of each chunk for all that is read here


def is_wav(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(12)
    return head[:4] in (b"RIFF", b"RF64") and head[8:] == b"WAVE"


def read_wav(path: Path) -> tuple[Extent, Stated]:
    with path.open("rb") as file:
        bodies, offset = _chunks(file, 12)
        if b"fmt " not in bodies or b"data" not in bodies:
            raise InputError(f"{path} has a damaged WAV header, with no samples. Use another file")
        file.seek(offset - _CHUNK.size)
        _, size = _CHUNK.unpack(file.read(_CHUNK.size))
        if b"ds64" in bodies:
            size = int.from_bytes(bodies[b"ds64"][8:16], "little")
        # After a crash or past 4 GiB, the length is wrong. It counts only if whole chunks follow.
        file_bytes = file.seek(0, os.SEEK_END)
        after, end = _chunks(file, min(offset + size + size % 2, file_bytes))
    extent = Extent(path, offset, size if after and 0 <= end - file_bytes <= 1 else None)
    return extent, _format(path, bodies[b"fmt "]) | _auxi((after | bodies).get(b"auxi", b""))


def _chunks(file: BinaryIO, offset: int) -> tuple[dict[bytes, bytes], int]:
    """The beginning of each chunk, up to the samples or the end, and where that is."""
    bodies = {}
    for _ in range(_MAX_CHUNKS):
        file.seek(offset)
        if len(head := file.read(_CHUNK.size)) < _CHUNK.size or not head[:1].isalpha():
            break
        name, size = _CHUNK.unpack(head)
        bodies[name] = file.read(min(size, _BODY_BYTES)).ljust(_BODY_BYTES, b"\0")
        offset += _CHUNK.size
        if name == b"data":
            break
        offset += size + size % 2
    return bodies, offset


def _format(path: Path, body: bytes) -> Stated:
    coding, channels, rate_hz, bits = _FORMAT.unpack_from(body)
    if coding == _EXTENSIBLE:
        coding = int.from_bytes(body[24:26], "little")
    if channels != 2 or (coding, bits) not in _COMPONENTS:
        raise InputError(
            f"{path} does not hold I and Q as two plain channels. For audio, use `airsift sift`"
        )
    return Stated(_COMPONENTS[coding, bits], sample_rate_hz=rate_hz or None)


def _auxi(body: bytes) -> Stated:
    """SpectraVue's chunk. Some programs put XML under its name, which makes no valid date."""
    fields = _AUXI.unpack_from(body.ljust(_AUXI.size, b"\0"))
    year, month, day, hour, minute, second, milliseconds, center_hz = fields
    try:
        start = datetime(year, month, day, hour, minute, second, 1000 * milliseconds, UTC)
    except ValueError:
        return Stated(center_hz=center_hz or None) if year == 0 else Stated()
    return Stated(None, center_hz or None, None, start.timestamp() if 1970 < year < 3000 else None)
