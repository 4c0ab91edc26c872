"""The timeline: what happened in every second of a station's day.

An append-only file of JSON lines, each an array that starts with its kind. An entry is filed
under the day in which it starts. `docs/archive.md` gives the format.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Literal, TypeAlias, TypeVar

import msgspec

from airsift.archive import durable, layout
from airsift.errors import InputError

FORMAT = 1
SEAM_S = 0.002  # times are stored to the millisecond, so entries this close are adjacent
_LONGEST_CHUNK_S = 6

_E = TypeVar("_E")


class State(StrEnum):
    SPEECH = "speech"
    GARBAGE = "garbage"
    DEAD_AIR = "dead_air"
    NO_SIGNAL = "no_signal"
    NOT_LISTENING = "not_listening"


class Signal(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A chunk's reception."""

    level_dbfs: float
    snr_db: float
    offset_hz: int
    pilot: bool


class Header(msgspec.Struct, array_like=True, frozen=True, tag="timeline"):
    format: int
    station: str
    age_clock: float | None


class Span(msgspec.Struct, array_like=True, frozen=True, gc=False):
    start: float
    duration_s: float

    @property
    def end(self) -> float:
        return self.start + self.duration_s


class Outline(Span, frozen=True, tag="chunk"):
    """As much of a chunk as coverage needs, which is read several times faster."""

    state: State


class Chunk(Outline, frozen=True, tag="chunk"):
    kept: bool
    overruled: bool
    """The isolated-chunk filter changed its class."""
    score: float | None
    """None where the detector failed."""
    experts: tuple[float, ...]
    signal: Signal | None


class Gap(Span, frozen=True, tag="gap"):
    reason: str


class Label(Span, frozen=True, tag="label"):
    """The operator's word. A later label overrides an earlier one, and None withdraws it."""

    label: Literal["speech", "garbage"] | None


class Airing(Span, frozen=True, tag="sound"):
    """A known sound was heard."""

    name: str
    action: Literal["record", "drop", "mark"]


class Scorer(msgspec.Struct, array_like=True, frozen=True, tag="model"):
    """What scored the chunks that follow. Expert values only mean something with their network."""

    model: str | None
    network: str | None


Entry: TypeAlias = Header | Chunk | Gap | Label | Airing | Scorer

_ENTRIES = msgspec.json.Decoder(Entry)
_OUTLINES = msgspec.json.Decoder(Header | Outline | Gap | Label | Airing | Scorer)
_encode = msgspec.json.Encoder().encode_lines


def path_of(root: Path, station: str, day: str) -> Path:
    return layout.day_folder(root, station, day) / layout.TIMELINE


def append(
    root: Path, station: str, day: str, entries: Iterable[Entry], age_clock: float | None = None
) -> Path:
    """Adds entries in one write, so that the daemon and a console can share the file."""
    path = path_of(root, station, day)
    durable.make_folder(root, path.parent)
    with path.open("a+b") as file:
        if not (size := file.tell()):
            lead = _encode([Header(FORMAT, station, age_clock)])
        else:  # a line torn by a power cut must not take the next one with it
            lead = b"" if os.pread(file.fileno(), 1, size - 1) == b"\n" else b"\n"
        file.write(lead + _encode(entries))
    return path


def parse(data: bytes) -> list[Entry]:
    """The entries in part of a timeline. Torn lines are passed over."""
    return _parse(data, _ENTRIES)


def read_day(root: Path, station: str, day: str) -> list[Entry]:
    return parse(read_bytes(root, station, day))


def read_bytes(root: Path, station: str, day: str) -> bytes:
    try:
        return path_of(root, station, day).read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b""


def read_outlines(root: Path, station: str, start: float, end: float) -> list[Outline | Gap]:
    """The chunks and gaps that reach past `start`, of the days up to `end`."""
    return [
        entry
        for day in layout.days(root, station, start - _LONGEST_CHUNK_S, end)
        for entry in _parse(read_bytes(root, station, day), _OUTLINES)
        if (type(entry) is Outline and entry.start > start - _LONGEST_CHUNK_S) or type(entry) is Gap
    ]


def _parse(data: bytes, decoder: "msgspec.json.Decoder[_E]") -> list[_E]:
    try:
        entries = decoder.decode_lines(data)
    except (msgspec.DecodeError, UnicodeDecodeError):
        entries = []
        for line in data.splitlines():
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                entries.append(decoder.decode(line))
    for entry in entries:
        if isinstance(entry, Header) and entry.format > FORMAT:
            raise InputError(f"the timeline of {entry.station} is from a newer airsift. Upgrade")
    return entries


def by_day(start: float, end: float) -> Iterator[tuple[str, float, float]]:
    """Cuts a stretch at each midnight, into day, start and duration."""
    while start < end:
        stop = min(end, (start // layout.DAY_S + 1) * layout.DAY_S)
        yield layout.day_of(start), round(start, 3), round(stop - start, 3)
        start = stop
