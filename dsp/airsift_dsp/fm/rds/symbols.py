"""From a multiplex to soft RDS symbols.

Each symbol is a pair of opposite pulses, on a suppressed carrier. About a second is taken at a
time, so that carrier and clock are estimated from both sides of every symbol, with no loop that
must first lock: the carrier from the squared signal, the clock from the line at the bit rate in its
power (Oerder and Meyr). Neither relies on the pilot, which mono stations lack.
"""

import functools
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.fm.decimator import Decimator
from airsift_dsp.fm.resampler import Lowpass, Resampler
from airsift_dsp.kernels.jit import kernel

SUBCARRIER_HZ = 57_000
BIT_RATE_HZ = Fraction(SUBCARRIER_HZ, 48)

_EDGE_HZ = 2 * float(BIT_RATE_HZ)
PULSE = Lowpass(_EDGE_HZ, 1000, lambda f: np.cos(np.pi / 2 * f / _EDGE_HZ))
"""The shape of half a symbol."""
_MATCHED = Lowpass(
    _EDGE_HZ, 1000, lambda f: 1j * np.cos(np.pi / 2 * f / _EDGE_HZ) * np.sin(np.pi * f / _EDGE_HZ)
)

_BAND_RATE_HZ = 12_000  # at least
_SAMPLES_A_BIT = 8
_EDGE_BITS = 3  # the matched filter spoils these at either end of a window

# Carrier and clock are followed in steps, each smoothed over so many.
_STEP_BITS = 8
_CARRIER_STEPS, _CLOCK_STEPS = 16, 64
_LEVEL_BITS = 128
_MAX_CARRIER_ERROR_HZ = 20  # the standard allows 6, and 200 ppm in the dongle adds 11


class Subcarrier:
    """Gathers the band around 57 kHz, and demodulates it a window at a time."""

    def __init__(self, rate_hz: Fraction, overlap_bits: int) -> None:
        factor = rate_hz // _BAND_RATE_HZ
        self._rate_hz = rate_hz / factor
        lowpass = Lowpass(float(self._rate_hz) / 2, float(self._rate_hz) - 2 * _EDGE_HZ)
        taps = lowpass.taps(float(rate_hz))
        taps = taps * _oscillator(SUBCARRIER_HZ / rate_hz, len(taps))
        self._select = Decimator(factor, taps, signals=1)
        self._match = Resampler(self._rate_hz, BIT_RATE_HZ * _SAMPLES_A_BIT, [_MATCHED] * 2)
        spoilt_bits = 2 * _EDGE_BITS + _STEP_BITS
        self._overlap = int((overlap_bits + spoilt_bits) * self._rate_hz / BIT_RATE_HZ)
        self._band: list[NDArray[np.float32]] = []
        self._dropped = 0

    def add(self, multiplex: NDArray[np.float32]) -> None:
        self._band.append(self._select(multiplex[None])[:, 0])

    def symbols(self) -> tuple[float, NDArray[np.float32]]:
        """Log-likelihood ratios of what has been added, with the end of the window before.

        Also when they start, in seconds since the last `clear`.
        """
        if not self._band:
            return 0.0, np.empty(0, np.float32)
        i, q = band = np.hstack(self._band)
        start_s = float(self._dropped / self._rate_hz)
        self._band = [band[:, -self._overlap :]]
        self._dropped += len(i) - self._band[0].shape[1]
        size = 1 << len(i).bit_length()
        cos, sin = _oscillator(SUBCARRIER_HZ / self._rate_hz, size)[:, : len(i)]
        baseband = self._match(np.array([i * cos + q * sin, q * cos - i * sin]))
        return start_s, _demodulate(np.hstack([baseband, self._match.flush()]))

    def clear(self) -> None:
        self._select.flush()
        self._band, self._dropped = [], 0


@functools.lru_cache(maxsize=16)
def _oscillator(cycles_a_sample: Fraction, samples: int) -> NDArray[np.float32]:
    phase = 2 * np.pi * float(cycles_a_sample % 1) * np.arange(samples)
    return np.array([np.cos(phase), np.sin(phase)], np.float32)


