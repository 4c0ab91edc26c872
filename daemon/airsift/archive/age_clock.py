"""The clock by which recordings age. Unlike the computer's, it cannot jump.

An offline Pi boots in the past and later leaps forward, and a bad time server leaps anywhere. Ages
taken from such a clock would empty the archive. This one starts at the computer's time, and then
counts only the time that airsift runs, and up to a day of each stop.
"""

import time
from pathlib import Path

import msgspec

from airsift.archive import layout, small_files


class _Saved(msgspec.Struct, kw_only=True):
    format: int = 1
    age_clock: float
    wall_clock: float


class AgeClock:
    def __init__(self, root: Path) -> None:
        self._path = layout.own_folder(root) / "age-clock"
        reading = time.time()
        if saved := small_files.load(self._path, _Saved):
            reading = saved.age_clock + min(max(reading - saved.wall_clock, 0), layout.DAY_S)
        self._offset_s = reading - time.monotonic()

    def now(self) -> float:
        return round(time.monotonic() + self._offset_s, 3)

    def save(self) -> None:
        saved = _Saved(age_clock=self.now(), wall_clock=time.time())
        small_files.save(self._path.parent, self._path, saved)
