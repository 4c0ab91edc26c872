"""A live stream, held against the monotonic clock.

Neither librtlsdr nor rtl_tcp reports lost samples. But each block says when the stream must have
begun: its arrival less the signal time so far. Delay only ever makes that later, and passes. Loss
makes it later for good. A crystal's error makes it creep.

    pace = Pace(sample_rate_hz)
    events = pace(samples, time.monotonic())
"""

from dataclasses import dataclass

from airsift.sources.source import Samples

_TOLERANCE_S = 0.1  # above scheduling jitter; smaller losses pass for creep
_MAX_CREEP = 500e-6  # five times a poor crystal
_VERDICT_S = 2.0  # of signal held back, to tell delay from loss
_MAX_DELAY_S = 5.0  # a link that is this far behind, and still slipping, will not catch up


@dataclass(frozen=True, slots=True)
class Block:
    samples: Samples
    arrived: float
    origin: float
    """When the stream began, on the monotonic clock, as best known with this block."""


@dataclass(frozen=True, slots=True)
class Loss:
    duration_s: float
    reason: str


class Pace:
    def __init__(self, sample_rate_hz: int) -> None:
        self._rate_hz = sample_rate_hz
        self._count = 0
        self._lost_s = 0.0
        self._earliest = 0.0  # the beginning, by the promptest block of late
        self._origin = 0.0  # follows that gently, so that timestamps never jump
        self._held: list[Block] = []  # late blocks, each with the beginning that it implies
        self._held_count = 0

    def __call__(self, samples: Samples, arrived: float) -> list[Block | Loss]:
        first = self._count == 0
        self._count += len(samples)
        began = arrived - self._count / self._rate_hz - self._lost_s
        if first:
            self._earliest = self._origin = began
        self._held.append(Block(samples, arrived, began))
        self._held_count += len(samples)
        if began <= self._earliest + _TOLERANCE_S:
            creep_s = _MAX_CREEP * len(samples) / self._rate_hz
            self._earliest = min(began, self._earliest + creep_s)
            self._origin += max(-creep_s, min(creep_s, self._earliest - self._origin))
            return self.flush()
        enough = len(self._held) > 1 and self._held_count >= _VERDICT_S * self._rate_hz
        return self._judge() if enough else []

    def flush(self) -> list[Block | Loss]:
        return self._release(len(self._held))

    def _judge(self) -> list[Block | Loss]:
        half = len(self._held) // 2
        lateness = [block.origin - self._earliest for block in self._held]
        trend_s, lost_s = min(lateness[half:]) - min(lateness[:half]), min(lateness)
        catching_up = trend_s < -_TOLERANCE_S / 2
        slipping = trend_s > _TOLERANCE_S / 2 and lost_s < _MAX_DELAY_S
        if catching_up or slipping:
            return self._release(half)
        # Blocks that waited in a buffer from before the loss come first, and are later still.
        before = next(k for k, late_s in enumerate(lateness) if late_s < lost_s + _TOLERANCE_S / 2)
        self._lost_s += lost_s
        return [*self._release(before), Loss(lost_s, "samples were dropped"), *self.flush()]

    def _release(self, count: int) -> list[Block | Loss]:
        released, self._held = self._held[:count], self._held[count:]
        self._held_count -= sum(len(block.samples) for block in released)
        return [Block(block.samples, block.arrived, self._origin) for block in released]
