"""What is in the bucket. `docs/fleet.md` gives the format.

    BOX/STATION/YYYY-MM-DD/STATION_YYYYMMDDTHHMMSSZ.flac    a recording, with its .json
    BOX/.journal/ID/NUMBER.json.gz                          what is new since the entry before
    .reports/BOX.json                                       the box's health, replaced each time

One listing of the reports shows which boxes have news, and their journals say what it is. So
nobody lists the recordings, and one that is weeks late is found as cheaply as any other.
"""

import gzip
import zlib
from typing import Annotated, TypeVar
from urllib.parse import unquote

import msgspec

from airsift.archive.layout import DAY_S, check_station_name, folder_name
from airsift.archive.sidecar import Sidecar
from airsift.config.upload import check_box_name
from airsift.errors import InputError

FORMAT = 1
REPORTS = ".reports/"  # `folder_name` gives no box a leading dot
MAX_MESSAGE_BYTES = 8_000_000

_T = TypeVar("_T")


class Report(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    sent: float
    """By the box's clock."""
    interval_s: Annotated[float, msgspec.Meta(gt=0, le=DAY_S)]
    stopped: bool
    journal: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{16}\Z")] | None
    """None while the box cannot use its disk."""
    entries: Annotated[int, msgspec.Meta(ge=0, lt=10**12)]
    waiting: Annotated[int, msgspec.Meta(ge=0, lt=10**12)]
    status: msgspec.Raw
    """Left undecoded, so that a box of another version still counts as heard from."""


class Piece(msgspec.Struct, frozen=True, kw_only=True):
    """Whole lines of a timeline."""

    station: str
    day: str
    after: str
    """The end of what came before them."""
    lines: str


class Entry(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    recordings: list[str]
    """Their sidecars' keys."""
    timelines: list[Piece]


class _Versioned(msgspec.Struct):
    format: int


def central_name(box: str, station: str) -> str:
    """What a box's station is called in the mirror. Raises ValueError if it cannot be."""
    return check_station_name(f"{box}/{station}")


def with_audio_of(old: Sidecar, new: Sidecar) -> Sidecar:
    """A sidecar may be revised, but audio that has arrived is never replaced."""
    return msgspec.structs.replace(
        new,
        codec=old.codec,
        sample_rate=old.sample_rate,
        size_bytes=old.size_bytes,
        sha256=old.sha256,
    )


def box_prefix(box: str) -> str:
    return f"{folder_name(box)}/"


def sidecar_key(box: str, station: str, day: str, stem: str) -> str:
    return f"{box_prefix(box)}{folder_name(station)}/{day}/{stem}.json"


def audio_key(sidecar: str, codec: str) -> str:
    return f"{sidecar.removesuffix('.json')}.{codec}"


def journals_prefix(box: str) -> str:
    return f"{box_prefix(box)}.journal/"


def entry_key(box: str, journal: str, number: int) -> str:
    return f"{journals_prefix(box)}{journal}/{number:012}.json.gz"


def report_key(box: str) -> str:
    return f"{REPORTS}{folder_name(box)}.json"


def box_of(key: str) -> str | None:
    """The box whose report has this key, if it is a report's."""
    try:
        box = check_box_name(unquote(key.removeprefix(REPORTS).removesuffix(".json")))
    except ValueError:
        return None
    return box if report_key(box) == key else None


def pack(entry: Entry) -> bytes:
    return gzip.compress(msgspec.json.encode(entry), compresslevel=6, mtime=0)


def unpack(data: bytes) -> Entry:
    try:
        return decode(zlib.decompressobj(wbits=31).decompress(data, MAX_MESSAGE_BYTES), Entry)
    except zlib.error:
        raise ValueError("it is not gzip") from None


def decode(data: bytes, kind: type[_T]) -> _T:
    """Raises ValueError for what is not ours, and InputError for what an upgrade could read."""
    try:
        if msgspec.json.decode(data, type=_Versioned).format > FORMAT:
            raise InputError("it is from a newer airsift. Upgrade")
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"it is not airsift's: {error}") from None
