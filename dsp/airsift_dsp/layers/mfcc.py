"""Mel-frequency cepstral coefficients, and their derivatives.

c = DCT-II(10 log10(mel |FFT(hann x)|^2)), with triangular filters on the HTK mel scale
"""

import math
from typing import TypeAlias

import numpy as np
import scipy.fft
import scipy.ndimage
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from airsift_dsp.mel import WINDOW, WINDOW_SAMPLES, triangles
from airsift_dsp.signals import Audio
from airsift_dsp.speech.frames import HOP_SAMPLES

Features: TypeAlias = NDArray[np.float32]
"""A row a hop."""

BANDS = 40
COEFFICIENTS = 12
POWER_FLOOR = 1e-10

_TRIANGLES = triangles(BANDS)


def mfcc(audio: Audio) -> Features:
    """`COEFFICIENTS` columns, from c0 on, for each window that lies wholly within `audio`."""
    windows = sliding_window_view(audio, WINDOW_SAMPLES)[::HOP_SAMPLES]
    spectra = scipy.fft.rfft(windows * WINDOW)
    power = (np.square(spectra.real) + np.square(spectra.imag)) @ _TRIANGLES.T
    decibels = 10 * np.log10(np.maximum(power, POWER_FLOOR))
    return np.asarray(scipy.fft.dct(decibels, norm="ortho")[:, :COEFFICIENTS], np.float32)


def derivative(values: Features, *, order: int, hops: int) -> Features:
    """Of the polynomial of that order which best fits each `hops` rows, an odd number."""
    times = np.arange(hops) - hops // 2
    taps = np.linalg.pinv(np.vander(times, order + 1))[0] * math.factorial(order)
    return np.asarray(scipy.ndimage.correlate1d(values, taps, axis=0, mode="nearest"))
