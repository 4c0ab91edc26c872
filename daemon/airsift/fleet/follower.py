"""One box's journals, followed into the mirror."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from airsift.archive import layout, small_files
from airsift.errors import InputError
from airsift.fleet import timelines, wire
from airsift.fleet.access import RefusedError, StoreError
from airsift.fleet.arrivals import DamagedError, fetch_recording
from airsift.fleet.bucket import Bucket

_MAX_MISSED = 10_000


@dataclass
class Tally:
    recordings: int = 0
    size_bytes: int = 0
    problems: list[str] = field(default_factory=list)
    unfinished: bool = False

    def add(self, other: "Tally") -> None:
        self.recordings += other.recordings
        self.size_bytes += other.size_bytes
        self.problems += other.problems
        self.unfinished |= other.unfinished

    @contextmanager
    def skipping(self, key: str) -> Iterator[None]:
        """Notes what is not ours, which must not hold up the rest."""
        try:
            yield
        except (ValueError, RecursionError) as error:
            self.problems.append(f"{key[:300]}: skipped, since {str(error)[:300]}")


class _Progress(msgspec.Struct, kw_only=True):
    format: int = wire.FORMAT
    journal: str | None = None
    entries: int = -1
    """With `journal`, as in the last report whose news has all been taken."""
    cursors: dict[str, str] = {}
    """For each journal's prefix, the key of the last entry taken."""
    missed: list[str] = []


class Follower:
    """Progress is noted after what it stands for is on the disk, and a step can be repeated."""

    def __init__(self, bucket: Bucket, root: Path, box: str) -> None:
        self._bucket, self._root, self._box = bucket, root, box
        self._path = layout.own_folder(root) / "followed" / layout.folder_name(box)
        self._progress, self._tally = _Progress(), Tally()

    def follow(
        self, report: wire.Report, *, retry: bool, rescan: bool, enough: Callable[[], bool]
    ) -> Tally:
        """It asks `enough` after each entry."""
        try:
            if rescan:
                self._rescan()
            else:
                self._progress = small_files.load(self._path, _Progress) or _Progress()
            if retry and (missed := self._progress.missed):
                self._progress.missed = []
                for key in missed:
                    self._take_recording(key)
                self._save()
            self._read_journals(report, enough)
        except (StoreError, InputError) as error:
            self._tally.problems.append(f"{self._box}: {error}")
        return self._tally

    def _read_journals(self, report: wire.Report, enough: Callable[[], bool]) -> None:
        progress, prefix = self._progress, wire.journals_prefix(self._box)
        if (report.journal, report.entries) == (progress.journal, progress.entries):
            return
        if report.journal and report.journal == progress.journal:
            journals = [f"{prefix}{report.journal}/"]
        else:  # the box is new to us, or has started afresh, perhaps more than once
            journals = sorted(
                self._bucket.folders(prefix), key=lambda name: name == f"{prefix}{report.journal}/"
            )
        for journal in journals:
            for listed in self._bucket.objects(journal, progress.cursors.get(journal)):
                with self._tally.skipping(listed.key):
                    self._take_entry(listed.key)
                progress.cursors[journal] = listed.key
                self._save()
                if enough():
                    self._tally.unfinished = True
                    return
        progress.journal, progress.entries = report.journal, report.entries
        self._save()

    def _take_entry(self, key: str) -> None:
        if (data := self._bucket.get(key, wire.MAX_MESSAGE_BYTES)) is not None:
            entry = wire.unpack(data)
            for piece in entry.timelines:
                with self._tally.skipping(key):
                    station = layout.check_station_name(piece.station)
                    timelines.join(self._root, wire.central_name(self._box, station), piece)
            for recording in entry.recordings:
                self._take_recording(recording)

    def _rescan(self) -> None:
        for listed in self._bucket.objects(wire.box_prefix(self._box)):
            if listed.key.endswith(".json"):
                self._take_recording(listed.key)
        self._save()

    def _take_recording(self, key: str) -> None:
        try:
            with self._tally.skipping(key):
                size_bytes = fetch_recording(self._bucket, self._root, self._box, key)
                self._tally.add(Tally(recordings=bool(size_bytes), size_bytes=size_bytes))
        except (DamagedError, RefusedError) as error:
            if len(self._progress.missed) >= _MAX_MISSED:
                raise StoreError(f"{_MAX_MISSED} recordings cannot be had: {error}") from None
            self._tally.problems.append(f"{key}: {error}")
            if key not in self._progress.missed:
                self._progress.missed.append(key)

    def _save(self) -> None:
        small_files.save(self._root, self._path, self._progress)
