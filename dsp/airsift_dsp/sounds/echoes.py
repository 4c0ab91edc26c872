"""Hints that audio has been heard before, in constant time and memory for each second.

A table remembers where each triplet of peaks last occurred. Where several triplets all last
occurred the same distance away, the audio probably repeats. Newer triplets overwrite older ones,
so that a repeat fades from memory over some days of audio.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.kernels.jit import kernel
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio
from airsift_dsp.sounds.landmarks import Landmarks, find_peaks, triplets
from airsift_dsp.sounds.spectrogram import FRAME_RATE_HZ, HOP_SAMPLES, Spectrogram

SHORTEST_REPEAT_S = 9.3  # a ten-second advert has some silence at its ends
_SLOTS_PER_S = 512  # five for each triplet
_MOST_SLOT_BITS = 24  # 64 MB
_FEWEST_HITS = 4
_SHORTEST_FRAMES = round(3 * FRAME_RATE_HZ)
_LONGEST_PAUSE_FRAMES = round(10 * FRAME_RATE_HZ)
_SECONDS_AN_ECHO = 5  # bounds the cost of checking them, in music that loops


@dataclass(frozen=True, slots=True)
class Echo:
    """The samples from `start` to `end` resemble those that lie `shift` further on."""

    start: int
    end: int
    shift: int


class Echoes:
    """Takes pieces of a long recording in any order. Pieces of a minute lose little at the cuts."""

    def __init__(self, samples: int) -> None:
        slots = _SLOTS_PER_S * (samples // AUDIO_RATE_HZ + 1)
        self._table = np.zeros(1 << min(_MOST_SLOT_BITS, slots.bit_length()), np.uint32)

    def __call__(self, audio: Audio, position: int) -> list[Echo]:
        """`position` is the piece's first sample. The likeliest echo comes first."""
        landmarks = triplets(find_peaks(Spectrogram()(audio)))
        hits = _exchange(landmarks, round(position / HOP_SAMPLES), self._table)
        hits = hits[np.abs(hits[:, 1]) > SHORTEST_REPEAT_S * FRAME_RATE_HZ]
        found = sorted(_clusters(hits[np.argsort(hits[:, 1])]), key=len, reverse=True)
        return [
            Echo(*(round(frame * HOP_SAMPLES) for frame in (c[0, 0], c[-1, 0], c[:, 1].mean())))
            for c in found[: len(audio) // (_SECONDS_AN_ECHO * AUDIO_RATE_HZ) + 2]
        ]


def _clusters(hits: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """Of hits in order of shift: those that agree on it and lie together, in order of time."""
    edges = np.flatnonzero(np.diff(hits[:, 1], prepend=-np.inf, append=np.inf) > 1)
    clusters = []
    for group in np.flatnonzero(np.diff(edges) >= _FEWEST_HITS):
        alike = hits[edges[group] : edges[group + 1]]
        alike = alike[np.argsort(alike[:, 0])]
        clusters += np.split(
            alike, np.flatnonzero(np.diff(alike[:, 0]) > _LONGEST_PAUSE_FRAMES) + 1
        )
    return [c for c in clusters if len(c) >= _FEWEST_HITS and c[-1, 0] - c[0, 0] > _SHORTEST_FRAMES]


@kernel
def _exchange(landmarks: Landmarks, first: int, table: NDArray[np.uint32]) -> NDArray[np.int64]:
    """Files each landmark. Returns the frame of each that was there before, and the shift to it."""
    hits = np.empty((len(landmarks), 2), np.int64)
    found = 0
    for n in range(len(landmarks)):
        frame = first + landmarks[n, 0]
        slot = (landmarks[n, 1] * 0x9E3779B1 >> 16) & (len(table) - 1)  # Knuth's multiplier
        if table[slot]:
            hits[found, 0], hits[found, 1] = frame, np.int64(table[slot]) - frame
            found += 1
        table[slot] = frame
    return hits[:found]
