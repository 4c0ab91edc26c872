"""A growing timeline, cut into pieces on a box and joined again in the mirror.

A piece names its place by the text before it, and not by an offset. So joining needs no state,
and stays right when a piece comes twice, when a replaced box starts the day's file afresh, and
when the central console has added labels of its own.
"""

import os
import zlib
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from airsift.archive import durable, layout, timeline
from airsift.fleet.wire import Piece

PIECE_BYTES = 500_000
_AFTER_BYTES = 256  # more than a line, so that it holds a time and occurs once


class Cursor(msgspec.Struct, frozen=True, array_like=True):
    """How far a timeline has been sent."""

    offset: int = 0
    check: int = 0
    """Of the bytes just before `offset`, which a power cut may have taken back."""
    size: int = 0
    """The file's size, if nothing but a torn line was left to send. Otherwise 0."""

    @property
    def has_more(self) -> bool:
        return self.offset > self.size


def cut(root: Path, station: str, day: str, cursor: Cursor) -> tuple[Piece, Cursor]:
    with timeline.path_of(root, station, day).open("rb") as file:
        offset, after = cursor.offset, _before(file.fileno(), cursor.offset)
        if zlib.crc32(after) != cursor.check:
            offset, after = 0, b""
        data = os.pread(file.fileno(), PIECE_BYTES, offset)
    at_end = len(data) < PIECE_BYTES
    lines = data[: data.rfind(b"\n") + 1] or (b"" if at_end else data)
    end = offset + len(lines)
    piece = Piece(
        station=station,
        day=day,
        after=after.decode(errors="ignore"),
        lines=lines.decode(errors="replace"),
    )
    check = zlib.crc32((after + lines)[-_AFTER_BYTES:])
    return piece, Cursor(end, check, offset + len(data) if at_end else 0)


def join(root: Path, station: str, piece: Piece) -> None:
    """Adds what is new in the piece to `station`. Raises ValueError if its day is none."""
    midnight = datetime.strptime(piece.day, "%Y-%m-%d").replace(tzinfo=UTC).timestamp()
    lines = [kept for line in piece.lines.split("\n") if (kept := _vet(line, station, midnight))]
    if not lines:
        return
    path, after = timeline.path_of(root, station, layout.day_of(midnight)), piece.after.encode()
    durable.make_folder(root, path.parent)
    with path.open("a+b") as file:
        size = file.tell()
        end = _before(file.fileno(), size)
        if not (after and end.endswith(after)):
            lines = _without_known(lines, path.read_bytes(), after)
        if lines:
            file.write(b"\n" * (end[-1:] not in (b"", b"\n")) + b"\n".join(lines) + b"\n")
    durable.sync(path)
    if not size:
        durable.sync(path.parent)


def _before(descriptor: int, offset: int) -> bytes:
    return os.pread(descriptor, min(offset, _AFTER_BYTES), max(0, offset - _AFTER_BYTES))


def _vet(text: str, station: str, midnight: float) -> bytes | None:
    """The line as the mirror stores it, or None if it is torn, or lies far from its day."""
    line = text.encode()
    match timeline.parse(line) if b"\r" not in line else []:
        case [timeline.Header() as header]:
            return msgspec.json.encode(msgspec.structs.replace(header, station=station))
        case [timeline.Span(start=start, duration_s=duration_s)]:
            near = abs(start - midnight) <= 2 * layout.DAY_S and 0 <= duration_s <= 2 * layout.DAY_S
            return line if near else None
        case [_]:
            return line
    return None


def _without_known(lines: list[bytes], stored: bytes, after: bytes) -> list[bytes]:
    known = set(stored[max(0, stored.find(after)) :].splitlines())
    first = next((n for n, line in enumerate(lines) if line not in known), len(lines))
    # A line that names the model recurs word for word, and belongs to the chunks after it.
    if 0 < first < len(lines) and type(timeline.parse(lines[first - 1])[0]) is timeline.Scorer:
        first -= 1
    return lines[first:]
