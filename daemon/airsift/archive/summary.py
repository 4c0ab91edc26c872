"""A day of timeline, boiled down to a row a minute, so that a month can be drawn at once."""

import zlib
from collections.abc import Sequence
from enum import IntEnum
from typing import BinaryIO, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from airsift.archive import layout, timeline
from airsift.archive.timeline import SEAM_S, Airing, Chunk, Gap, Label, State

Minutes: TypeAlias = NDArray[np.float32]

MINUTES_A_DAY = layout.DAY_S // 60
_BLOCK_BYTES = 1 << 16  # forty minutes; a millisecond to parse
_TAIL_BYTES = 256


class Column(IntEnum):
    """Seconds, and then values multiplied by the seconds for which they held."""

    SPEECH = 0
    GARBAGE = 1
    DEAD_AIR = 2
    NO_SIGNAL = 3
    KEPT = 4
    MEASURED = 5
    SPEECH_SCORE = 6
    GARBAGE_SCORE = 7
    SNR = 8


HEARD = (State.SPEECH, State.GARBAGE, State.DEAD_AIR, State.NO_SIGNAL)  # the first columns
_COLUMN_OF = {state: column for column, state in enumerate(HEARD)}
_SHAPE = (MINUTES_A_DAY + 1, len(Column))  # the last chunk of a day runs into the next


class Block(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """Where in the file the chunks of some time are."""

    offset: int
    size: int
    start: float
    end: float


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    modified_ns: int = 0
    size: int = 0
    """Of the part of the file that it covers."""
    tail_crc: int = 0
    packed_minutes: bytes = bytes(4 * _SHAPE[0] * _SHAPE[1])
    blocks: tuple[Block, ...] = ()
    gaps: tuple[Gap, ...] = ()
    labels: tuple[Label, ...] = ()
    airings: bytes = b""
    """As timeline lines: most views do without them."""

    @property
    def minutes(self) -> Minutes:
        return np.frombuffer(self.packed_minutes, "<f4").reshape(_SHAPE)


def extend(summary: Summary, file: BinaryIO, midnight: float, modified_ns: int) -> Summary:
    """Reads only what has been appended, unless the file has been replaced by another."""
    if _tail_crc(file, summary.size) != summary.tail_crc:
        summary = Summary()
    size, minutes, airings = summary.size, summary.minutes.copy(), [summary.airings]
    blocks, gaps, labels = list(summary.blocks), list(summary.gaps), list(summary.labels)
    file.seek(size)
    while data := file.read(_BLOCK_BYTES) + file.readline():
        if not (data := data[: data.rfind(b"\n") + 1]):  # the last line is still being written
            break
        chunks = []
        for entry in timeline.parse(data):
            if type(entry) is Chunk:
                chunks.append(entry)
            elif type(entry) is Gap:
                _add_gap(gaps, entry)
            elif type(entry) is Label:
                labels.append(entry)
            elif type(entry) is Airing:
                airings.append(msgspec.json.encode(entry) + b"\n")
        if chunks:
            _add_block(blocks, Block(size, len(data), *_add_chunks(minutes, chunks, midnight)))
        file.seek(size := size + len(data))
    return Summary(
        modified_ns=modified_ns,
        size=size,
        tail_crc=_tail_crc(file, size),
        packed_minutes=minutes.tobytes(),
        blocks=tuple(blocks),
        gaps=tuple(gaps),
        labels=tuple(labels),
        airings=b"".join(airings),
    )


def _tail_crc(file: BinaryIO, size: int) -> int:
    file.seek(start := max(0, size - _TAIL_BYTES))
    return zlib.crc32(file.read(size - start))


def _add_chunks(minutes: Minutes, chunks: Sequence[Chunk], midnight: float) -> tuple[float, float]:
    """Returns the first and last moment that they cover."""
    start = np.array([chunk.start for chunk in chunks])
    duration_s = np.array([chunk.duration_s for chunk in chunks])
    state = np.array([_COLUMN_OF.get(chunk.state, -1) for chunk in chunks])
    score = np.array([chunk.score or 0.0 for chunk in chunks])
    columns = [
        *(state == column for column in range(len(HEARD))),
        [chunk.kept for chunk in chunks],
        [chunk.signal is not None for chunk in chunks],
        score * (state == Column.SPEECH),
        score * (state == Column.GARBAGE),
        [chunk.signal.snr_db if chunk.signal else 0.0 for chunk in chunks],
    ]
    values = np.array(columns, np.float64).T
    minute = ((start - midnight) // 60).clip(0, MINUTES_A_DAY - 1).astype(np.intp)
    within_s = (midnight + 60 * (minute + 1) - start).clip(0, duration_s)
    for row, seconds in (minute, within_s), (minute + 1, duration_s - within_s):
        np.add.at(minutes, row, (values * seconds[:, np.newaxis]).astype(np.float32))
    return float(start.min()), float((start + duration_s).max())


def _add_gap(gaps: list[Gap], gap: Gap) -> None:
    if gaps and gaps[-1].reason == gap.reason and abs(gap.start - gaps[-1].end) <= SEAM_S:
        gaps[-1] = Gap(gaps[-1].start, round(gap.end - gaps[-1].start, 3), gap.reason)
    else:
        gaps.append(gap)


def _add_block(blocks: list[Block], block: Block) -> None:
    if blocks and (size := block.offset + block.size - blocks[-1].offset) <= _BLOCK_BYTES:
        last = blocks.pop()
        block = Block(last.offset, size, min(last.start, block.start), max(last.end, block.end))
    blocks.append(block)
