"""Keeps the archive within the config's limits, and watches the disk fill."""

import logging
import math
import time

from airsift.archive import layout
from airsift.archive.index import Recording
from airsift.archive.retention import Elsewhere, Now, Retention
from airsift.archive.storage import room_bytes
from airsift.config.schema import Config
from airsift.health.alarms import Faults
from airsift.health.forecast import measured_days_left
from airsift.health.status import DiskStatus
from airsift.service.archivist import Archivist
from airsift.service.worker import Worker

log = logging.getLogger(__name__)

_ROOM_INTERVAL_S = 5.0
_LIMITS_INTERVAL_S = 300.0
_LOSS_ALARM_S = layout.DAY_S  # long enough for somebody to see it


class Housekeeper:
    def __init__(self, config: Config, archivist: Archivist) -> None:
        self._config, self._archivist = config, archivist
        self._root = config.storage.path
        self.spare: Elsewhere | None = None
        """What this lacks is left by the limits of age and size, and taken last by `when_full`."""
        self._lost, self._loss_alarm_ends = 0, -math.inf
        self._limits_due = 0.0
        self._room_bytes: int | None = None
        self._days_left: float | None = None
        self.worker = Worker("housekeeper", self._step, _ROOM_INTERVAL_S)

    def configure(self, config: Config) -> None:
        self._config, self._limits_due = config, 0.0
        self.worker.wake()

    def close(self) -> None:
        self.worker.stop(patience_s=5)

    def status(self) -> DiskStatus:
        return DiskStatus(
            problem=self._archivist.problem, room_bytes=self._room_bytes, days_left=self._days_left
        )

    def faults(self) -> Faults:
        if time.monotonic() >= self._loss_alarm_ends:
            return {}
        message = f"the disk is full, and recordings were deleted before their upload: {self._lost}"
        return {("upload_lost", "storage"): message}

    def _step(self) -> None:
        if not (age_clock := self._archivist.age_clock):
            self._room_bytes = self._days_left = None
            return
        config = self._config
        room, floor = room_bytes(self._root, config.storage.min_free_bytes)
        # Deleting starts above the floor, so that recording never has to pause.
        if config.storage.when_full == "delete_oldest" and room < floor // 4:
            self._make_room(floor // 2 - room)
        self._room_bytes = max(0, room)
        if time.monotonic() >= self._limits_due:
            self._limits_due = time.monotonic() + _LIMITS_INTERVAL_S
            retention = Retention(self._root, self.spare)
            self._apply_limits(config, retention, Now(time.time(), age_clock.now()))
            limits_hold = not retention.held_back
            self._days_left = measured_days_left(config, self._room_bytes, limits_hold=limits_hold)

    def _make_room(self, wanted_bytes: int) -> None:
        deleted = Retention(self._root, spare := self.spare).free(wanted_bytes)
        _report(deleted, "the disk is full")
        wanted_bytes -= sum(recording.size_bytes for recording in deleted)
        if spare and (lost := Retention(self._root).free(wanted_bytes)):
            _report(lost, "the disk is full, and they were not uploaded")
            self._lost = len(lost) + (self._lost if self.faults() else 0)
            self._loss_alarm_ends = time.monotonic() + _LOSS_ALARM_S

    def _apply_limits(self, config: Config, retention: Retention, now: Now) -> None:
        storage = config.storage
        for name in layout.stations(self._root):
            station = config.stations.get(name)
            if max_age_s := (station and station.max_age_s) or storage.max_age_s:
                _report(retention.limit_age(name, max_age_s, now), "max_age")
            if station and station.max_bytes:
                _report(retention.limit_size([name], station.max_bytes), "max_size")
            if storage.timeline_max_age_s:
                retention.limit_timeline(name, storage.timeline_max_age_s, now)
        if storage.max_bytes:
            _report(retention.limit_size([], storage.max_bytes), "max_size")


def _report(deleted: list[Recording], why: str) -> None:
    if deleted:
        megabytes = sum(recording.size_bytes for recording in deleted) / 1e6
        log.info("Recordings deleted: %d, of %.0f MB (%s)", len(deleted), megabytes, why)
