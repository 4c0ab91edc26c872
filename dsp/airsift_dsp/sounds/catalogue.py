"""An index of many clips' landmarks, which says where each may be playing.

The clips lie end to end on one line, with room between them. A landmark heard at frame t, whose
hash occurs at place p on that line, is a vote for place p - t. Votes pile up where a clip plays.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.kernels.jit import kernel
from airsift_dsp.sounds.fingerprint import ROW_FRAMES, Fingerprint
from airsift_dsp.sounds.landmarks import PAIR_HASHES, Landmarks, find_peaks, pairs
from airsift_dsp.sounds.spectrogram import HOP_SAMPLES, Frames

SEARCH_FRAMES = 640
"""The most that one search covers: a chunk, and enough before it to hold most of a jingle."""
_FEWEST_VOTES = 6
_SURVIVING_SHARE = 0.01  # of a clip's landmarks. At 20 dB SNR, 4 to 40 % do
_MOST_PLACES = 512


class Catalogue:
    """Never changes, so that any number of matchers can share it."""

    def __init__(self, clips: Sequence[Fingerprint]) -> None:
        self.clips = tuple(clips)
        lengths = [ROW_FRAMES * len(clip.shapes) + SEARCH_FRAMES + 2 for clip in clips]
        self._edges = np.cumsum([0, *lengths])
        self._origins = self._edges[:-1] + SEARCH_FRAMES + 1
        # A counting sort, a clip at a time, needs no memory beyond the index itself.
        self._ends = np.zeros(PAIR_HASHES + 1, np.int32)
        self._needed_votes = np.empty(len(clips))
        for number, clip in enumerate(clips):
            _count(landmarks := pairs(clip.peaks), self._ends)
            in_view = len(landmarks) * min(1, SEARCH_FRAMES * HOP_SAMPLES / clip.samples)
            self._needed_votes[number] = max(_FEWEST_VOTES, _SURVIVING_SHARE * in_view)
        np.cumsum(self._ends, out=self._ends)
        self._places = np.empty(self._ends[-1], np.int32)
        filled = self._ends.copy()
        for clip, origin in zip(clips, self._origins.tolist(), strict=True):
            _file(pairs(clip.peaks), origin, filled, self._places)

    def search(self, frames: Frames) -> list[tuple[Fingerprint, int]]:
        """Clips that may be in the last `SEARCH_FRAMES`, with their starts. Likeliest first."""
        skipped = max(0, len(frames) - SEARCH_FRAMES)
        heard = pairs(find_peaks(frames[skipped:]))
        tally = np.zeros(self._edges[-1] + 1, np.uint8)
        _vote(heard, self._ends, self._places, tally)
        places, votes = _piles(tally)
        numbers = np.searchsorted(self._edges, places, side="right") - 1
        starts = self._origins[numbers] - places + skipped
        likely = np.flatnonzero(votes >= self._needed_votes[numbers])
        ranked = likely[np.argsort(-votes[likely], kind="stable")[:_MOST_PLACES]]
        return [(self.clips[numbers[n]], int(starts[n])) for n in ranked]


def _piles(tally: NDArray[np.uint8]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where votes peak, and how many there are with those of the frame to either side."""
    places = np.flatnonzero(tally > _FEWEST_VOTES // 2)
    before, here, after = (tally[places + step].astype(np.int64) for step in (-1, 0, 1))
    is_peak = (before < here) & (here >= after)
    return places[is_peak], (before + here + after)[is_peak]


@kernel
def _count(landmarks: Landmarks, ends: NDArray[np.int32]) -> None:
    for n in range(len(landmarks)):
        ends[landmarks[n, 1] + 1] += 1


@kernel
def _file(
    landmarks: Landmarks, origin: int, filled: NDArray[np.int32], places: NDArray[np.int32]
) -> None:
    for n in range(len(landmarks)):
        places[filled[landmarks[n, 1]]] = origin + landmarks[n, 0]
        filled[landmarks[n, 1]] += 1


@kernel
def _vote(
    heard: Landmarks, ends: NDArray[np.int32], places: NDArray[np.int32], tally: NDArray[np.uint8]
) -> None:
    for n in range(len(heard)):
        frame = heard[n, 0]
        for place in places[ends[heard[n, 1]] : ends[heard[n, 1] + 1]]:
            voted = np.uint64(place - frame)
            tally[voted] += tally[voted] < 255
