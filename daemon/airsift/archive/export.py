"""Selected recordings as a table."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TextIO

from airsift.archive.index import Recording
from airsift.archive.layout import iso_time

COLUMNS = ("station", "start", "end", "duration_s", "layers", "starred", "note", "path")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def describe(root: Path, recording: Recording) -> dict[str, object]:
    return {
        "station": recording.station,
        "start": iso_time(recording.start),
        "end": iso_time(recording.end),
        "duration_s": round(recording.duration_s, 3),
        "layers": recording.layers,
        "starred": recording.starred,
        "note": recording.note,
        "path": str(recording.path(root)),
    }


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    writer = csv.writer(file)
    writer.writerow(columns)
    writer.writerows([_as_text(row[column]) for column in columns] for row in rows)


def _as_text(cell: object) -> object:
    risky = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{cell}" if risky else cell
