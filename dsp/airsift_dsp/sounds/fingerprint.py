"""What is kept of a clip: its peaks, to find it, and the shape of its spectrum, to make sure.

A cell is 46 ms by 345 Hz. Its shape is its 16 magnitudes, less their mean and of length one, so
that no gain changes it: neither an equaliser's nor a multiband compressor's.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.signals import AUDIO_RATE_HZ, Audio
from airsift_dsp.sounds.landmarks import Peaks, find_peaks
from airsift_dsp.sounds.spectrogram import BINS, HOP_SAMPLES, Spectrogram

VERSION = 1
"""Goes up whenever the same clip would give another fingerprint."""

ROW_FRAMES = 4  # frames that do not overlap say nearly all there is to say
ROW_SAMPLES = ROW_FRAMES * HOP_SAMPLES
ROW_RATE_HZ = AUDIO_RATE_HZ / ROW_SAMPLES
CELL_BINS = 16
BANDS = BINS // CELL_BINS
SHAPE_SCALE = 127


@dataclass(frozen=True, eq=False)
class Fingerprint:
    samples: int
    peaks: Peaks
    shapes: NDArray[np.int8]
    """A row every `ROW_FRAMES` frames and a column a bin, times `SHAPE_SCALE`."""
    powers: NDArray[np.float32]
    """Of each cell: a column a band."""

    @cached_property
    def loudness(self) -> NDArray[np.float32]:
        """Each row's power, over the clip's mean."""
        power: NDArray[np.float32] = self.powers.sum(axis=1)
        return power / np.float32(power.mean() or 1)


def fingerprint(clip: Audio) -> Fingerprint:
    frames = Spectrogram()(clip)
    cells = frames[::ROW_FRAMES].reshape(-1, BANDS, CELL_BINS)
    shapes = cells - cells.mean(axis=2, keepdims=True)
    shapes *= SHAPE_SCALE / (np.linalg.norm(shapes, axis=2, keepdims=True) + np.float32(1e-12))
    return Fingerprint(
        len(clip),
        find_peaks(frames),
        np.rint(shapes).astype(np.int8).reshape(-1, BINS),
        np.square(cells).sum(axis=2),
    )
