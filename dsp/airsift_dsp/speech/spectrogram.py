"""The network's input, in training and on air alike: power in 80 mel bands, every 15 ms."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.kernels.fft import fft, rows, twiddles
from airsift_dsp.kernels.jit import kernel
from airsift_dsp.kernels.simd import LANES, aligned_zeros, load, splat, store, transpose
from airsift_dsp.mel import WINDOW, WINDOW_SAMPLES, edges_hz, triangles
from airsift_dsp.signals import Audio
from airsift_dsp.speech.frames import HOP_SAMPLES, HOPS_PER_FRAME, SAMPLES_PER_FRAME

Mel: TypeAlias = NDArray[np.float32]
"""Power, a row a hop and a column a band."""

BANDS = 80
CENTRES_HZ = edges_hz(BANDS)[1:-1]
TRIANGLES = triangles(BANDS)
_SPANS = np.array([np.flatnonzero(row)[[0, -1]] + [0, 1] for row in TRIANGLES], np.int64)

# A real transform is a complex one of half the size, with the odd samples as imaginary parts.
_BINS = np.arange(_SPANS.max())
_ROWS = np.stack([rows(_BINS, WINDOW_SAMPLES // 2), rows(-_BINS, WINDOW_SAMPLES // 2)])
_TURNS, _FINE_TURNS = twiddles(WINDOW_SAMPLES // 2), twiddles(WINDOW_SAMPLES)


def mel_power(audio: Audio) -> Mel:
    """Whole frames of hops that cover `audio`. Each window is centred on its hop."""
    hops = -(-len(audio) // SAMPLES_PER_FRAME) * HOPS_PER_FRAME
    lead = (WINDOW_SAMPLES - HOP_SAMPLES) // 2
    mel = np.empty((-(-hops // LANES) * LANES, BANDS), np.float32)
    padding = (lead, len(mel) * HOP_SAMPLES - len(audio) + lead)
    padded = np.pad(np.asarray(audio, np.float32), padding, "reflect")
    batch, power = aligned_zeros(2, WINDOW_SAMPLES // 2, 2, LANES)
    _transform(padded, _TURNS, batch, power, mel)
    return mel[:hops]


@kernel
def _transform(
    audio: Audio, turns: NDArray[np.complex64], batch: Mel, power: Mel, mel: Mel
) -> None:
    """`LANES` hops at a time, one in each lane."""
    for hop in range(0, len(mel), LANES):
        for n in range(0, WINDOW_SAMPLES, LANES):
            transpose(audio, hop * HOP_SAMPLES + n, HOP_SAMPLES, batch, n * LANES, LANES)
        for n in range(WINDOW_SAMPLES):
            store(batch, n * LANES, load(batch, n * LANES) * WINDOW[n])
        fft(batch, turns)
        for k in range(len(_BINS)):
            up, down, turn = _ROWS[0, k], _ROWS[1, k], _FINE_TURNS[k]
            up_re, up_im = load(batch, up), load(batch, up + LANES)
            down_re, down_im = load(batch, down), load(batch, down + LANES)
            odd_re, odd_im = up_im + down_im, down_re - up_re
            re = up_re + down_re + odd_re * turn.real - odd_im * turn.imag
            im = up_im - down_im + odd_re * turn.imag + odd_im * turn.real
            store(power, k * LANES, (re * re + im * im) * 0.25)
        for band in range(BANDS):
            total = splat(0.0)
            for k in range(_SPANS[band, 0], _SPANS[band, 1]):
                total += load(power, k * LANES) * TRIANGLES[band, k]
            store(batch, 0, total)
            for lane in range(LANES):
                mel[hop + lane, band] = batch[0, 0, lane]
