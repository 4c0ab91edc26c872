"""The window and the mel bands that the network and the mixtures both hear through.

The 46 ms window resolves the harmonics of a voice below 1 kHz, whose steadiness tells song from
talk. The bands stop at 7.6 kHz, so that a recording's sampling rate says nothing of its class.
"""

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.signals import AUDIO_RATE_HZ

WINDOW_SAMPLES = 1024
WINDOW = np.hanning(WINDOW_SAMPLES + 1)[:-1].astype(np.float32)
BIN_HZ = np.fft.rfftfreq(WINDOW_SAMPLES, 1 / AUDIO_RATE_HZ)
LOWEST_HZ, HIGHEST_HZ = 40, 7600


def edges_hz(bands: int) -> NDArray[np.floating]:
    """Even steps on the HTK mel scale. Each band's centre is the edge of its two neighbours."""
    return np.geomspace(700 + LOWEST_HZ, 700 + HIGHEST_HZ, bands + 2) - 700


def triangles(bands: int) -> NDArray[np.float32]:
    """A row a band, and a column a bin."""
    edges = edges_hz(bands)
    rows = [np.interp(BIN_HZ, edges[band : band + 3], [0, 1, 0]) for band in range(bands)]
    return np.array(rows, np.float32)
