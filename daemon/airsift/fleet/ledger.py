"""What a box has uploaded to one destination: a small file for each station and day.

It only saves work. What it forgets is looked up in the bucket again, and is not sent twice.
"""

import hashlib
import secrets
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias
from urllib.parse import unquote

import msgspec

from airsift.archive import layout, small_files, timeline
from airsift.archive.index import Recording
from airsift.config.upload import UploadConfig
from airsift.fleet.timelines import Cursor
from airsift.fleet.wire import FORMAT

Stamp: TypeAlias = tuple[int, int]
"""A modification time and a size."""


class Place(NamedTuple):
    """A day's folder. They sort oldest first."""

    day: str
    station: str


class Sent(msgspec.Struct, kw_only=True):
    """What the bucket holds of a place, and the journal has announced."""

    format: int = FORMAT
    recordings: dict[str, Stamp] = {}
    """Each sidecar as it was, by its name."""
    timeline: Cursor = Cursor()
    settled: Stamp | None = None
    """The folder's time and the timeline's size when nothing was left to send."""


class Journal(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    id: str
    """Random, so that a box that starts afresh cannot overwrite what it wrote before."""
    entries: int = 0


class Transfer(msgspec.Struct, kw_only=True):
    """The audio whose upload began last."""

    format: int = FORMAT
    key: str
    sha256: str
    upload: str | None = None
    tags: list[str] = []


def stamp_of(path: Path) -> Stamp:
    status = path.stat()
    return status.st_mtime_ns, status.st_size


class Ledger:
    """One thread writes, and any may read. Writing raises OSError while the disk is away."""

    def __init__(self, root: Path, config: UploadConfig) -> None:
        destination = f"{config.endpoint}/{config.bucket}//{config.box}".encode()
        self._root = root
        self.folder = layout.own_folder(root) / "uploads" / hashlib.sha256(destination).hexdigest()
        self._days = self.folder / "days"

    def lacks(self, recording: Recording) -> bool:
        beside = recording.path(self._root).with_suffix(".json")
        sent = self.sent(Place(recording.day, recording.station))
        with suppress(FileNotFoundError):
            return sent.recordings.get(beside.name) != stamp_of(beside)
        return True

    def lacks_timeline(self, station: str, day: str) -> bool:
        place = Place(day, station)
        return self.sent(place).timeline.size != self.timeline_bytes(place)

    def timeline_bytes(self, place: Place) -> int:
        with suppress(FileNotFoundError):
            return timeline.path_of(self._root, place.station, place.day).stat().st_size
        return 0

    def places(self) -> Iterator[Place]:
        return (Place(path.name, unquote(path.parent.name)) for path in self._days.glob("*/[0-9]*"))

    def sent(self, place: Place) -> Sent:
        return small_files.load(self._path(place), Sent) or Sent()

    def note(self, place: Place, sent: Sent) -> None:
        self._write(self._path(place), sent)

    def forget(self, place: Place) -> None:
        self._path(place).unlink(missing_ok=True)

    def forget_all(self) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self._days)

    def journal(self) -> Journal:
        if not (journal := small_files.load(self.folder / "journal", Journal)):
            self.note_journal(journal := Journal(id=secrets.token_hex(8)))
        return journal

    def note_journal(self, journal: Journal) -> None:
        self._write(self.folder / "journal", journal)

    def transfer(self) -> Transfer | None:
        return small_files.load(self.folder / "transfer", Transfer)

    def note_transfer(self, transfer: Transfer) -> None:
        self._write(self.folder / "transfer", transfer)

    def _path(self, place: Place) -> Path:
        return layout.station_folder(self._days, place.station) / place.day

    def _write(self, path: Path, content: msgspec.Struct) -> None:
        small_files.save(layout.own_folder(self._root), path, content)
