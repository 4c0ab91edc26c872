"""From the bytes of a capture to the multiplex of every station in it.

One overlap-save FFT serves all stations. Each takes its own bins, weights them with the channel
filter, and returns to the time domain at a lower rate, where its frequency is

    multiplex[n] = arg(z[n] conj(z[n-1])) * rate / (2 pi FULL_SCALE_HZ)

`LANES` frames go through all of this side by side, and stay in the cache meanwhile. Both samples
of a difference come from one frame, so no oscillator has to be carried between frames.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.fm.broadcast import FULL_SCALE_HZ
from airsift_dsp.fm.fft import ROW, fft, rows, twiddles
from airsift_dsp.fm.simd import (
    LANES,
    aligned_zeros,
    copysign,
    kernel,
    load,
    magnitude,
    splat,
    store,
    transpose,
)

Samples: TypeAlias = NDArray[np.uint8 | np.int8 | np.int16 | np.int32 | np.float32]
"""(n, 2): I and Q as they lie in a file."""

# The zero and the full scale of each format.
_FORMATS: dict[np.dtype[Any], tuple[float, float]] = {
    np.dtype(np.uint8): (127.5, 127.5),
    np.dtype(np.int8): (0.0, 2.0**7),
    np.dtype(np.int16): (0.0, 2.0**15),
    np.dtype(np.int32): (0.0, 2.0**31),
    np.dtype(np.float32): (0.0, 1.0),
}

_MIN_RATE_HZ = 240e3
_BLOCK_S = 0.2  # long enough to hide Python's overhead

# The channel filter trades a station's own sidebands against those of its neighbour.
_CUTOFF_HZ = 105e3
_FILTER_S = 100e-6
_KAISER_BETA = 6.0

# atan(r) / r in powers of r squared, highest first: within 2e-6 rad for |r| <= 1.
_ARCTAN = (-0.01146581, 0.05195053, -0.11572944, 0.19323529, -0.33256832, 0.99997449)


@dataclass(frozen=True, slots=True)
class Block:
    """About 0.2 s of every station. The arrays are valid until the next block is asked for."""

    multiplex: NDArray[np.float32]
    """(stations, samples), in units of `FULL_SCALE_HZ`."""
    moments: NDArray[np.float32]
    """(stations, 3, frames): each frame's mean |z|^2, mean |z|^4 and mean multiplex."""
    dc: NDArray[np.float32]
    """(2, frames): each frame's mean I and Q in the whole capture."""


class _Design(NamedTuple):
    wide_turns: NDArray[np.complex64]
    narrow_turns: NDArray[np.complex64]
    bins: NDArray[np.int64]  # (stations, narrow size): rows of the wide batch
    weights: NDArray[np.complex64]  # likewise: the channel filter
    residuals: NDArray[np.float32]  # how far each carrier lies from its middle bin
    times: NDArray[np.int64]  # rows of the narrow batch that the overlap leaves whole
    gain: float  # from radians a sample to multiplex


