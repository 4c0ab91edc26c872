"""The cache of day summaries. Each is checked against its timeline on every use.

So one that is stale, damaged or deleted costs only time.
"""

import os
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from airsift.archive import caches, durable, layout, timeline
from airsift.archive.summary import Summary, extend
from airsift.archive.timeline import Chunk
from airsift.errors import InputError

_FOLDER = "summaries1"  # ends in the format version
_MAX_UNSAVED = 400  # 22 MB: a month of a dozen stations, where the archive is read-only
_SAVE_AFTER_BYTES = 200_000  # a day that is growing is saved every two hours, to spare the card


class Summaries:
    """Any thread may use it."""

    def __init__(self, root: Path) -> None:
        self._root, self._folder = root, layout.own_folder(root) / _FOLDER
        self._unsaved: dict[Path, tuple[Summary, int]] = {}  # with the size of the saved one
        self._lock = threading.Lock()

    def get(self, station: str, day: str, *, hurry: bool = False) -> Summary | None:
        """In a hurry, it gives None for a day that would take long to read."""
        source, path = timeline.path_of(self._root, station, day), self._path(station, day)
        try:
            status = source.stat()
        except (FileNotFoundError, NotADirectoryError):
            return Summary()
        summary, saved_size = self._unsaved.get(path) or _load(path)
        if (summary.modified_ns, summary.size) == (status.st_mtime_ns, status.st_size):
            return summary
        if hurry and status.st_size - summary.size > 2 * _SAVE_AFTER_BYTES:
            return None
        with source.open("rb") as file:
            summary = extend(summary, file, layout.midnight_of(day), status.st_mtime_ns)
        growing = day == layout.day_of(time.time())
        waits = growing and 0 <= summary.size - saved_size < _SAVE_AFTER_BYTES
        saved = not waits and self._save(path, summary)
        with self._lock:
            self._unsaved.pop(path, None)
            if not saved:
                self._unsaved[path] = summary, saved_size
            if len(self._unsaved) > _MAX_UNSAVED:
                del self._unsaved[next(iter(self._unsaved))]
        return summary

    def chunks(self, station: str, start: float, end: float) -> Iterator[Chunk]:
        """Those that overlap the given time, without reading the rest of their days."""
        for day in layout.days(self._root, station, start - 60, end):
            summary = self.get(station, day) or Summary()
            if blocks := [b for b in summary.blocks if b.end > start and b.start < end]:
                with timeline.path_of(self._root, station, day).open("rb") as file:
                    for block in blocks:
                        entries = timeline.parse(os.pread(file.fileno(), block.size, block.offset))
                        yield from [
                            e
                            for e in entries
                            if type(e) is Chunk and start - e.duration_s < e.start < end
                        ]

    def warm(self, rest: Callable[[float], bool]) -> None:
        """Summarises what has changed, newest first. `rest` waits, and returns True to stop."""
        if not caches.may_keep(self._root):
            return
        today = layout.day_of(time.time())
        days = [(d, s) for s in layout.stations(self._root) for d in layout.days(self._root, s)]
        for day, station in sorted(days, reverse=True):
            began, path = time.thread_time(), self._path(station, day)
            if _modified_ns(path) != _modified_ns(timeline.path_of(self._root, station, day)):
                if day != today:
                    with self._lock:
                        self._unsaved.pop(path, None)
                with suppress(InputError, OSError):  # whoever views that day is told
                    self.get(station, day)
                cannot_save = day != today and path in self._unsaved
                if cannot_save or rest(caches.REST_RATIO * (time.thread_time() - began)):
                    return
        for path in {*self._folder.glob("*/[!.]*")} - {self._path(s, d) for d, s in days}:
            path.unlink(missing_ok=True)

    def _path(self, station: str, day: str) -> Path:
        return self._folder.joinpath(layout.folder_name(station), day)

    def _save(self, path: Path, summary: Summary) -> bool:
        """The file takes its timeline's time, so that warming need not open it."""
        part = path.with_name(f".{secrets.token_hex(8)}")
        with suppress(OSError):
            if caches.may_keep(self._root):
                durable.make_folder(self._folder.parent, path.parent)
                try:
                    part.write_bytes(caches.seal(summary))
                    os.utime(part, ns=(summary.modified_ns, summary.modified_ns))
                    part.replace(path)
                finally:
                    part.unlink(missing_ok=True)
                return True
        return False


def _load(path: Path) -> tuple[Summary, int]:
    summary = caches.unseal(path, Summary) or Summary()
    return summary, summary.size


def _modified_ns(path: Path) -> int | None:
    with suppress(OSError):
        return path.stat().st_mtime_ns
    return None
