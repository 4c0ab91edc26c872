"""Spectral peaks, and hashes of how they lie to each other (after Wang, ISMIR 2003).

Equalisers and compressors change a peak's height, and hardly ever its place.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.kernels.jit import kernel
from airsift_dsp.sounds.spectrogram import BINS, Frames

Peaks: TypeAlias = NDArray[np.int32]
"""A row a peak, in order of time: frame and bin."""
Landmarks: TypeAlias = NDArray[np.int32]
"""A row a landmark: the frame of its first peak, and its hash."""

PEAK_FRAMES = 7
"""A peak is the highest point this far to either side."""
_PEAK_BINS = 6
_DEPTH = 10 ** (-32 / 20)  # further under the loudest thing near it, a peak drowns in hiss
_SILENCE = 1e-5

ZONE_FRAMES = 40
"""How far ahead a peak looks for partners."""
_ZONE_BINS = 31
_STEPS = ZONE_FRAMES // 2  # time counts in pairs of frames, since a peak may slip by one
_PARTNERS = (2 * _ZONE_BINS + 1) * _STEPS
PAIR_HASHES = BINS * _PARTNERS
_MOST_PARTNERS = 8


@kernel
def find_peaks(frames: Frames) -> Peaks:
    count = len(frames)
    peaks = np.empty(((count // PEAK_FRAMES + 1) * (BINS // _PEAK_BINS + 1), 2), np.int32)
    highest = np.empty(BINS, np.float32)
    found = 0
    for t in range(count):
        for f in range(BINS):
            highest[f] = frames[t, f]
        for near in range(max(0, t - PEAK_FRAMES), min(count, t + PEAK_FRAMES + 1)):
            for f in range(BINS):
                highest[f] = max(highest[f], frames[near, f])
        floor = -1.0
        for f in range(1, BINS - 1):
            height = frames[t, f]
            if height < highest[f] or height <= highest[f - 1] or height < highest[f + 1]:
                continue
            if floor < 0:
                floor = max(_SILENCE, _DEPTH * highest.max())
            is_peak = height > floor and (t == 0 or height > frames[t - 1, f])
            for near in range(max(0, f - _PEAK_BINS), min(BINS, f + _PEAK_BINS + 1)):
                is_peak &= height >= highest[near]
            if is_peak and found < len(peaks):
                peaks[found, 0], peaks[found, 1] = t, f
                found += 1
    return peaks[:found].copy()


@kernel
def pairs(peaks: Peaks) -> Landmarks:
    """Hashes under `PAIR_HASHES`. Enough of them survive to find two seconds of sound."""
    landmarks = np.empty((len(peaks) * _MOST_PARTNERS, 2), np.int32)
    partners = np.empty(_MOST_PARTNERS, np.int64)
    found = 0
    for anchor in range(len(peaks)):
        for n in range(_find_partners(peaks, anchor, partners)):
            landmarks[found, 0] = peaks[anchor, 0]
            landmarks[found, 1] = peaks[anchor, 1] * _PARTNERS + partners[n]
            found += 1
    return landmarks[:found]


@kernel
def triplets(peaks: Peaks) -> Landmarks:
    """Fewer survive than of pairs, but each is rare enough to be looked up in days of audio."""
    landmarks = np.empty((len(peaks) * _MOST_PARTNERS, 2), np.int32)
    partners = np.empty(_MOST_PARTNERS, np.int64)
    found = 0
    for anchor in range(len(peaks)):
        for n in range(1, min(4, _find_partners(peaks, anchor, partners))):
            low, high = min(partners[n - 1], partners[n]), max(partners[n - 1], partners[n])
            landmarks[found, 0] = peaks[anchor, 0]
            landmarks[found, 1] = (peaks[anchor, 1] * _PARTNERS + low) * _PARTNERS + high
            found += 1
    return landmarks[:found]


@kernel
def _find_partners(peaks: Peaks, anchor: int, partners: NDArray[np.int64]) -> int:
    """Fills `partners` with where the next peaks lie from the anchor, and returns how many."""
    found = 0
    for other in range(anchor + 1, len(peaks)):
        later, higher = peaks[other, 0] - peaks[anchor, 0], peaks[other, 1] - peaks[anchor, 1]
        if later >= ZONE_FRAMES or found == len(partners):
            break
        if later >= 2 and abs(higher) <= _ZONE_BINS:
            partners[found] = (higher + _ZONE_BINS) * _STEPS + later // 2
            found += 1
    return found
