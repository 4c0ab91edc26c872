"""Lays a fingerprint over what was heard, and says where the two are the same audio.

Landmarks only show that something of a clip is on the air, and its music bed is enough for that.
So the cells' shapes are correlated, and the correlations averaged over 0.4 s in two ways:

    similarity = min(mean weighted by the power heard, mean weighted by the clip's power)

The first falls when a voice is added, and the second when one is missing. A soft voice over the
clip leaves it the same audio by that test. It shows as more unexplained power than is usual in
this airing, and makes the stretch unclean.
"""

import math
from dataclasses import dataclass
from typing import TypeAlias

import numba
import numpy as np
from numpy.typing import NDArray

from airsift_dsp.sounds.fingerprint import (
    BANDS,
    CELL_BINS,
    ROW_FRAMES,
    ROW_RATE_HZ,
    SHAPE_SCALE,
    Fingerprint,
)
from airsift_dsp.sounds.spectrogram import Frames

# A true match at 20 dB SNR is near 0.9, other talk on the same bed near 0.2, and talk as loud as
# the clip that it covers under 0.5.
_SAME = 0.6
_REACH_ROWS = 4
_QUIET = 0.1  # 10 dB down. Where both sides are, hiss against hiss proves nothing either way
_DIFFERENCE_COST = 1.5
_USUAL_QUANTILE = 0.35
_INTRUSION = 0.14  # catches most talk at 6 dB under the clip

Sums: TypeAlias = NDArray[np.float32]
"""For each row of a clip: the two weighted sums of correlations, their weights, the power heard."""
_BY_HEARD, _HEARD_WEIGHT, _BY_CLIP, _CLIP_WEIGHT, _POWER = range(5)


@dataclass(frozen=True, slots=True)
class Judgement:
    """In rows of the clip."""

    first: int
    stop: int
    """With `first`, the stretch in which agreement most outweighs difference."""
    evidence_s: float
    """By how much it does."""
    similarity: float
    """The mean over the rows that agree."""
    agrees: NDArray[np.bool_]
    suspect: NDArray[np.bool_]
    """The rows around which something else is heard, in place of the clip or over it."""

    def clean_runs(self) -> list[tuple[int, int]]:
        """Stretches with no row that had any part in a suspicion."""
        soiled = _around(self.suspect.astype(np.float32)) > 0
        edges = np.flatnonzero(np.diff(soiled, prepend=True, append=True)).tolist()
        return list(zip(edges[::2], edges[1::2], strict=True))


def audible_s(clip: Fingerprint) -> float:
    """How much of the clip can give evidence."""
    return np.count_nonzero(_around(clip.loudness) > _QUIET) / ROW_RATE_HZ


def overlap(clip: Fingerprint, frames: Frames, at: float) -> range:
    """The clip's rows that lie within `frames` when its start is at frame `at`."""
    first = max(0, math.ceil(-at / ROW_FRAMES))
    stop = min(len(clip.shapes), math.floor((len(frames) - 1 - at) / ROW_FRAMES) + 1)
    return range(first, max(first, stop))


def compare(clip: Fingerprint, rows: range, frames: Frames, at: float) -> Sums:
    """`at` is the frame of `frames` at which the clip starts, to half a frame."""
    part = slice(rows.start, rows.stop)
    half_frames = round(2 * at) + 2 * ROW_FRAMES * rows.start
    return _compare(clip.shapes[part], clip.powers[part], frames, half_frames)


def align(clip: Fingerprint, rows: range, frames: Frames, at: float, reach: float) -> float:
    """The start within `reach` frames of `at` that fits best. Of equals, the nearest."""
    shifts: list[float] = sorted(np.arange(-reach, reach + 0.25, 0.5).tolist(), key=abs)
    return max(
        (at + shift for shift in shifts),
        key=lambda start: _fit(compare(clip, rows, frames, start)),
    )


