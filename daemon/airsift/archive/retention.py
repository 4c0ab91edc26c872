"""Deleting: only what the config asks for, and only what airsift wrote."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from airsift.archive import index, layout, notes, timeline
from airsift.archive.index import Recording, Selection
from airsift.archive.publish import sha256_of
from airsift.archive.sidecar import read_sidecar

_PAGE = 2000


@dataclass(frozen=True)
class Now:
    """Something is old only when both clocks agree that it is."""

    wall_clock: float
    age_clock: float

    def has_aged(self, end: float, age_clock: float, max_age_s: float) -> bool:
        return min(self.wall_clock - end, self.age_clock - age_clock) > max_age_s


class Elsewhere(Protocol):
    """Another place that is to hold a copy of the archive."""

    def lacks(self, recording: Recording) -> bool: ...

    def lacks_timeline(self, station: str, day: str) -> bool: ...


class Retention:
    """Each method returns the recordings that it deleted.

    Starred ones are never taken, nor is anything that `spare_for` lacks.
    """

    def __init__(self, root: Path, spare_for: Elsewhere | None = None) -> None:
        self._root, self._elsewhere = root, spare_for
        self.held_back = False
        """A recording that was due to go has been spared for `spare_for`."""

    def limit_age(self, station: str, max_age_s: float, now: Now) -> list[Recording]:
        return [
            recording
            for recording in self._oldest(Selection([station], end=now.wall_clock - max_age_s))
            if now.has_aged(recording.end, recording.age_clock, max_age_s)
            and not self._spare(recording)
            and self._delete(recording)
        ]

    def limit_size(self, stations: list[str], max_bytes: int) -> list[Recording]:
        """No stations named means the whole archive."""
        used = sum(index.bytes_by_station(self._root, Selection(stations)).values())
        return self.free(used - max_bytes, stations)

    def free(self, wanted_bytes: int, stations: Iterable[str] = ()) -> list[Recording]:
        deleted: list[Recording] = []
        if wanted_bytes > 0:
            for recording in self._oldest(Selection(list(stations))):
                if not self._spare(recording) and self._delete(recording):
                    deleted.append(recording)
                    if (wanted_bytes := wanted_bytes - recording.size_bytes) <= 0:
                        break
        return deleted

    def limit_timeline(self, station: str, max_age_s: float, now: Now) -> None:
        """Days that hold the operator's labels stay."""
        for day in layout.days(self._root, station, end=now.wall_clock - max_age_s - layout.DAY_S):
            if self._elsewhere and self._elsewhere.lacks_timeline(station, day):
                continue
            entries = timeline.read_day(self._root, station, day)
            if not entries or not isinstance(header := entries[0], timeline.Header):
                continue
            end = max((e.end for e in entries if isinstance(e, timeline.Span)), default=0.0)
            last_written = header.age_clock + layout.DAY_S if header.age_clock else end
            labelled = any(isinstance(entry, timeline.Label) for entry in entries)
            if now.has_aged(end, last_written, max_age_s) and not labelled:
                _remove(timeline.path_of(self._root, station, day))

    def _spare(self, recording: Recording) -> bool:
        lacking = bool(self._elsewhere and self._elsewhere.lacks(recording))
        self.held_back |= lacking
        return lacking

    def _oldest(self, selection: Selection) -> Iterator[Recording]:
        """A page at a time, while the caller deletes some of them."""
        passed = 0
        while page := index.find(
            self._root, selection, order="age_clock", limit=_PAGE, skip=passed
        ):
            yield from (recording for recording in page if not recording.starred)
            passed += sum(recording.path(self._root).exists() for recording in page)

    def _delete(self, recording: Recording) -> bool:
        audio = recording.path(self._root)
        beside = audio.with_suffix(".json")
        try:
            sidecar = read_sidecar(beside)
            # A file that the user has edited or replaced is theirs.
            if not sidecar or notes.read_note(audio).starred or sha256_of(audio) != sidecar.sha256:
                return False
        except FileNotFoundError:  # just moved away
            return False
        _remove(audio, beside, audio.with_suffix(notes.SUFFIX))
        return True


def _remove(*files: Path) -> None:
    for file in files:
        file.unlink(missing_ok=True)
    with suppress(OSError):  # the day's folder goes with its last file
        files[0].parent.rmdir()
