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
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.fm.broadcast import FULL_SCALE_HZ
from airsift_dsp.fm.frames import MOMENTS, Design, demodulate_frames
from airsift_dsp.kernels.fft import rows, twiddles
from airsift_dsp.kernels.simd import LANES, WIDEST, aligned_zeros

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

# The channel filter is flat over the 75 kHz of deviation and little more, to keep a neighbour at
# 200 kHz out. That leaves no room for a tuning error, so it can be steered after the carrier.
_CUTOFF_HZ = 92e3
_FILTER_S = 100e-6  # at least
_KAISER_BETA = 4.5


@dataclass(frozen=True, slots=True)
class Block:
    """About 0.2 s of every station. The arrays are valid until the next block is asked for."""

    multiplex: NDArray[np.float32]
    """(stations, samples), in units of `FULL_SCALE_HZ`."""
    moments: NDArray[np.float32]
    """(stations, 5, frames): each frame's means of |z|^2, of |z|^4, of the multiplex, and of the
    real and imaginary parts of z[n] conj(z[n-1])."""
    dc: NDArray[np.float32]
    """(2, frames): each frame's mean I and Q in the whole capture."""


class Demodulator:
    """Works in blocks of a fixed size, so that how the input is cut cannot matter."""

    dc_gains: NDArray[np.float64]
    """How much of the capture's DC each station's filter lets in."""
    steering_hz: NDArray[np.float64]
    """How far above its station each filter is centred."""
    _held: Samples
    _filled: int

    def __init__(self, sample_rate_hz: Fraction, offsets_hz: Sequence[float]) -> None:
        self._decimation = 2 ** max(0, math.floor(math.log2(sample_rate_hz / _MIN_RATE_HZ)))
        self.rate_hz = sample_rate_hz / self._decimation
        """Of the multiplex, whose sample 0 is at the time of the input's sample 0."""
        size = 256 if self.rate_hz * _FILTER_S <= 32 else 512
        self._margin = size // 16  # what the filter spoils at each end of a frame
        self.frame_samples = size - 2 * self._margin
        self._offsets_hz = np.array(offsets_hz, float)
        self._design = Design(
            twiddles(size * self._decimation),
            twiddles(size),
            _channel_filter(float(self.rate_hz), size, 2 * self._margin) / self._decimation,
            np.empty((len(offsets_hz), size), np.int64),
            np.empty(len(offsets_hz), np.float32),
            rows(-np.arange(self._margin - 1, size - self._margin), size),
            float(self.rate_hz) / (2 * np.pi * FULL_SCALE_HZ),
        )
        spectrum = np.abs(self._design.weights) ** 2
        self.noise_correlation = float(np.fft.fft(spectrum)[1].real / spectrum.sum())
        """Between neighbouring samples of white noise after the channel filter."""
        frames = WIDEST * int(_BLOCK_S * self.rate_hz / self.frame_samples / WIDEST)
        block_samples = frames * self.frame_samples
        self._block = Block(
            aligned_zeros(len(offsets_hz), block_samples),
            aligned_zeros(len(offsets_hz), MOMENTS, frames),
            aligned_zeros(2, frames),
        )
        self._scratch = (
            aligned_zeros(size * self._decimation, 2, LANES),
            aligned_zeros(size, 2, LANES),
            aligned_zeros(self.frame_samples, LANES),
        )
        self._lead = self._margin * self._decimation
        self._capacity = block_samples * self._decimation + 2 * self._lead
        self.steer(np.zeros_like(self._offsets_hz))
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
            room = self._capacity - self._filled
            part, samples = samples[:room], samples[room:]
            self._held[self._filled : self._filled + len(part)] = part
            self._filled += len(part)
            if self._filled == self._capacity:
                yield self.block()
                self._advance()

    def flush(self) -> Iterator[Block]:
        """Gives the rest, up to the end of the input, and starts afresh. The steering stays."""
        while self._filled > self._lead:
            self._held[self._filled :] = _FORMATS[self._held.dtype][0]
            yield self.block()
            self._advance()
        self._start()

    def steer(self, errors_hz: NDArray[np.float64]) -> None:
        """Centres each filter this far above its station."""
        design = self._design
        size, wide_size = len(design.narrow_turns), len(design.wide_turns)
        bin_hz = float(self.rate_hz / size)
        middles = np.rint((self._offsets_hz + errors_hz) / bin_hz).astype(np.int64)
        bins = middles[:, None] + np.fft.fftfreq(size, 1 / size).astype(np.int64)
        design.bins[:] = rows(bins, wide_size)
        self.steering_hz = middles * bin_hz - self._offsets_hz
        design.residuals[:] = -self.steering_hz / FULL_SCALE_HZ
        self.dc_gains = (design.bins == 0) @ np.abs(design.weights).astype(float) * wide_size

    def block(self) -> Block:
        """The block just given, as the filters are steered now."""
        multiplex, moments, dc = self._block.multiplex, self._block.moments, self._block.dc
        left = -((self._lead - self._filled) // self._decimation)
        frames = min(dc.shape[1], -(-left // self.frame_samples))
        zero, full_scale = _FORMATS[self._held.dtype]
        demodulate_frames(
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
        margin = self._margin
        if self._first:
            multiplex[:, :margin] = multiplex[:, margin : 2 * margin].mean(axis=1, keepdims=True)
        if self._filled < self._capacity:
            end = max(1, left - margin)
            multiplex[:, end:left] = multiplex[:, :end][:, -margin:].mean(axis=1, keepdims=True)
        return Block(multiplex[:, :left], moments[..., :frames], dc[:, :frames])

    def _start(self) -> None:
        self._held = np.empty((0, 2), np.uint8)
        self._filled = self._lead
        self._first = True

    def _advance(self) -> None:
        self._first = False
        self._held[: 2 * self._lead] = self._held[-2 * self._lead :]
        self._filled -= self._capacity - 2 * self._lead


def _channel_filter(rate_hz: float, size: int, length: int) -> NDArray[np.complex64]:
    """A windowed sinc. It is half a sample early, since the discriminator is half a sample late."""
    places = np.arange(-length // 2, length // 2)
    taps = np.zeros(size)
    window = np.kaiser(length, _KAISER_BETA)
    taps[places] = np.sinc(2 * _CUTOFF_HZ / rate_hz * (places + 0.5)) * window
    return np.fft.fft(taps / taps.sum() / size).astype(np.complex64)