def judge(sums: Sums, loudness: NDArray[np.float32]) -> Judgement:
    """`loudness` is the clip's, for the same rows as `sums`."""
    return Judgement(*_judge(sums, loudness))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _compare(
    shapes: NDArray[np.int8], powers: NDArray[np.float32], frames: Frames, half_frames: int
) -> Sums:
    sums = np.zeros((len(shapes), 5), np.float32)
    for row in range(len(shapes)):
        place = min(max(0, half_frames + 2 * ROW_FRAMES * row), 2 * len(frames) - 2)
        before, after, shape = frames[place // 2], frames[(place + 1) // 2], shapes[row]
        for band in range(BANDS):
            total = power = product = np.float32(0)
            for n in range(CELL_BINS):
                f = np.uint64(band * CELL_BINS + n)
                heard = before[f] + after[f]
                total += heard
                power += heard * heard
                product += heard * np.float32(shape[f])
            spread = max(power - total * total / CELL_BINS, 1e-4 * power) + 1e-20
            correlation = product / (SHAPE_SCALE * np.sqrt(spread))
            by_heard, by_clip = _weight(power), _weight(powers[row, band])
            sums[row, _BY_HEARD] += by_heard * correlation
            sums[row, _HEARD_WEIGHT] += by_heard
            sums[row, _BY_CLIP] += by_clip * correlation
            sums[row, _CLIP_WEIGHT] += by_clip
            sums[row, _POWER] += power
    return sums


@numba.njit(cache=True, nogil=True, fastmath=True)
def _weight(power: np.float32) -> np.float32:
    """Power to the 3/4: loud cells stand above the hiss, but the loudest must not decide alone."""
    amplitude = np.sqrt(power)
    return np.float32(amplitude * np.sqrt(amplitude))


@numba.njit(cache=True, nogil=True)
def _fit(sums: Sums) -> float:
    return float(sums[:, _BY_CLIP].sum())


@numba.njit(cache=True, nogil=True)
def _around(values: NDArray[np.float32]) -> NDArray[np.float32]:
    means = np.empty(len(values), np.float32)
    for row in range(len(values)):
        first, stop = max(0, row - _REACH_ROWS), min(len(values), row + _REACH_ROWS + 1)
        total = 0.0
        for near in range(first, stop):
            total += values[near]
        means[row] = total / (stop - first)
    return means


@numba.njit(cache=True, nogil=True)
def _best_stretch(scores: NDArray[np.float64]) -> tuple[int, int, float]:
    """The longest stretch with the greatest sum, and that sum (Kadane's algorithm)."""
    first = stop = since = 0
    best = total = 0.0
    for row in range(len(scores)):
        total += scores[row]
        if total < 0:
            since, total = row + 1, 0.0
        elif total >= best:
            first, stop, best = since, row + 1, total
    return first, stop, best


@numba.njit(cache=True, nogil=True)
def _judge(
    sums: Sums, loudness: NDArray[np.float32]
) -> tuple[int, int, float, float, NDArray[np.bool_], NDArray[np.bool_]]:
    explained, weight = _around(sums[:, _BY_HEARD]), _around(sums[:, _HEARD_WEIGHT])
    similarity = np.minimum(
        explained / (weight + 1e-20),
        _around(sums[:, _BY_CLIP]) / (_around(sums[:, _CLIP_WEIGHT]) + 1e-20),
    )
    agrees, power = similarity > _SAME, _around(sums[:, _POWER])
    agreeing = max(1, agrees.sum())
    quiet = (power <= _QUIET * (power * agrees).sum() / agreeing) & (_around(loudness) < _QUIET)
    differs = ~agrees & ~quiet
    first, stop, best = _best_stretch(agrees - _DIFFERENCE_COST * differs)
    # The second term keeps hiss in a soft passage from counting as much as a word would.
    unexplained = (weight - explained) / (weight + (weight * agrees).sum() / agreeing / 2 + 1e-20)
    usual = np.sort(unexplained[agrees])[int(_USUAL_QUANTILE * agreeing)] if agrees.any() else 0.0
    suspect = differs | (~quiet & (unexplained > usual + _INTRUSION))
    mean = (similarity * agrees).sum() / agreeing
    return first, stop, best / ROW_RATE_HZ, mean, agrees, suspect
