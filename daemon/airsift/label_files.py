"""Audacity's label files: a line a label, as start, end and text, with tabs between."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from airsift.errors import InputError
from airsift.user_files import read_small_file

# Seconds, as 83.5 or 1:23.5. Audacity writes a decimal comma where the system's language does.
_SECONDS = r"(?:\d{1,9}(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{1,2})?"
_TIME = re.compile(rf"(?:(?:(\d{{1,4}}):)?(\d{{1,6}}):)?({_SECONDS})", re.ASCII)
# A frequency range, or a comment, which a spreadsheet's #N/A or #REF! is not.
_ASIDE = re.compile(r"\s*(\\|#(?![A-Z/0]+[!?]?[\t;,]))")
_BEGINS_WITH_TIME = re.compile(r"""[\s"']*[-+\N{MINUS SIGN}]?[.,]?\d""")


class Region(NamedTuple):
    start_s: float
    end_s: float
    text: str


def read_labels_whole(path: Path) -> bytes:
    """Of any format, up to about a million labels."""
    return read_small_file(path, "labels", max_mb=64)


def read_label_file(path: Path) -> list[Region]:
    """In the file's order. Point labels, frequency ranges, a heading and comments are left out."""
    if b"\0" in (content := read_labels_whole(path)):
        raise InputError(f"{path} is not a label file in UTF-8. Export it from Audacity again")
    lines = content.decode("utf-8-sig", errors="replace").splitlines()
    regions: list[Region] = []
    for number, line in enumerate(lines, 1):
        is_heading = not regions and not _BEGINS_WITH_TIME.match(line) and not _has_time(line)
        if is_heading or not line.strip(' \t,;"\x1a\xa0') or _ASIDE.match(line):
            continue
        try:
            regions.append(_region(line))
        except (ValueError, csv.Error) as error:
            raise InputError(
                f"{path}, line {number}: {error}. Write start, end and label with tabs between,"
                " the times in seconds"
            ) from None
    if not regions and any(map(str.strip, lines)):
        raise InputError(f"{path} holds no labels. Export them from Audacity as text")
    return [region for region in regions if region.end_s > region.start_s]


def format_labels(regions: Iterable[Region]) -> str:
    return "".join(f"{start_s:.6f}\t{end_s:.6f}\t{text}\n" for start_s, end_s, text in regions)


def _cells(line: str) -> list[str]:
    """Split by the first separator that gives a time first, as a spreadsheet or a hand may vary."""
    for separator in "\t; ,":
        row = next(csv.reader([line.strip()], delimiter=separator, skipinitialspace=True), [])
        cells = [cell.strip() for cell in row if cell.strip()]
        if len(cells) > 1 and _TIME.fullmatch(cells[0]) and cells[0][-1] != ",":
            if separator == "," and len(cells) > 2 and cells[2].isdigit():
                raise ValueError("its commas may be decimal marks or separators")
            return [*cells[:2], (" " if separator == " " else separator).join(cells[2:])]
    raise ValueError(f"{line[:60]!r} does not begin with two times")


def _has_time(line: str) -> bool:
    return bool(re.search(r"[\t;,]\s*\d+[.,]\d+\s*[\t;,]", line[:200]))


def _region(line: str) -> Region:
    start, end, text = _cells(line)
    region = Region(_seconds(start), _seconds(end), text)
    if region.end_s < region.start_s:
        raise ValueError(f"it ends at {end}, before it starts at {start}")
    return region


def _seconds(text: str) -> float:
    if not (match := _TIME.fullmatch(text)):
        raise ValueError(f"{text[:60]!r} is not a time")
    hours, minutes, seconds = match.groups("0")
    return 3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", "."))
