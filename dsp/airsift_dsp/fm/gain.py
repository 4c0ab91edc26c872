"""Which gain an 8-bit tuner should have, from the clipping and the noise in its samples.

Gain is worth having until the noise from the antenna covers the converter's own. Beyond that it
only spends headroom. So it goes down when samples clip, and up when there is both room and need.

    control = AutoGain(2.4e6, 28.0)
    gain_db = control(samples)
"""

import math

import numpy as np
from numpy.typing import NDArray

# The steps of the R820T and R828D. Any other tuner's driver takes the nearest that it has.
GAINS_DB = (
    *(0.0, 0.9, 1.4, 2.7, 3.7, 7.7, 8.7, 12.5, 14.4, 15.7, 16.6, 19.7, 20.7, 22.9, 25.4),
    *(28.0, 29.7, 32.8, 33.8, 36.4, 37.2, 38.6, 40.2, 42.1, 43.4, 43.9, 44.5, 48.0, 49.6),
)

_ZERO_LSB = 127.5
_LOOK_SAMPLES = 4096
_CLIPPING = 0.002  # of all values; fewer pass for ignition noise, and do no harm
_HEAVY_CLIPPING = 0.05
_STEPS_DOWN_DB = (3.0, 8.0)
_STEPS_UP_DB = (3.0, 12.0)  # a smaller step is not worth taking; a larger is too wild a guess
_PEAK_LSB = 72.0  # after a step up: 5 dB of headroom, since a tuner's steps are not exact
_NOISE_LSB = 2.5  # the converter's half LSB then costs 0.2 dB
_BINS = 64

_LOOK_S = 1.0
_SETTLE_S = 2.0  # samples from before a change are still on their way
_LOOKS_TO_LOWER = 2
_LOOKS_TO_RAISE_AT_FIRST = 2
_LOOKS_TO_RAISE = 300  # whatever made it clip may come back


def better_gain_db(gain_db: float, samples: NDArray[np.uint8]) -> float:
    """The gain to try next, by these (n, 2) samples alone. It is `gain_db` if that is right."""
    comb = samples[:: max(1, len(samples) // _LOOK_SAMPLES)]
    counts = np.bincount(comb.ravel(), minlength=256)
    beyond = np.cumsum(counts[:128] + counts[:127:-1]) / comb.size  # from the rails inwards
    if beyond[0] > _CLIPPING:
        return _at_most(gain_db - _STEPS_DOWN_DB[bool(beyond[0] > _HEAVY_CLIPPING)])
    peak_lsb = _ZERO_LSB - np.searchsorted(beyond, _CLIPPING)
    step_db = min(20 * math.log10(_PEAK_LSB / peak_lsb), _STEPS_UP_DB[1])
    if step_db < _STEPS_UP_DB[0] or gain_db >= GAINS_DB[-1] or len(samples) < _LOOK_SAMPLES:
        return gain_db
    step_db = min(step_db, 20 * math.log10(_NOISE_LSB / _noise_lsb(samples[:_LOOK_SAMPLES])))
    return max(gain_db, _at_most(gain_db + step_db)) if step_db >= _STEPS_UP_DB[0] else gain_db


def _at_most(gain_db: float) -> float:
    return max((step for step in GAINS_DB if step <= gain_db), default=GAINS_DB[0])


def _noise_lsb(samples: NDArray[np.uint8]) -> float:
    """The rms that I and Q would have if the quietest quarter of the band filled all of it."""
    frames = (samples.astype(np.float32) - _ZERO_LSB).view(np.complex64).reshape(-1, _BINS)
    window = np.blackman(_BINS)
    power = (np.abs(np.fft.fft(frames * window)) ** 2).mean(axis=0) / (2 * window @ window)
    return math.sqrt(max(np.sort(power)[_BINS // 4], 1e-6))


class AutoGain:
    """Looks once a second. It is quick to lower the gain and, once settled, slow to raise it.

    A step up leaves headroom, so it never calls for a step down. Samples that do not answer the
    gain walk it to one end of its range, where it stays.
    """

    def __init__(self, sample_rate_hz: float, gain_db: float) -> None:
        self.gain_db = gain_db
        self._rate_hz = sample_rate_hz
        self._wait_s = 0.0
        self._looks_to_raise = _LOOKS_TO_RAISE_AT_FIRST
        self._higher_db: list[float] = []  # what each look in a row has asked for
        self._lower_db: list[float] = []

    def __call__(self, samples: NDArray[np.uint8]) -> float:
        self._wait_s -= len(samples) / self._rate_hz
        if self._wait_s > 0 or len(samples) < _LOOK_SAMPLES:
            return self.gain_db
        self._wait_s = _LOOK_S
        wanted_db = better_gain_db(self.gain_db, samples)
        self._higher_db = [*self._higher_db, wanted_db] if wanted_db > self.gain_db else []
        self._lower_db = [*self._lower_db, wanted_db] if wanted_db < self.gain_db else []
        if wanted_db <= self.gain_db:
            self._looks_to_raise = _LOOKS_TO_RAISE
        if len(self._lower_db) >= _LOOKS_TO_LOWER:
            self._change(max(self._lower_db))
        elif len(self._higher_db) >= self._looks_to_raise:
            self._looks_to_raise = _LOOKS_TO_RAISE_AT_FIRST  # until it has settled again
            self._change(min(self._higher_db))
        return self.gain_db

    def _change(self, gain_db: float) -> None:
        self.gain_db, self._wait_s = gain_db, _SETTLE_S
        self._higher_db, self._lower_db = [], []
