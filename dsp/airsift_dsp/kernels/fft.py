"""`LANES` FFTs at once, one in each lane of a vector, in place.

A batch is a (size, 2, LANES) array: point, real or imaginary part, lane. Every butterfly is then
whole vectors with nothing to shuffle. The result is left in bit-reversed order, since whoever
reads it picks rows by index anyway. The inverse is the same transform, read backwards in time.
"""

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.kernels.jit import kernel
from airsift_dsp.kernels.simd import LANES, load, store

ROW = 2 * LANES
"""Floats from one point to the next."""


def twiddles(size: int) -> NDArray[np.complex64]:
    return np.exp(-2j * np.pi * np.arange(size) / size).astype(np.complex64)


def rows(bins: NDArray[np.int64], size: int) -> NDArray[np.int64]:
    """Where `fft` leaves these bins, in floats from the batch's start. Bins may be negative."""
    bits = size.bit_length() - 1
    reversed_bins = np.zeros_like(bins)
    for bit in range(bits):
        reversed_bins |= (bins >> bit & 1) << (bits - 1 - bit)
    return reversed_bins * ROW


@kernel
def fft(batch: NDArray[np.float32], turns: NDArray[np.complex64]) -> None:
    """Decimation in frequency, radix 4, on `len(turns)` points: a power of two."""
    size = span = len(turns)
    while span >= 4:
        quarter, stride = span // 4, size // span
        for start in range(0, size, span):
            for k in range(quarter):
                a = (start + k) * ROW
                b = a + quarter * ROW
                c = b + quarter * ROW
                d = c + quarter * ROW
                ar, ai = load(batch, a), load(batch, a + LANES)
                br, bi = load(batch, b), load(batch, b + LANES)
                cr, ci = load(batch, c), load(batch, c + LANES)
                dr, di = load(batch, d), load(batch, d + LANES)
                ar, ai, cr, ci = ar + cr, ai + ci, ar - cr, ai - ci
                br, bi, dr, di = br + dr, bi + di, bi - di, dr - br
                store(batch, a, ar + br)
                store(batch, a + LANES, ai + bi)
                for row, re, im, turn in (
                    (b, ar - br, ai - bi, turns[2 * k * stride]),
                    (c, cr + dr, ci + di, turns[k * stride]),
                    (d, cr - dr, ci - di, turns[3 * k * stride]),
                ):
                    store(batch, row, re * turn.real - im * turn.imag)
                    store(batch, row + LANES, re * turn.imag + im * turn.real)
        span = quarter
    if span == 2:
        for pair in range(0, size * ROW, 2 * ROW):
            for a in (pair, pair + LANES):
                x, y = load(batch, a), load(batch, a + ROW)
                store(batch, a, x + y)
                store(batch, a + ROW, x - y)