def _demodulate(baseband: NDArray[np.float32]) -> NDArray[np.float32]:
    step = _STEP_BITS * _SAMPLES_A_BIT
    steps = baseband.shape[1] // step
    if steps < _CARRIER_STEPS:
        return np.empty(0, np.float32)
    i, q = baseband[:, : steps * step].reshape(2, steps, step)
    # Squaring removes the data, and leaves a tone at twice the carrier's frequency.
    squared = np.vecdot(i, i) - np.vecdot(q, q) + 2j * np.vecdot(i, q)
    size = 1 << steps.bit_length() + 1
    reach = int(2 * _MAX_CARRIER_ERROR_HZ * _STEP_BITS / BIT_RATE_HZ * size)
    near = np.arange(-reach, reach + 1)
    turn = 2 * np.pi / size * near[np.abs(np.fft.fft(squared, size)[near]).argmax()]
    wander = _track(squared * np.exp(-1j * turn * np.arange(steps)), _CARRIER_STEPS)
    cos, sin = np.vecdot(_oscillator(Fraction(1, _SAMPLES_A_BIT), step)[:, None], i * i + q * q)
    clock = _track(cos + 1j * sin, _CLOCK_STEPS)
    symbols = np.empty((2, steps * _STEP_BITS - 2 * _EDGE_BITS))
    _sample(baseband, clock, wander, turn, symbols)
    return _likelihoods(*symbols)


def _likelihoods(symbols: NDArray[np.float64], across: NDArray[np.float64]) -> NDArray[np.float32]:
    power, size, noise = (_smooth(x, _LEVEL_BITS) for x in (symbols**2, np.abs(symbols), across**2))
    # The other axis holds noise alone, unless something else is sent there. The spread of the
    # symbols' sizes sets a limit for that case.
    noise = np.maximum(np.minimum(noise, 2 * (power - size**2)), 1e-20)
    return np.asarray(2 * np.sqrt(np.maximum(power - noise, 0)) * symbols / noise, np.float32)


def _track(phasors: NDArray[np.complexfloating], span: int) -> NDArray[np.float64]:
    """The smoothed phase, unwrapped."""
    smooth = _smooth(phasors.real.astype(float), span) + 1j * _smooth(
        phasors.imag.astype(float), span
    )
    smooth[1:] *= smooth[:-1].conj()
    return np.cumsum(np.angle(smooth))


@kernel
def _sample(
    baseband: NDArray[np.float32],
    clock: NDArray[np.float64],
    wander: NDArray[np.float64],
    turn: float,
    out: NDArray[np.float64],
) -> None:
    """Each symbol at its instant, along the carrier and across it."""
    for n in range(out.shape[1]):
        step = (n + _EDGE_BITS) // _STEP_BITS
        bit = n + _EDGE_BITS + clock[step] / (2 * np.pi)
        place = min(max(bit * _SAMPLES_A_BIT, 0), baseband.shape[1] - 2)
        at, part = int(place), place - int(place)
        i = baseband[0, at] * (1 - part) + baseband[0, at + 1] * part
        q = baseband[1, at] * (1 - part) + baseband[1, at + 1] * part
        phase = np.float32((turn * (bit / _STEP_BITS - 0.5) + wander[step]) / 2)
        cos, sin = np.cos(phase), np.sin(phase)
        out[0, n], out[1, n] = i * cos + q * sin, q * cos - i * sin


def _smooth(values: NDArray[np.float64], span: int) -> NDArray[np.float64]:
    """The mean of the `span` values nearest to each."""
    span = min(span, len(values))
    sums = np.cumsum(values)
    means = np.empty_like(values)
    first, last = span // 2, span // 2 + len(values) - span
    means[: first + 1] = sums[span - 1]
    means[first + 1 : last + 1] = sums[span:] - sums[: len(values) - span]
    means[last + 1 :] = means[last]
    return means / span
