"""What the archive's caches have in common. Losing one only ever costs time."""

import os
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from airsift.archive import layout

REST_RATIO = 4
"""Filling a cache ahead of its use rests this many times as long as it works."""

_SETTLED_NS = 3 * 10**9
_CHECKSUM_BYTES = 4

_T = TypeVar("_T")


def has_settled(modified_ns: int) -> bool:
    """FAT keeps times to 2 s, so a younger folder may change again unnoticed."""
    return abs(time.time_ns() - modified_ns) > _SETTLED_NS


def may_keep(root: Path) -> bool:
    """A cache that root made for a single `list` would lock the daemon's own user out."""
    with suppress(OSError):
        return layout.own_folder(root).stat().st_uid == os.geteuid()
    return False


def seal(content: msgspec.Struct) -> bytes:
    record = msgspec.msgpack.encode(content)
    return _checksum(record) + record


def unseal(path: Path, kind: type[_T]) -> _T | None:
    """None if it is missing or damaged."""
    with suppress(OSError, msgspec.DecodeError):
        data = memoryview(path.read_bytes())
        if data[:_CHECKSUM_BYTES] == _checksum(record := data[_CHECKSUM_BYTES:]):
            return msgspec.msgpack.decode(record, type=kind)
    return None


def _checksum(record: bytes | memoryview) -> bytes:
    return zlib.crc32(record).to_bytes(_CHECKSUM_BYTES, "little")
