"""The demodulator's inner loop: `LANES` frames side by side, from bytes to multiplex."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.kernels.fft import ROW, fft
from airsift_dsp.kernels.jit import kernel
from airsift_dsp.kernels.simd import (
    LANES,
    copysign,
    load,
    magnitude,
    splat,
    store,
    transpose,
)

MOMENTS = 5

# atan(r) / r in powers of r squared, highest first: within 2e-6 rad for |r| <= 1.
_ARCTAN = (-0.01146581, 0.05195053, -0.11572944, 0.19323529, -0.33256832, 0.99997449)


class Design(NamedTuple):
    wide_turns: NDArray[np.complex64]
    narrow_turns: NDArray[np.complex64]
    weights: NDArray[np.complex64]  # the channel filter, by narrow bin
    bins: NDArray[np.int64]  # (stations, narrow size): rows of the wide batch
    residuals: NDArray[np.float32]  # how far each station lies above its middle bin
    times: NDArray[np.int64]  # rows of the narrow batch that the overlap leaves whole
    gain: float  # from radians a sample to multiplex


@kernel
def demodulate_frames(
    samples: NDArray[Any],
    zero: float,
    full_scale: float,
    frames: int,
    design: Design,
    scratch: tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32]],
    multiplex: NDArray[np.float32],
    moments: NDArray[np.float32],
    dc: NDArray[np.float32],
) -> None:
    """Fills the arrays of a `Block`. Wide is at the capture's rate, narrow at the channel's."""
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
                row, weight = design.bins[station, n], design.weights[n]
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
            for n in range(MOMENTS):
                store(moments, (MOMENTS * station + n) * pitch + frame, sums[n] * (1 / kept))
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
    """Writes the multiplex, and returns the sums that `Block.moments` describes."""
    second = fourth = frequency = lag_re = lag_im = splat(0.0)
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
        lag_re += x
        lag_im += y
        last_re, last_im = re, im
    return second, fourth, frequency, lag_re, lag_im
