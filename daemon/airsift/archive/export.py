"""Selected recordings as one audio file, or as a table."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from airsift.archive.index import Recording, Selection
from airsift.archive.layout import AudioFormat, iso_time
from airsift.errors import InputError

COLUMNS = ("station", "start", "end", "duration_s", "layers", "starred", "note", "path")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def export_audio(
    root: Path, recordings: Sequence[Recording], within: Selection, target: Path, codec: AudioFormat
) -> None:
    """Writes what the recordings hold within the selected time, one after another."""
    # Imported here, since listing needs no numpy.
    from airsift.archive.codecs import Pcm, check_length, read_audio, write_audio

    stations = sorted({recording.station for recording in recordings})
    if not stations:
        raise InputError("no recording matches. Widen the selection")
    if len(stations) > 1:
        raise InputError(f"audio is joined for one station. Choose one of: {', '.join(stations)}")
    total_s = sum(min(r.end, within.end) - max(r.start, within.start) for r in recordings)
    check_length(codec, total_s)

    def blocks() -> Iterator[Pcm]:
        for recording in recordings:
            start_s = max(0.0, within.start - recording.start)
            end_s = within.end - recording.start if within.end < recording.end else None
            with suppress(FileNotFoundError):  # moved away or deleted since it was found
                yield from read_audio(recording.path(root), start_s, end_s)

    write_audio(target, codec, blocks())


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
