"""Takes decided chunks to the disk, so that no receiver ever waits for it.

One thread appends to spools and timelines. Another encodes and publishes finished spools, its own
or those that a crash left: the spool folder is its queue.
"""

import errno
import logging
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import msgspec

from airsift.archive.age_clock import AgeClock
from airsift.archive.publish import publish
from airsift.archive.recorder import Recorder
from airsift.archive.sidecar import Sidecar
from airsift.archive.spool import Decided, spools
from airsift.archive.storage import Claim, room_bytes
from airsift.config.storage import StorageConfig
from airsift.errors import InputError
from airsift.service.backlog import Backlog, Item
from airsift.service.worker import Worker

log = logging.getLogger(__name__)

_RETRY_S = 2.0
_SYNC_S = 7.0  # with the retry interval, under the 10 s that a power cut may cost
_SAVE_CLOCK_S = 600.0


class Archivist:
    def __init__(
        self, config: StorageConfig, *, unattended: bool, published: Callable[[Path, Sidecar], None]
    ) -> None:
        self.config = config
        self.age_clock: AgeClock | None = None
        """None until the storage folder has been seen."""
        self.backlog = Backlog()
        self._root = config.path
        self._claim = Claim(self._root, unattended=unattended)
        self._published = published
        self._recorders: dict[str, Recorder] = {}
        self._synced_at = time.monotonic()
        self._clock_saved_at = -_SAVE_CLOCK_S
        self._closing = False
        self.writer = Worker("disk writer", self._write, _RETRY_S)
        self._publisher = Worker("encoder", self._publish, 5 * _RETRY_S)

    @property
    def problem(self) -> str | None:
        return self.writer.problem or self._publisher.problem

    def start(self) -> None:
        """Raises InputError if another daemon has the folder. Any other fault is waited out."""
        try:
            self._secure()
        except OSError as error:
            self.writer.problem = error.strerror
            log.error("Cannot use %s: %s", self._root, error.strerror)
        self.writer.start()
        self._publisher.start()

    def add(self, items: Iterable[Item]) -> None:
        for item in items:
            if isinstance(item, Decided) and item.clock_synchronised is not None:  # live
                item = msgspec.structs.replace(item, age_clock=self._age())
            self.backlog.add(item, f"the disk failed: {self.problem or 'it is too slow'}")
            self.writer.wake()

    def close(self) -> bool:
        """Writes and publishes all that is pending. Returns whether it could."""
        self._closing = True
        self.writer.stop()
        self.writer.run_once()
        self._finish_recordings()
        self._publisher.stop()
        self._publisher.run_once()
        self._claim.release()
        return not self.problem

    def _age(self) -> float | None:
        return clock.now() if (clock := self.age_clock) else None

    def _secure(self) -> None:
        try:
            claimed = self._claim.secure()
        except (OSError, InputError):
            self.age_clock = None
            raise
        if claimed or not self.age_clock:
            self.age_clock = AgeClock(self._root)

    def _write(self) -> None:
        self._secure()
        now = time.monotonic()
        try:
            self._drain(until=now + _SYNC_S)
        finally:
            if self._closing or time.monotonic() - self._synced_at >= _SYNC_S:
                self._synced_at = time.monotonic()
                for recorder in self._recorders.values():
                    recorder.sync()
        # Saving the clock also shows whether a disk that failed takes writes again.
        due = self._closing or self.writer.problem or now - self._clock_saved_at >= _SAVE_CLOCK_S
        if due and self.age_clock:
            self.age_clock.save()
            self._clock_saved_at = now

    def _drain(self, until: float) -> None:
        # The floor is there for this moment: what has been heard may go below it.
        if not self._closing and room_bytes(self._root, self.config.min_free_bytes)[0] < 0:
            self._finish_recordings()
            raise OSError(errno.ENOSPC, "free space is down to the floor (`min_free`)")
        while (self._closing or time.monotonic() < until) and (heads := self.backlog.heads()):
            for item in heads:
                self._record(item)
                self.backlog.done(item)

    def _record(self, item: Item) -> None:
        if not (recorder := self._recorders.get(item.station)):
            recorder = Recorder(self._root, item.station, finished=self._publisher.wake)
            self._recorders[item.station] = recorder
        if isinstance(item, Decided):
            recorder.add(item, self.config.split_after_s)
        elif item.end is None:
            recorder.finish()
        else:
            recorder.add_gap(item.end, item.reason, self._age())

    def _finish_recordings(self) -> None:
        for recorder in self._recorders.values():
            recorder.finish()

    def _publish(self) -> None:
        if not self.age_clock:  # the folder is away, or is not ours
            return
        waiting = spools(self._root)  # listed first: a spool is its recorder's before it exists
        growing = {spool.path for r in list(self._recorders.values()) if (spool := r.spool)}
        failure = None
        for path in waiting:
            try:
                if path not in growing and (done := publish(self._root, path, self.config.format)):
                    self._published(*done)
            except Exception as error:  # one that cannot be published must not block the rest
                failure = error
        if failure:
            raise failure
