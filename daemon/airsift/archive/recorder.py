"""One station's decided chunks, into its spool and its timeline."""

import time
from collections.abc import Callable
from pathlib import Path

from airsift.archive import durable, layout, timeline
from airsift.archive.spool import Decided, Spool
from airsift_dsp.signals import CHUNK_S


class Recorder:
    """A call that raises OSError has changed nothing that matters, and can be made again."""

    def __init__(
        self, root: Path, station: str, finished: Callable[[], None] = lambda: None
    ) -> None:
        """`finished` is called whenever a spool is ready to publish."""
        self._root, self._station, self._finished = root, station, finished
        self.spool: Spool | None = None
        """The recording in the making. Any other spool is finished, and ready to publish."""
        self._until: float | None = None  # the timeline accounts for everything before this
        self._scorer: tuple[str, timeline.Scorer] | None = None  # the last written, with its day
        self._unsynced: set[Path] = set()

    def add(self, decided: Decided, split_after_s: float) -> None:
        chunk = decided.chunk
        if self._until is not None and abs(chunk.start - self._until) > timeline.SEAM_S:
            self.add_gap(chunk.start, "the clock stepped", decided.age_clock)
        if not chunk.kept or (self.spool and not self.spool.is_intact()):
            self.finish()
        if chunk.kept:
            self.spool = self.spool or Spool(self._root)
            self.spool.write(decided)
            self._touched(self.spool.path)
        scorer = (day := layout.day_of(chunk.start), decided.scorer)
        lead = [] if scorer == self._scorer else [decided.scorer]
        entries: dict[str, list[timeline.Entry]] = {day: [*lead, chunk]}
        for airing in decided.airings:  # one may have begun before midnight
            entries.setdefault(layout.day_of(airing.start), []).append(airing)
        for each_day in reversed(entries):  # the chunk last, so that a retry never doubles it
            self._append(each_day, entries[each_day], decided.age_clock)
        self._scorer, self._until = scorer, chunk.end
        if self.spool:
            self.spool.commit()
            if (self.spool.chunks + 1) * CHUNK_S > split_after_s:
                self.finish()

    def add_gap(self, end: float, reason: str, age_clock: float | None = None) -> None:
        """Accounts for the time from the timeline's last entry until `end`."""
        self.finish()
        start = self._until if self._until is not None else self._last_stored()
        if start is not None and end - start > timeline.SEAM_S:
            parts = list(timeline.by_day(start, end))
            # Whole days between get no folder: a clock that steps from 1970 would make thousands.
            for day, part_start, duration_s in parts[:1] + parts[1:][-1:]:
                self._append(day, [timeline.Gap(part_start, duration_s, reason)], age_clock)
        self._until = round(end, 3)

    def finish(self) -> None:
        """Ends the recording in the making."""
        if self.spool:
            self.spool.roll_back()
            self.spool = None
            self._finished()

    def sync(self) -> None:
        for path in sorted(self._unsynced):
            try:
                durable.sync(path)
            except FileNotFoundError:  # published, or moved away by the user
                continue
        self._unsynced.clear()

    def _append(self, day: str, entries: list[timeline.Entry], age_clock: float | None) -> None:
        self._touched(timeline.append(self._root, self._station, day, entries, age_clock))

    def _touched(self, path: Path) -> None:
        self._unsynced |= {path, path.parent}  # syncing a folder that has not changed is free

    def _last_stored(self) -> float | None:
        for day in layout.days(self._root, self._station, end=time.time())[-1:]:
            entries = timeline.read_day(self._root, self._station, day)
            ends = [e.end for e in entries if isinstance(e, timeline.Chunk | timeline.Gap)]
            return ends[-1] if ends else None
        return None
