"""Where things are in an archive.

    STATION/YYYY-MM-DD/STATION_YYYYMMDDTHHMMSSZ.flac    a recording, named in UTC
    STATION/YYYY-MM-DD/STATION_YYYYMMDDTHHMMSSZ.json    its sidecar
    STATION/YYYY-MM-DD/timeline.jsonl
    .airsift/                                           the spool, the index and the age clock

Times are seconds since 1970, in UTC.
"""

import itertools
import math
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, TypeAlias
from urllib.parse import unquote

AudioFormat: TypeAlias = Literal["flac", "wav", "opus"]

MEDIA_TYPES = {"flac": "audio/flac", "wav": "audio/wav", "opus": "audio/ogg"}

DAY_S = 86_400
LONGEST_RECORDING_S = 6 * 3600
_FAR_FUTURE = 2**35  # the year 3058
TIMELINE = "timeline.jsonl"
_MAX_FOLDER_BYTES = 200  # with time, suffix and extension, a name stays within Linux's 255
# What some disk refuses or reads as a path. A leading dot or dash would hide, or pass for a flag.
_UNSAFE = re.compile(r'[/\\:*?"<>|%]|^[. -]|[. ]$')
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_DAY = re.compile(r"\d{4}-(0[1-9]|1[0-2])-[0-3]\d")


def is_printable(name: str) -> bool:
    """Not blank, and free of control codes and of bytes that were no text."""
    return bool(name.strip()) and not UNPRINTABLE.search(name)


def check_station_name(name: str) -> str:
    if not is_printable(name):
        raise ValueError("a station's name must be printable text. Rename it")
    if len(folder_name(name).encode()) > _MAX_FOLDER_BYTES:
        raise ValueError(f"a station's name may take {_MAX_FOLDER_BYTES} bytes. Shorten it")
    return str(name)


def comparable(station: str) -> str:
    """Equal for names that differ only in case, or in how their accents are composed."""
    return unicodedata.normalize("NFC", station).casefold()


def folder_name(station: str) -> str:
    """The station's name, percent-encoded where it must be to stay one ordinary folder."""
    return _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", station)


def own_folder(root: Path) -> Path:
    return root / ".airsift"


def spool_folder(root: Path) -> Path:
    return own_folder(root) / "spool"


def station_folder(root: Path, station: str) -> Path:
    return root / folder_name(station)


def day_folder(root: Path, station: str, day: str) -> Path:
    return station_folder(root, station) / day


def day_of(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).date().isoformat()


def midnight_of(day: str) -> float:
    """Never fails on the name of a day's folder, even a 31st of February."""
    year, month, date = map(int, day.split("-"))
    return datetime(year, month, 1, tzinfo=UTC).timestamp() + (date - 1) * DAY_S


def day_bounds(start: float, end: float) -> tuple[str, str]:
    """The first and last day of a stretch, which may be unbounded."""
    return day_of(min(max(start, -DAY_S), _FAR_FUTURE)), day_of(min(max(end, 0), _FAR_FUTURE))


def iso_time(moment: float) -> str:
    text = datetime.fromtimestamp(round(moment, 3), UTC).isoformat(timespec="milliseconds")
    return text.replace("+00:00", "Z")


def stems(station: str, start: float) -> Iterator[str]:
    """The names that a recording may take, in order of preference."""
    stem = f"{folder_name(station)}_{datetime.fromtimestamp(start, UTC):%Y%m%dT%H%M%SZ}"
    return itertools.chain([stem], (f"{stem}-{n}" for n in itertools.count(2)))


def is_stem(stem: str, station: str, start: float) -> bool:
    before, plain, after = stem.partition(next(stems(station, start)))
    return bool(plain) and not before and (not after or (after[0] == "-" and after[1:].isdigit()))


def stations(root: Path) -> list[str]:
    """Those that have anything stored."""
    found = []
    for folder in _entries(root):
        with suppress(ValueError, PermissionError):  # someone else's, such as lost+found
            name = check_station_name(unquote(folder))
            if folder_name(name) == folder and days(root, name):
                found.append(name)
    return sorted(found)


def days(root: Path, station: str, start: float = -math.inf, end: float = math.inf) -> list[str]:
    """The stored days of a station that touch the given time, in order."""
    first, last = day_bounds(start, end)
    names = _entries(station_folder(root, station))
    return sorted(name for name in names if first <= name <= last and _DAY.fullmatch(name))


def _entries(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208 (a year of days, without a Path for each)
    except (FileNotFoundError, NotADirectoryError):
        return []
