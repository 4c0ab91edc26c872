"""From a position in a stream to UTC. No other place makes that conversion."""

import ctypes
import time
from typing import Protocol

_TIME_ERROR = 5  # the kernel's word for "not synchronised", in adjtimex(2)
_TIMEX_BYTES = 256  # room for struct timex; all zeros asks without setting anything


class StreamClock(Protocol):
    def utc(self, offset_s: float) -> float: ...

    def is_synchronised(self) -> bool | None: ...


class RecordedClock:
    """For a stream that began at a stated time."""

    def __init__(self, start: float) -> None:
        self._start = start

    def utc(self, offset_s: float) -> float:
        return self._start + offset_s

    def is_synchronised(self) -> None:
        return None


class LiveClock:
    """Sample count to monotonic time, by `origin`; monotonic time to UTC, as the two stand now."""

    def __init__(self, origin: float) -> None:
        self.origin = origin

    def utc(self, offset_s: float) -> float:
        # Of a few readings, the least had no pause between its two clocks.
        return self.origin + offset_s + min(-time.monotonic() + time.time() for _ in range(3))

    def is_synchronised(self) -> bool:
        return clock_is_synchronised()


def clock_is_synchronised() -> bool:
    state: int = _libc.ntp_adjtime(ctypes.create_string_buffer(_TIMEX_BYTES))
    return 0 <= state < _TIME_ERROR


_libc = ctypes.CDLL(None)
