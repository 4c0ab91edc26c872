"""Filtering and a change of rate in one step, for several signals at once.

y[k] = sum over n of x[n] h(k * rate_in / rate_out - n)

The position of each output is kept as an exact fraction, so the clock never drifts, and `h` is
centred, so there is no delay. It is tabulated at a number of phases between two inputs and
interpolated linearly between those.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.kernels.jit import kernel
from airsift_dsp.kernels.simd import LANES, WIDEST, aligned_zeros, load, splat, total

# Interpolating a table this fine errs by less than -78 dB at 10 kHz.
_TABLE_RATE_HZ = 2e6


@dataclass(frozen=True, slots=True)
class Lowpass:
    """A Kaiser-windowed filter that is 6 dB down at the cutoff and about 75 dB down beyond."""

    cutoff_hz: float
    transition_hz: float
    shape: Callable[[NDArray[np.floating]], NDArray[np.inexact]] | None = None
    """The gain wanted in the passband, by frequency in Hz; flat if None."""

    @property
    def duration_s(self) -> float:
        return 4.7 / self.transition_hz

    def taps(self, rate_hz: float, reach: int = 0) -> NDArray[np.float64]:
        """The impulse response from sample -reach to sample reach; by default, as it needs."""
        reach = reach or math.ceil(self.duration_s * rate_hz / 2)
        places = np.arange(-reach, reach + 1)
        taps = np.sinc(2 * self.cutoff_hz / rate_hz * places) * np.kaiser(len(places), 7.3)
        taps /= taps.sum()
        if self.shape:  # after the window, which would blur it
            size = 1 << len(taps).bit_length() + 1
            frequency_hz = np.fft.rfftfreq(size, 1 / rate_hz)
            gain = self.shape(frequency_hz) * (frequency_hz < self.cutoff_hz + self.transition_hz)
            taps = np.fft.irfft(np.fft.rfft(taps, size) * gain)[: len(taps)]
        return np.asarray(taps)


class Resampler:
    """Takes and gives (signals, samples) arrays; each signal has its own filter.

    A signal is taken to hold its first value before it starts and its last after it ends.
    """

    _held: NDArray[np.float32]
    _position: int  # of the next output, in 1 / step.denominator of an input sample

    def __init__(
        self, rate_in_hz: Fraction, rate_out_hz: Fraction, filters: Sequence[Lowpass]
    ) -> None:
        self._step = rate_in_hz / rate_out_hz
        duration_s = max((each.duration_s for each in filters), default=1e-6)
        self._width = width = WIDEST * math.ceil(duration_s * rate_in_hz / WIDEST)
        phases = math.ceil(_TABLE_RATE_HZ / rate_in_hz)
        self._table = aligned_zeros(len(filters), phases + 1, width)
        places = np.arange(phases + 1)[:, None] + phases * np.arange(width)[::-1]
        designs = {f: f.taps(float(rate_in_hz * phases), phases * width // 2) for f in set(filters)}
        for table, each in zip(self._table, filters, strict=True):
            table[:] = designs[each][places] * phases
        self._start()

    def __call__(self, signals: NDArray[np.float32]) -> NDArray[np.float32]:
        if not self._held.size:
            self._held = signals[:, :1].repeat(self._width // 2 - 1, axis=1)
        held = np.concatenate([self._held, signals], axis=1)
        step, unit = self._step.numerator, self._step.denominator
        count = max(0, -((self._position - (held.shape[1] - self._width + 1) * unit) // step))
        out = np.empty((len(held), count), np.float32)
        _convolve(held, self._table, self._position, step, unit, out)
        used, self._position = divmod(self._position + count * step, unit)
        self._held = held[:, used:].copy()
        return out

    def flush(self) -> NDArray[np.float32]:
        """Gives the outputs that lie before the end of the input, and starts afresh."""
        out = self(self._held[:, -1:].repeat(self._width // 2, axis=1))
        self._start()
        return out

    def _start(self) -> None:
        self._held = np.empty((len(self._table), 0), np.float32)
        self._position = 0


@kernel
def _convolve(
    signals: NDArray[np.float32],
    table: NDArray[np.float32],
    position: int,
    step: int,
    unit: int,
    out: NDArray[np.float32],
) -> None:
    _, rows, width = table.shape
    whole, part = divmod(step, unit)
    phases_per_unit = (rows - 1) / unit
    for signal in range(len(signals)):
        at, fraction = signal * signals.shape[1], position
        for k in range(out.shape[1]):
            phase = fraction * phases_per_unit
            row = (signal * rows + int(phase)) * width
            before = after = splat(0.0)
            for tap in range(0, width, LANES):
                x = load(signals, at + tap)
                before += x * load(table, row + tap)
                after += x * load(table, row + width + tap)
            out[signal, k] = total(before + (after - before) * (phase - int(phase)))
            fraction += part
            carry = fraction >= unit
            at += whole + carry
            fraction -= unit * carry
