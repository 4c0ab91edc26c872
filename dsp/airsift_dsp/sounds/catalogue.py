"""An index of many clips' landmarks, which says where each may be playing.

The clips lie end to end on one line, with room between them. A landmark heard at frame t, whose
hash occurs at place p on that line, is a vote for place p - t. Votes pile up where a clip plays.
"""

from collections.abc import Sequence

import numba
import numpy as np
from numpy.typing import NDArray

from airsift_dsp.sounds.fingerprint import ROW_FRAMES, Fingerprint
from airsift_dsp.sounds.landmarks import PAIR_HASHES, Landmarks, find_peaks, pairs
from airsift_dsp.sounds.spectrogram import Frames

SEARCH_FRAMES = 640
"""The most that one search covers: a chunk, and enough before it to hold most of a jingle."""
_FEWEST_VOTES = 6
_MOST_PLACES = 4096


class Catalogue:
    """Never changes, so that any number of matchers can share it."""

    def __init__(self, clips: Sequence[Fingerprint]) -> None:
        self.clips = tuple(clips)
        lengths = [ROW_FRAMES * len(clip.shapes) + SEARCH_FRAMES + 2 for clip in clips]
        self._edges = np.cumsum([0, *lengths])
        self._origins = self._edges[:-1] + SEARCH_FRAMES + 1
        # A counting sort, a clip at a time, needs no memory beyond the index itself.
        self._ends = np.zeros(PAIR_HASHES + 1, np.int32)
        for clip in clips:
            _count(pairs(clip.peaks), self._ends)
        np.cumsum(self._ends, out=self._ends)
        self._places = np.empty(self._ends[-1], np.int32)
        filled = self._ends.copy()
        for clip, origin in zip(clips, self._origins.tolist(), strict=True):
            _file(pairs(clip.peaks), origin, filled, self._places)

    def search(self, frames: Frames) -> list[tuple[Fingerprint, int]]:
        """Clips that may be in the last `SEARCH_FRAMES`, with their starts. Likeliest first."""
        skipped = max(0, len(frames) - SEARCH_FRAMES)
        heard = pairs(find_peaks(frames[skipped:]))
        places, votes = _vote(heard, self._ends, self._places, int(self._edges[-1]))
        places = places[np.argsort(-votes, kind="stable")]
        numbers = np.searchsorted(self._edges, places, side="right") - 1
        starts = self._origins[numbers] - places + skipped
        return [
            (self.clips[n], at) for n, at in zip(numbers.tolist(), starts.tolist(), strict=True)
        ]


@numba.njit(cache=True, nogil=True)
def _count(landmarks: Landmarks, ends: NDArray[np.int32]) -> None:
    for n in range(len(landmarks)):
        ends[landmarks[n, 1] + 1] += 1


@numba.njit(cache=True, nogil=True)
def _file(
    landmarks: Landmarks, origin: int, filled: NDArray[np.int32], places: NDArray[np.int32]
) -> None:
    for n in range(len(landmarks)):
        places[filled[landmarks[n, 1]]] = origin + landmarks[n, 0]
        filled[landmarks[n, 1]] += 1


@numba.njit(cache=True, nogil=True)
def _vote(
    heard: Landmarks, ends: NDArray[np.int32], places: NDArray[np.int32], length: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The places at which votes peak, and their votes, with those of the frame to either side."""
    tally = np.zeros(length + 1, np.uint8)
    piles = np.empty(_MOST_PLACES, np.int64)
    found = 0
    for n in range(len(heard)):
        for entry in range(ends[heard[n, 1]], ends[heard[n, 1] + 1]):
            place = places[entry] - heard[n, 0]
            tally[place] += tally[place] < 255
            if tally[place] == _FEWEST_VOTES // 2 + 1 and found < _MOST_PLACES:
                piles[found] = place
                found += 1
    votes = np.empty(found, np.int64)
    kept = 0
    for place in piles[:found]:
        before, here, after = int(tally[place - 1]), int(tally[place]), int(tally[place + 1])
        if before < here >= after and before + here + after >= _FEWEST_VOTES:
            piles[kept], votes[kept] = place, before + here + after
            kept += 1
    return piles[:kept], votes[:kept]