class Demodulator:
    """Works in blocks of a fixed size, so that how the input is cut cannot matter."""

    def __init__(self, sample_rate_hz: Fraction, offsets_hz: Sequence[float]) -> None:
        self._decimation = 2 ** max(0, math.floor(math.log2(sample_rate_hz / _MIN_RATE_HZ)))
        self.rate_hz = sample_rate_hz / self._decimation
        """Of the multiplex, whose sample 0 is at the time of the input's sample 0."""
        size = 256 if self.rate_hz * _FILTER_S <= 32 else 512
        self._margin = size // 16  # what the filter spoils at each end of a frame
        self.frame_samples = size - 2 * self._margin
        self._design = self._plan(np.array(offsets_hz, float), size)
        self.dc_gains = np.abs(self._response(-np.array(offsets_hz, float)))
        """How much of the capture's DC each station's filter lets in."""
        frames = LANES * int(_BLOCK_S * self.rate_hz / self.frame_samples / LANES)
        self._block = Block(
            aligned_zeros(len(offsets_hz), frames * self.frame_samples),
            aligned_zeros(len(offsets_hz), 3, frames),
            aligned_zeros(2, frames),
        )
        self._scratch = (
            aligned_zeros(size * self._decimation, 2, LANES),
            aligned_zeros(size, 2, LANES),
            aligned_zeros(self.frame_samples, LANES),
        )
        self._lead = self._margin * self._decimation
        self._capacity = frames * self.frame_samples * self._decimation + 2 * self._lead
        self._start()

    def __call__(self, samples: Samples) -> Iterator[Block]:
        if samples.dtype not in _FORMATS or samples.shape[1:] != (2,):
            raise ValueError(f"samples are {samples.dtype} {samples.shape}: give (n, 2) I and Q")
        if not self._held.size:
            zero, _ = _FORMATS[samples.dtype]
            self._held = np.full((self._capacity, 2), zero, samples.dtype)
        if samples.dtype != self._held.dtype:
            raise ValueError(f"a stream of {self._held.dtype} cannot go on as {samples.dtype}")
        while len(samples):
            part, samples = np.split(samples, [self._capacity - self._filled])
            self._held[self._filled : self._filled + len(part)] = part
            self._filled += len(part)
            if self._filled == self._capacity:
                yield self._demodulate()

    def flush(self) -> Iterator[Block]:
        """Gives the rest, up to the end of the input, and starts afresh."""
        while self._filled > self._lead:
            self._held[self._filled :] = _FORMATS[self._held.dtype][0]
            yield self._demodulate()
        self._start()

    def _start(self) -> None:
        self._held: Samples = np.empty((0, 2), np.uint8)
        self._filled = self._lead
        self._first = True

    def _demodulate(self) -> Block:
        multiplex, moments, dc = self._block.multiplex, self._block.moments, self._block.dc
        left = -((self._lead - self._filled) // self._decimation)
        frames = min(dc.shape[1], -(-left // self.frame_samples))
        zero, full_scale = _FORMATS[self._held.dtype]
        _demodulate(
            self._held,
            zero,
            full_scale,
            frames,
            self._design,
            self._scratch,
            multiplex,
            moments,
            dc,
        )
        # Where the filter overhangs an end of the stream, the phase is noise and would click.
        if self._first:
            multiplex[:, : self._margin] = multiplex[:, self._margin, None]
        if self._filled < self._capacity:
            last = max(0, left - self._margin - 1)
            multiplex[:, last:left] = multiplex[:, last, None]
        self._first = False
        self._held[: 2 * self._lead] = self._held[-2 * self._lead :]
        self._filled -= self._capacity - 2 * self._lead
        return Block(multiplex[:, :left], moments[..., :frames], dc[:, :frames])

    def _plan(self, offsets_hz: NDArray[np.float64], size: int) -> _Design:
        wide_size, bin_hz = size * self._decimation, float(self.rate_hz / size)
        middles = np.rint(offsets_hz / bin_hz).astype(np.int64)
        bins = middles[:, None] + np.fft.fftfreq(size, 1 / size).astype(np.int64)
        weights = self._response(bins * bin_hz - offsets_hz[:, None]) / wide_size
        # Half a sample early, since a difference is half a sample late.
        weights = weights * np.exp(1j * np.pi * np.fft.fftfreq(size))
        return _Design(
            twiddles(wide_size),
            twiddles(size),
            rows(bins, wide_size),
            weights.astype(np.complex64),
            ((offsets_hz - middles * bin_hz) / FULL_SCALE_HZ).astype(np.float32),
            rows(-np.arange(self._margin - 1, size - self._margin), size),
            float(self.rate_hz) / (2 * np.pi * FULL_SCALE_HZ),
        )

    def _response(self, frequency_hz: NDArray[np.float64]) -> NDArray[np.float64]:
        """The channel filter: a Kaiser-windowed sinc that fits the overlap."""
        rate_hz = float(self.rate_hz)
        time_s = (np.arange(-self._margin, self._margin) + 0.5) / rate_hz
        taps = np.sinc(2 * _CUTOFF_HZ * time_s) * np.kaiser(len(time_s), _KAISER_BETA)
        gain = np.cos(2 * np.pi * frequency_hz[..., None] * time_s) @ taps / taps.sum()
        return np.where(np.abs(frequency_hz) < rate_hz / 2, gain, 0.0)


@kernel
def _demodulate(
    samples: Samples,
    zero: float,
    full_scale: float,
    frames: int,
    design: _Design,
    scratch: tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]],
    multiplex: NDArray[np.float32],
    moments: NDArray[np.float32],
    dc: NDArray[np.float32],
) -> None:
    wide, narrow, angles = scratch
    kept, pitch = len(angles), dc.shape[1]
    hop = 2 * kept * (len(wide) // len(narrow))
    for frame in range(0, frames, LANES):
        for n in range(0, 2 * len(wide), LANES):
            transpose(samples, frame * hop + n, hop, wide, n * LANES, LANES)
        fft(wide, design.wide_turns)
        for part in range(2):  # an offset in every sample is an offset in bin 0 alone
            centred = load(wide, part * LANES) - zero * len(wide)
            store(wide, part * LANES, centred)
            store(dc, part * pitch + frame, centred / (full_scale * len(wide)))
        for station in range(len(multiplex)):
            for n in range(len(narrow)):
                row, weight = design.bins[station, n], design.weights[station, n]
                re, im = (
                    load(wide, row) * (1 / full_scale),
                    load(wide, row + LANES) * (1 / full_scale),
                )
                store(narrow, n * ROW, re * weight.real - im * weight.imag)
                store(narrow, n * ROW + LANES, re * weight.imag + im * weight.real)
            fft(narrow, design.narrow_turns)
            sums = _discriminate(
                narrow, design.times, design.gain, design.residuals[station], angles
            )
            for n in range(3):
                store(moments, (3 * station + n) * pitch + frame, sums[n] * (1 / kept))
            start = (station * pitch + frame) * kept
            for n in range(0, kept, LANES):
                transpose(angles, n * LANES, LANES, multiplex, start + n, kept)


@kernel
def _discriminate(
    batch: NDArray[np.float32],
    times: NDArray[np.int64],
    gain: float,
    residual: float,
    out: NDArray[np.float32],
) -> Any:
    """Writes the multiplex, and returns the sums of |z|^2, of |z|^4 and of it."""
    second = fourth = frequency = splat(0.0)
    last_re, last_im = load(batch, times[0]), load(batch, times[0] + LANES)
    for n in range(len(out)):
        re, im = load(batch, times[n + 1]), load(batch, times[n + 1] + LANES)
        x = re * last_re + im * last_im + 1e-30  # silence has the angle 0
        y = im * last_re - re * last_im
        # Turned back by 45 degrees, the first quadrant has tangents from -1 to 1.
        tangent = (magnitude(x) - magnitude(y)) / (magnitude(x) + magnitude(y))
        square, series = tangent * tangent, splat(0.0)
        for coefficient in _ARCTAN:
            series = series * square + coefficient
        angle = copysign(np.pi / 2 - copysign(series * tangent + np.pi / 4, x), y)
        value = angle * gain - residual
        store(out, n * LANES, value)
        power = re * re + im * im
        second += power
        fourth += power * power
        frequency += value
        last_re, last_im = re, im
    return second, fourth, frequency
