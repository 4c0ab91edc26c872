"""Finding recordings.

The files are the truth, and SQLite is only a cache of their sidecars. Each query first re-reads
the day folders that have changed since the last. So the index cannot disagree with the disk, and
one that is deleted or damaged costs only time.
"""

import math
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from airsift.archive import caches, layout, notes
from airsift.archive.sidecar import Layer, read_sidecar

_FILE = "index1.sqlite"  # ends in the format version
_SCHEMA = """
CREATE TABLE IF NOT EXISTS days (station, day, modified_ns, PRIMARY KEY (station, day));
CREATE TABLE IF NOT EXISTS recordings (
    station, day, name, start, duration_s, size_bytes, age_clock, layers, starred, note,
    PRIMARY KEY (station, day, name)) WITHOUT ROWID;
"""

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Recording:
    station: str
    day: str
    name: str
    start: float
    duration_s: float
    size_bytes: int
    age_clock: float
    layers: str
    """Its sidecar's `main_layers`, joined by spaces."""
    starred: bool
    note: str

    @property
    def end(self) -> float:
        return self.start + self.duration_s

    def path(self, root: Path) -> Path:
        return layout.day_folder(root, self.station, self.day) / self.name


@dataclass(frozen=True)
class Selection:
    stations: Sequence[str] = ()
    """None named means all."""
    start: float = -math.inf
    end: float = math.inf
    min_duration_s: float = 0.0
    max_duration_s: float = math.inf
    with_layers: Sequence[Layer] = ()
    without_layers: Sequence[Layer] = ()
    starred: bool | None = None


def find(
    root: Path,
    selection: Selection,
    *,
    order: str = "start, station",
    limit: int = -1,
    skip: int = 0,
) -> list[Recording]:
    """Recordings that overlap the selected time. `order` is SQL, and never a user's text."""

    def query(db: sqlite3.Connection) -> list[Recording]:
        where, values = _refresh(db, root, selection)
        sql = f"SELECT * FROM recordings WHERE {where} ORDER BY {order} LIMIT ? OFFSET ?"
        rows = db.execute(sql, [*values, limit, skip])
        return [Recording(*row[:8], bool(row[8]), row[9]) for row in rows]  # type: ignore[call-arg]

    return _with_index(root, query)


def bytes_by_station(root: Path, selection: Selection) -> dict[str, int]:
    def query(db: sqlite3.Connection) -> dict[str, int]:
        where, values = _refresh(db, root, selection)
        sql = f"SELECT station, SUM(size_bytes) FROM recordings WHERE {where} GROUP BY station"
        return dict(db.execute(sql, values))

    return _with_index(root, query)


def warm(root: Path, rest: Callable[[float], bool]) -> None:
    """Indexes what has changed, newest first. `rest` waits, and returns True to stop."""
    stations = layout.stations(root) if caches.may_keep(root) else []
    days = sorted({day for station in stations for day in layout.days(root, station)})
    while days:
        week, days = days[-7:], days[:-7]
        start, end = layout.midnight_of(week[0]), layout.midnight_of(week[-1])
        began = time.thread_time()
        find(root, Selection(stations, start, end), limit=0)
        if rest(caches.REST_RATIO * (time.thread_time() - began)):
            return


def _with_index(root: Path, query: Callable[[sqlite3.Connection], _T]) -> _T:
    def run(database: Path | str) -> _T:
        with closing(sqlite3.connect(database, timeout=2)) as db:
            db.executescript(_SCHEMA)
            return query(db)

    path = layout.own_folder(root) / _FILE
    if caches.may_keep(root):
        try:
            return run(path)
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", None) != sqlite3.SQLITE_BUSY:
                with suppress(OSError):
                    path.unlink()
    return run(":memory:")


def _refresh(db: sqlite3.Connection, root: Path, wanted: Selection) -> tuple[str, list[object]]:
    """Brings the selected days up to date, and returns the SQL condition for the selection."""
    stations = list(wanted.stations or layout.stations(root))
    earliest = wanted.start - layout.LONGEST_RECORDING_S
    first, last = layout.day_bounds(earliest, wanted.end)
    for station in stations:
        sql = "SELECT day, modified_ns FROM days WHERE station = ? AND day BETWEEN ? AND ?"
        cached = dict(db.execute(sql, [station, first, last]))
        for day in {*cached, *layout.days(root, station, earliest, wanted.end)}:
            _refresh_day(db, root, station, day, cached.get(day))
    db.commit()
    conditions: list[tuple[str, Sequence[object]]] = [
        (f"station IN ({', '.join('?' * len(stations))})", stations),
        ("day BETWEEN ? AND ?", [first, last]),
        ("start + duration_s > ? AND start < ?", [wanted.start, wanted.end]),
        ("duration_s BETWEEN ? AND ?", [wanted.min_duration_s, wanted.max_duration_s]),
        ("starred = COALESCE(?, starred)", [wanted.starred]),
        *(("INSTR(layers, ?)", [layer]) for layer in wanted.with_layers),
        *(("NOT INSTR(layers, ?)", [layer]) for layer in wanted.without_layers),
    ]
    return " AND ".join(c for c, _ in conditions), [v for _, values in conditions for v in values]


def _refresh_day(
    db: sqlite3.Connection, root: Path, station: str, day: str, cached_ns: int | None
) -> None:
    folder, rows = layout.day_folder(root, station, day), []
    modified_ns = None
    with suppress(FileNotFoundError, NotADirectoryError):
        if (modified_ns := folder.stat().st_mtime_ns) == cached_ns:
            return
        names = {path.name for path in folder.iterdir()}
        rows = [row for name in names if (row := _row(folder, name, station, names))]
    db.execute("DELETE FROM recordings WHERE station = ? AND day = ?", [station, day])
    db.execute("DELETE FROM days WHERE station = ? AND day = ?", [station, day])
    if modified_ns is not None:
        settled = caches.has_settled(modified_ns)
        db.execute("INSERT INTO days VALUES (?, ?, ?)", [station, day, modified_ns * settled or -1])
        db.executemany("INSERT INTO recordings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def _row(folder: Path, name: str, station: str, names: set[str]) -> tuple[object, ...] | None:
    """The row for the sidecar `name`, if it is ours, under our name, and has its audio."""
    stem = name.removesuffix(".json")
    if stem == name or not (sidecar := read_sidecar(folder / name)):
        return None
    audio, start = f"{stem}.{sidecar.codec}", sidecar.start.timestamp()
    if audio not in names or not layout.is_stem(stem, station, start):
        return None
    note = notes.read_note(folder / audio) if stem + notes.SUFFIX in names else notes.Note()
    layers = " ".join(sidecar.main_layers())
    place = (station, folder.name, audio)
    size = (sidecar.duration_s, sidecar.size_bytes)
    return (*place, start, *size, sidecar.age_clock or start, layers, note.starred, note.text)
