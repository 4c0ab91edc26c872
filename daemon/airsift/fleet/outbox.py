"""What is still to be uploaded. The archive is the queue: this is it, less the ledger."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from airsift.archive import caches, layout
from airsift.errors import cause_of
from airsift.fleet import timelines
from airsift.fleet.ledger import Ledger, Place, Stamp, stamp_of
from airsift.fleet.wire import Entry

_CODECS = get_args(layout.AudioFormat)


@dataclass(frozen=True)
class Parcel:
    """A recording, as it was when we found it."""

    place: Place
    sidecar: Path
    stamp: Stamp


@dataclass
class Batch:
    """A journal entry, and what the ledger may note once it is out."""

    entry: Entry
    cursors: dict[Place, timelines.Cursor] = field(default_factory=dict)


class Outbox:
    """It holds counts and not names, so that months of backlog take no memory."""

    def __init__(self, root: Path, ledger: Ledger) -> None:
        self._root, self._ledger = root, ledger
        self.waiting: dict[Place, int] = {}
        self.behind: set[Place] = set()
        """Places with timeline to send."""
        self.catching_up = False
        """The last batch had no room for all of it."""
        self.uploaded: dict[Parcel, str] = {}
        """Their keys. They are in the bucket, but not yet in the journal."""
        self.set_aside: dict[Path, str] = {}
        """Why each cannot be uploaded. The next full survey gives them another chance."""

    def survey_all(self) -> None:
        self.set_aside = {}
        stored = {
            Place(day, station)
            for station in layout.stations(self._root)
            for day in layout.days(self._root, station)
        }
        for place in {*self._ledger.places(), *self.waiting, *self.behind} - stored:
            self._ledger.forget(place)
            self.survey(place)
        for place in stored:
            self.survey(place, settle=True)

    def survey_days(self, days: Iterable[str]) -> None:
        stations = layout.stations(self._root)
        for place in (Place(day, station) for day in days for station in stations):
            self.survey(place)

    def survey(self, place: Place, *, settle: bool = False) -> list[Parcel]:
        """Returns the recordings that wait there, oldest first."""
        self.waiting.pop(place, None)
        self.behind.discard(place)
        folder, sent = self._folder(place), self._ledger.sent(place)
        try:
            state = folder.stat().st_mtime_ns, self._ledger.timeline_bytes(place)
            if state == sent.settled:
                return []
            found = dict(_sidecars(folder))
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            self.set_aside[folder] = cause_of(error)
            return []
        unsent = sorted(name for name, stamp in found.items() if sent.recordings.get(name) != stamp)
        if state[1] not in (0, sent.timeline.size):
            self.behind.add(place)
        elif settle and not unsent and caches.has_settled(state[0]):
            sent.recordings, sent.settled = found, state
            self._ledger.note(place, sent)
        parcels = [Parcel(place, folder / name, found[name]) for name in unsent]
        parcels = [p for p in parcels if p not in self.uploaded and p.sidecar not in self.set_aside]
        if parcels:
            self.waiting[place] = len(parcels)
        return parcels

    def parcels(self) -> Iterator[Parcel]:
        """Oldest day first, which a full disk would take first. Each must be dealt with."""
        while self.waiting:
            place = min(self.waiting)
            for parcel in self.survey(place):
                yield parcel
                if left := max(0, self.waiting.pop(place, 0) - 1):
                    self.waiting[place] = left

    def batch(self) -> Batch | None:
        """The newest timelines go first, so that the console is current during a catch-up."""
        batch = Batch(Entry(recordings=list(self.uploaded.values()), timelines=[]))
        size, self.catching_up = 0, False
        for place in sorted(self.behind, reverse=True):
            try:
                sent = self._ledger.sent(place).timeline
                piece, batch.cursors[place] = timelines.cut(
                    self._root, place.station, place.day, sent
                )
            except OSError:  # gone, or unreadable: the ledger goes on sparing it
                self.behind.discard(place)
                continue
            batch.entry.timelines.append(piece)
            size += len(piece.lines)
            if size >= timelines.PIECE_BYTES or batch.cursors[place].has_more:
                self.catching_up = True
                break
        return batch if self.uploaded or batch.cursors else None

    def announced(self, batch: Batch) -> None:
        for place in {*batch.cursors, *(parcel.place for parcel in self.uploaded)}:
            sent = self._ledger.sent(place)
            sent.recordings |= {p.sidecar.name: p.stamp for p in self.uploaded if p.place == place}
            sent.timeline, sent.settled = batch.cursors.get(place, sent.timeline), None
            self._ledger.note(place, sent)
        self.behind -= {place for place, cursor in batch.cursors.items() if not cursor.has_more}
        self.uploaded.clear()

    def _folder(self, place: Place) -> Path:
        return layout.day_folder(self._root, place.station, place.day)


def _sidecars(folder: Path) -> Iterator[tuple[str, Stamp]]:
    names = set(os.listdir(folder))  # noqa: PTH208 (most names need no Path)
    for name in names:
        stem, _, suffix = name.rpartition(".")
        ours = suffix == "json" and stem.startswith(f"{folder.parent.name}_")
        if ours and any(f"{stem}.{codec}" in names for codec in _CODECS):
            with suppress(FileNotFoundError):
                yield name, stamp_of(folder / name)
