"""The spool: a recording in the making, in a form that a crash cannot spoil.

A FLAC file that was never closed is unreadable. So kept chunks are first appended here, each as
its length, its CRC-32 and a MessagePack `Decided`. Whatever is whole can be published later.
"""

import itertools
import os
import secrets
import struct
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from airsift.archive import durable, layout, timeline
from airsift.archive.sidecar import Rds

SUFFIX = ".spool1"  # ends in the format version
_FRAME = struct.Struct("<II")
_MAX_RECORD_BYTES = 1 << 24


class Decided(msgspec.Struct, frozen=True, kw_only=True):
    """A chunk whose fate is final, with all that the archive stores of it."""

    station: str
    frequency_hz: int | None
    source: str | None
    chunk: timeline.Chunk
    scorer: timeline.Scorer
    offset_s: float
    clock_synchronised: bool | None
    age_clock: float | None = None
    rds: Rds | None = None
    airings: tuple[timeline.Airing, ...] = ()
    pcm: bytes
    """Little-endian 16-bit audio. Empty unless the chunk is kept."""
    frames: bytes
    """The network's frame outputs as float16. Empty unless the chunk is kept and has them."""


class Spool:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.path = (
            layout.spool_folder(root) / f"{time.time_ns():020}{secrets.token_hex(4)}{SUFFIX}"
        )
        self.chunks = 0
        self._size = self._written = 0

    def is_intact(self) -> bool:
        """False once the disk has lost what we wrote, as when it was swapped."""
        return not self._size or (self.path.exists() and self.path.stat().st_size >= self._size)

    def write(self, decided: Decided) -> None:
        """Until `commit`, another write takes this one's place. So a failed step can be redone."""
        record = msgspec.msgpack.encode(decided)
        durable.make_folder(self._root, self.path.parent)
        with os.fdopen(os.open(self.path, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as file:
            file.seek(self._size)
            file.write(_FRAME.pack(len(record), zlib.crc32(record)) + record)
        self._written = _FRAME.size + len(record)

    def commit(self) -> None:
        self._size, self._written = self._size + self._written, 0
        self.chunks += 1

    def roll_back(self) -> None:
        if self._written:
            with suppress(OSError):  # a chunk that is doubled is better than a disk that is stuck
                os.truncate(self.path, self._size)


def read_spool(path: Path) -> Iterator[Decided]:
    """The chunks up to the end, or up to where a crash tore the file."""
    with path.open("rb") as file:
        while len(frame := file.read(_FRAME.size)) == _FRAME.size:
            size, checksum = _FRAME.unpack(frame)
            if (
                not 0 < size < _MAX_RECORD_BYTES
                or zlib.crc32(record := file.read(size)) != checksum
            ):
                return
            yield msgspec.msgpack.decode(record, type=Decided)


def spools(root: Path) -> list[Path]:
    """Oldest first."""
    return sorted(layout.spool_folder(root).glob(f"*{SUFFIX}"))


def unpublished(root: Path) -> Iterator[tuple[Path, Decided, Iterator[Decided]]]:
    """Each spool, its first chunk, and all its chunks, which stay readable once it is published."""
    for path in spools(root):
        with suppress(FileNotFoundError):
            if first := next(chunks := read_spool(path), None):
                yield path, first, itertools.chain([first], chunks)
