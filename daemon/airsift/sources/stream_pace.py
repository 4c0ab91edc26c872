"""An internet stream, held against the monotonic clock.

A stream loses no samples unseen, but comes in bursts: some seconds of the past on connecting, and
for HLS a segment at a time. So the first burst is held until the present is reached. It is then
dated backwards from there, less whatever the last connection has already delivered.

    pace = StreamPace()
    pace.connect()
    events = pace(audio, time.monotonic())
    events = pace.flush()
"""

import math
from collections import deque

import numpy as np

from airsift.sources.pace import Block, Loss
from airsift_dsp.overlap import repeated_samples
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio

_MAX_BURST_SAMPLES = 60 * AUDIO_RATE_HZ
_MAX_HOLD_S = 8.0
_CAUGHT_UP_S = 1.5  # this long with no gain on the clock ends the burst
_JITTER_S = 0.25
_WINDOW_S = 60.0  # holds a prompt block, even with the longest HLS segments
_MAX_SLEW = 0.02  # follows an encoder's clock, and makes up for short stalls
_MAX_ERROR_S = 10.0


class StreamPace:
    """Outlives its connections. Call it with empty audio too, so that it sees time pass."""

    _origin: float | None
    _held: list[Audio]
    _beginnings: deque[tuple[float, float]]  # by each recent block, with its arrival

    def __init__(self) -> None:
        self._heard: deque[Audio] = deque()
        self._heard_samples = 0
        self._heard_until = -math.inf
        self.connect()

    def connect(self) -> None:
        self._origin, self._length_s = None, 0.0
        self._held, self._beginnings = [], deque()

    def __call__(self, audio: Audio, arrived: float) -> list[Block | Loss]:
        if len(audio):
            self._length_s += len(audio) / AUDIO_RATE_HZ
            self._beginnings.append((arrived - self._length_s, arrived))
            while self._beginnings[0][1] < arrived - _WINDOW_S:
                self._beginnings.popleft()
        if self._origin is None:
            self._held += [audio] if len(audio) else []
            return self._release() if self._held and self._burst_is_over(arrived) else []
        return self._follow(audio, arrived, self._origin) if len(audio) else []

    def is_ahead(self, now: float) -> bool:
        """A server that sends faster than real time must wait, or its audio would be post-dated."""
        return self._origin is not None and self._origin + self._length_s > now + _MAX_ERROR_S

    def flush(self) -> list[Block | Loss]:
        return self._release() if self._held else []

    def _burst_is_over(self, now: float) -> bool:
        earliest, _ = min(self._beginnings)
        gained_at = next(at for began, at in self._beginnings if began < earliest + _JITTER_S)
        return (
            now - gained_at >= _CAUGHT_UP_S
            or now - self._beginnings[0][1] >= _MAX_HOLD_S
            or self._length_s * AUDIO_RATE_HZ >= _MAX_BURST_SAMPLES
        )

    def _release(self) -> list[Block | Loss]:
        burst, self._held = np.concatenate(self._held), []
        repeated = repeated_samples(np.concatenate(self._heard), burst) if self._heard else 0
        self._shift(repeated / AUDIO_RATE_HZ)
        self._length_s -= repeated / AUDIO_RATE_HZ
        earliest, _ = min(self._beginnings)
        # What follows on a repeat follows without a gap, whenever it may have arrived.
        self._origin = self._heard_until if repeated else max(earliest, self._heard_until)
        return self._block(burst[repeated:], self._beginnings[-1][1], self._origin)

    def _follow(self, audio: Audio, arrived: float, origin: float) -> list[Block | Loss]:
        error_s, losses = min(self._beginnings)[0] - origin, []
        if error_s > _MAX_ERROR_S:
            self._shift(-error_s)
            self._length_s += error_s
            losses, error_s = [Loss(error_s, "the stream stalled")], 0.0
        slew_s = _MAX_SLEW * len(audio) / AUDIO_RATE_HZ
        self._origin = origin + max(-slew_s, min(slew_s, error_s))
        return [*losses, *self._block(audio, arrived, self._origin)]

    def _shift(self, later_s: float) -> None:
        self._beginnings = deque((began + later_s, at) for began, at in self._beginnings)

    def _block(self, audio: Audio, arrived: float, origin: float) -> list[Block | Loss]:
        if not len(audio):
            return []
        self._heard_until = origin + self._length_s
        self._heard.append(audio)
        self._heard_samples += len(audio)
        while self._heard_samples - len(self._heard[0]) >= _MAX_BURST_SAMPLES:
            self._heard_samples -= len(self._heard.popleft())
        return [Block(audio, arrived, origin)]
