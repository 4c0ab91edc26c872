"""Magnitudes from 130 to 3,570 Hz: the part of a sound that survives weak FM and any codec.

spectrogram = Spectrogram()
frames = spectrogram(audio)
"""

from typing import TypeAlias

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from airsift_dsp.signals import AUDIO_RATE_HZ, Audio

WINDOW_SAMPLES = 1024  # 46 ms, which resolves the harmonics of a deep voice
HOP_SAMPLES = 256
FRAME_RATE_HZ = AUDIO_RATE_HZ / HOP_SAMPLES
BINS = 160
_FIRST_BIN = 6
_BATCH_FRAMES = 64  # stays in the processor's cache
# Scaled so that a sine's magnitude is its amplitude.
_WINDOW = (np.hanning(WINDOW_SAMPLES + 1)[:-1] * 4 / WINDOW_SAMPLES).astype(np.float32)

Frames: TypeAlias = NDArray[np.float32]
"""A row a frame and a column a bin. Frame n begins at sample n * HOP_SAMPLES."""


class Spectrogram:
    def __init__(self) -> None:
        self._rest: Audio = np.zeros(0, np.float32)

    def __call__(self, audio: Audio) -> Frames:
        audio = np.concatenate([self._rest, audio])
        count = max(0, (len(audio) - WINDOW_SAMPLES) // HOP_SAMPLES + 1)
        self._rest = audio[count * HOP_SAMPLES :].copy()
        frames = np.empty((count, BINS), np.float32)
        if count:
            windows = sliding_window_view(audio, WINDOW_SAMPLES)[::HOP_SAMPLES]
            for first in range(0, count, _BATCH_FRAMES):
                batch = slice(first, first + _BATCH_FRAMES)
                spectra = scipy.fft.rfft(windows[batch] * _WINDOW)
                np.abs(spectra[:, _FIRST_BIN : _FIRST_BIN + BINS], out=frames[batch])
        return frames
