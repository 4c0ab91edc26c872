"""When will the disk be full?"""

import math
import time
from collections.abc import Mapping

from airsift.archive import index
from airsift.archive.index import Selection
from airsift.archive.layout import DAY_S
from airsift.config.schema import Config

# Of kept audio. FLAC varies with the programme and the hiss; this is on the safe side.
BYTES_PER_HOUR = {"flac": 100e6, "wav": 159e6, "opus": 12e6}
TIMELINE_BYTES_PER_DAY = 2.5e6  # a station
_RECENT_DAYS = 7
_MIN_HISTORY_S = 3600


def days_left(
    config: Config, room_bytes: int, per_day: Mapping[str, float], used: Mapping[str, int]
) -> float | None:
    """From each station's bytes a day and bytes so far. None if the limits keep it from filling."""
    storage = config.storage
    if storage.when_full == "delete_oldest":
        return None

    def size_after(days: float, name: str) -> float:
        station, daily = config.stations[name], per_day.get(name, 0.0)
        max_age_s = station.max_age_s or storage.max_age_s
        by_age = daily * max_age_s / DAY_S if max_age_s else math.inf
        return min(used.get(name, 0) + days * daily, by_age, station.max_bytes or math.inf)

    def growth(days: float) -> float:
        sizes = (size_after(days, name) for name in config.stations)
        before = sum(used.get(name, 0) for name in config.stations)
        timeline_days = min(days, (storage.timeline_max_age_s or math.inf) / DAY_S)
        timelines = timeline_days * TIMELINE_BYTES_PER_DAY * len(config.stations)
        return min(sum(sizes), storage.max_bytes or math.inf) - before + timelines

    low, high = 0.0, 36_600.0
    if growth(high) < room_bytes:
        return None
    while high - low > 0.01:
        middle = (low + high) / 2
        low, high = (middle, high) if growth(middle) < room_bytes else (low, middle)
    return low


def measured_days_left(
    config: Config, room_bytes: int, *, limits_hold: bool = True
) -> float | None:
    """At the rate of the last week, or of as much of it as has been recorded.

    The limits of age and size do not hold while recordings wait for their upload.
    """
    config = config if limits_hold else _without_limits(config)
    root, now = config.storage.path, time.time()
    recent = Selection(list(config.stations), start=now - _RECENT_DAYS * DAY_S, end=now)
    oldest = index.find(root, recent, limit=1)
    if not oldest or (history_s := now - oldest[0].start) < _MIN_HISTORY_S:
        return None
    sizes = index.bytes_by_station(root, recent)
    per_day = {station: size * DAY_S / history_s for station, size in sizes.items()}
    # Only a limit makes the size of the whole archive matter, and that is the slow sum.
    limited = any(x.max_age_s or x.max_bytes for x in (config.storage, *config.stations.values()))
    used = index.bytes_by_station(root, Selection(recent.stations)) if limited else {}
    return days_left(config, room_bytes, per_day, used)


def _without_limits(config: Config) -> Config:
    unlimited = {"max_age_s": None, "max_bytes": None}
    stations = {name: each.model_copy(update=unlimited) for name, each in config.stations.items()}
    storage = config.storage.model_copy(update=unlimited)
    return config.model_copy(update={"storage": storage, "stations": stations})
