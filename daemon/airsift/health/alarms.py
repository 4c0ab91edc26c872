"""Alarms: faults that have lasted. Delays keep a flickering one from waking anybody twice."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from airsift.archive.timeline import State
from airsift.config.schema import AlarmConfig, AlarmsConfig
from airsift.config.station import StationConfig
from airsift.health.status import Alarm, StationStatus, Status

Faults = Mapping[tuple[str, str], str]
"""A message for each kind and subject that is at fault now."""

_DELAYS_S = {  # to raise and to clear; other kinds are raised at once
    "no_signal": (120.0, 30.0),
    "dead_air": (120.0, 30.0),
    "no_rds": (120.0, 30.0),
    "receiver_down": (30.0, 30.0),
    "disk": (0.0, 30.0),
    "config": (0.0, 0.0),
}
_OTHER_DELAYS_S = (0.0, 30.0)
_RDS_SNR_DB = 22.0  # any station's RDS is readable from here up
DISK_WARNING_DAYS = 7


def faults_of(
    status: Status, configs: Mapping[str, StationConfig] | None = None
) -> Iterator[tuple[tuple[str, str], str]]:
    for receiver in status.receivers:
        if receiver.problem:
            yield ("receiver_down", receiver.name), receiver.problem
    for station in status.stations:
        if station.state is State.NO_SIGNAL:
            yield ("no_signal", station.name), "no carrier: check the antenna and the frequency"
        if station.state is State.DEAD_AIR:
            yield ("dead_air", station.name), "the station is on the air, but silent"
        if station.problem:
            yield ("detector", station.name), f"{station.problem}. All audio is being kept"
        if configs and station.name in configs:
            yield from _identity_faults(station, configs[station.name].expected_pis)
    if status.disk.problem:
        yield ("disk", "storage"), f"not recording: {status.disk.problem}"
    elif (days := status.disk.days_left) is not None and days < DISK_WARNING_DAYS:
        yield ("disk_filling", "storage"), f"the disk will be full in {days:.1f} days"


def _identity_faults(
    station: StationStatus, pis: tuple[str, ...]
) -> Iterator[tuple[tuple[str, str], str]]:
    if not pis:
        return
    expected = f"where PI {' or '.join(pis)} is expected"
    if station.rds and station.rds.pi not in pis:
        message = f"another station is on the frequency: PI {station.rds.pi}, {expected}"
        yield ("wrong_station", station.name), message
    elif not station.rds and station.signal and station.signal.snr_db >= _RDS_SNR_DB:
        message = f"a clear signal has no RDS, {expected}: it may be another station"
        yield ("no_rds", station.name), message


@dataclass
class _Watch:
    alarm: Alarm
    raised: bool = False
    changed_at: float | None = None  # when the fault last began to disagree with `raised`


class Alarms:
    def __init__(self, config: AlarmsConfig) -> None:
        self.config = config
        self.raised: list[Alarm] = []
        self._watches: dict[tuple[str, str], _Watch] = {}

    def observe(self, faults: Faults, now: float) -> list[tuple[Alarm, bool]]:
        """Returns each alarm that this raises (True) or clears. `now` is monotonic."""
        for key, message in faults.items():
            watch = self._watches.setdefault(key, _Watch(Alarm(*key, message, time.time())))
            watch.alarm = Alarm(*key, message, watch.alarm.since)
        changes = []
        for key, watch in list(self._watches.items()):
            if (key in faults) == watch.raised:
                watch.changed_at = None
            else:
                watch.changed_at = now if watch.changed_at is None else watch.changed_at
                if now - watch.changed_at >= self._delays_s(key[0])[watch.raised]:
                    watch.raised, watch.changed_at = not watch.raised, None
                    changes.append((watch.alarm, watch.raised))
            if key not in faults and not watch.raised:
                del self._watches[key]
        self.raised = [watch.alarm for watch in self._watches.values() if watch.raised]
        return changes

    def _delays_s(self, kind: str) -> tuple[float, float]:
        raise_s, clear_s = _DELAYS_S.get(kind, _OTHER_DELAYS_S)
        given: AlarmConfig = getattr(self.config, kind, None) or AlarmConfig.model_validate({})
        return (
            raise_s if given.raise_after_s is None else given.raise_after_s,
            clear_s if given.clear_after_s is None else given.clear_after_s,
        )
