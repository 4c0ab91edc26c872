"""Mel-frequency cepstral coefficients, and their derivatives.

c = DCT-II(10 log10(mel |FFT(hann x)|^2)), with triangular filters on the HTK mel scale

The bands stop at 7.6 kHz, so that a recording's sampling rate says nothing of its class.
"""

import math
from typing import TypeAlias

import numpy as np
import scipy.fft
import scipy.ndimage
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from airsift_dsp.signals import AUDIO_RATE_HZ, Audio
from airsift_dsp.speech.frames import SAMPLES_PER_FRAME

Features: TypeAlias = NDArray[np.float32]
"""A row a hop."""

HOPS_PER_FRAME = 6
HOP_SAMPLES = SAMPLES_PER_FRAME // HOPS_PER_FRAME
WINDOW_SAMPLES = 1024
BANDS = 40
LOWEST_HZ = 40
HIGHEST_HZ = 7600
COEFFICIENTS = 12
POWER_FLOOR = 1e-10

_WINDOW = np.hanning(WINDOW_SAMPLES + 1)[:-1].astype(np.float32)
_EDGES_HZ = np.geomspace(700 + LOWEST_HZ, 700 + HIGHEST_HZ, BANDS + 2) - 700  # even steps in mel
_BIN_HZ = np.fft.rfftfreq(WINDOW_SAMPLES, 1 / AUDIO_RATE_HZ)
_TRIANGLES = np.array(
    [np.interp(_BIN_HZ, _EDGES_HZ[band : band + 3], [0, 1, 0]) for band in range(BANDS)], np.float32
)


def mfcc(audio: Audio) -> Features:
    """`COEFFICIENTS` columns, from c0 on, for each window that lies wholly within `audio`."""
    windows = sliding_window_view(audio, WINDOW_SAMPLES)[::HOP_SAMPLES]
    spectra = scipy.fft.rfft(windows * _WINDOW)
    power = (np.square(spectra.real) + np.square(spectra.imag)) @ _TRIANGLES.T
    decibels = 10 * np.log10(np.maximum(power, POWER_FLOOR))
    return np.asarray(scipy.fft.dct(decibels, norm="ortho")[:, :COEFFICIENTS], np.float32)


def derivative(values: Features, *, order: int, hops: int) -> Features:
    """Of the polynomial of that order which best fits each `hops` rows, an odd number."""
    times = np.arange(hops) - hops // 2
    taps = np.linalg.pinv(np.vander(times, order + 1))[0] * math.factorial(order)
    return np.asarray(scipy.ndimage.correlate1d(values, taps, axis=0, mode="nearest"))
