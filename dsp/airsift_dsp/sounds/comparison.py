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

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.kernels.jit import kernel, summing_kernel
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
_HELD_ROWS = 4  # 0.2 s
_CLEARLY = 0.02
_ALIGNING_ROWS = 48
_TINY = 1e-20
_USUAL_QUANTILE = 0.35
_INTRUSION = 0.14  # catches most talk at 6 dB under the clip

Sums: TypeAlias = NDArray[np.float32]
"""A column for each row of a clip: two weighted sums of correlations, their weights, the power."""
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
    similarities: NDArray[np.float32]
    agrees: NDArray[np.bool_]
    quiet: NDArray[np.bool_]
    unexplained: NDArray[np.float32]
    """The share of what is heard that is not the clip."""

    def distinctive_s(self, steadiness: NDArray[np.float32]) -> float:
        """How long the audio is more like the clip than the clip is like itself a moment before.

        Any two voices agree while they hold the same note, but not that closely.
        """
        closer = self.agrees & (self.similarities > steadiness + _CLEARLY)
        return np.count_nonzero(closer[self.first : self.stop]) / ROW_RATE_HZ

    def clean_runs(self) -> list[tuple[int, int]]:
        """Stretches near which nothing else is heard, in place of the clip or over it."""
        ranked = np.sort(self.unexplained[self.agrees])
        usual = ranked[int(_USUAL_QUANTILE * len(ranked))] if len(ranked) else 0
        suspect = ~self.quiet & (~self.agrees | (self.unexplained > usual + _INTRUSION))
        soiled = _around(suspect.astype(np.float32)) > 0
        edges = np.flatnonzero(np.diff(soiled, prepend=True, append=True)).tolist()
        return list(zip(edges[::2], edges[1::2], strict=True))


def audible(clip: Fingerprint, loudness: float = _QUIET) -> NDArray[np.bool_]:
    """The rows that are louder than that, and so can give evidence."""
    return _around(clip.loudness) > loudness


def steadiness(clip: Fingerprint) -> NDArray[np.float32]:
    """Each row's similarity to the clip a moment earlier."""
    shapes = clip.shapes.reshape(-1, BANDS, CELL_BINS)
    products = np.einsum("rbf,rbf->rb", shapes[_HELD_ROWS:], shapes[:-_HELD_ROWS], dtype=np.int32)
    correlations = np.pad(products / SHAPE_SCALE**2, ((_HELD_ROWS, 0), (0, 0)), mode="edge")
    weights = clip.powers**0.75  # as `_weight`
    weighted = (correlations * weights).sum(axis=1, dtype=np.float32)
    return _around(weighted) / (_around(weights.sum(axis=1)) + np.float32(_TINY))


def overlap(clip: Fingerprint, frames: Frames, at: float) -> range:
    """The clip's rows that lie within `frames` when its start is at frame `at`."""
    first = max(0, math.ceil(-at / ROW_FRAMES))
    stop = min(len(clip.shapes), math.floor((len(frames) - 1 - at) / ROW_FRAMES) + 1)
    return range(first, max(first, stop))


def compare(clip: Fingerprint, rows: range, frames: Frames, at: float) -> Sums:
    """`at` is the frame of `frames` at which the clip starts, to half a frame."""
    picked = np.arange(rows.start, rows.stop, rows.step)
    return _compare(clip.shapes, clip.powers, picked, frames, round(2 * at))


def align(clip: Fingerprint, rows: range, frames: Frames, at: float, reach: float) -> float:
    """The start within `reach` frames of `at` that fits best. Of equals, the nearest."""
    sample = rows[:: len(rows) // _ALIGNING_ROWS + 1]
    halves = sorted(range(-round(2 * reach), round(2 * reach) + 1), key=abs)
    return max(
        (at + half / 2 for half in halves),
        key=lambda start: compare(clip, sample, frames, start)[_BY_CLIP].sum(),
    )


def judge(sums: Sums, loudness: NDArray[np.float32]) -> Judgement:
    """`loudness` is the clip's, for the same rows as `sums`."""
    by_heard, heard_weight, by_clip, clip_weight, power = map(_around, sums)
    similarity = np.minimum(by_heard / (heard_weight + _TINY), by_clip / (clip_weight + _TINY))
    agrees = similarity > _SAME
    mean_if_agrees = agrees / np.float32(np.count_nonzero(agrees) or 1)
    quiet = (power <= _QUIET * (power @ mean_if_agrees)) & (_around(loudness) < _QUIET)
    first, stop, score = _best_stretch(agrees, quiet)
    # The second term keeps hiss in a soft passage from counting as much as a word would.
    scale = heard_weight + (heard_weight @ mean_if_agrees / 2 + _TINY)
    return Judgement(
        first,
        stop,
        score / ROW_RATE_HZ,
        float(similarity @ mean_if_agrees),
        similarity,
        agrees,
        quiet,
        (heard_weight - by_heard) / scale,
    )


@summing_kernel
def _compare(
    shapes: NDArray[np.int8],
    powers: NDArray[np.float32],
    rows: NDArray[np.int64],
    frames: Frames,
    half_frames: int,
) -> Sums:
    sums = np.zeros((5, len(rows)), np.float32)
    for n, row in enumerate(rows):
        place = min(max(0, half_frames + 2 * ROW_FRAMES * row), 2 * len(frames) - 2)
        before, after, shape = frames[place // 2], frames[(place + 1) // 2], shapes[row]
        for band in range(BANDS):
            total = power = product = np.float32(0)
            for step in range(CELL_BINS):
                f = np.uint64(band * CELL_BINS + step)  # unsigned, so that no index wraps round
                heard = before[f] + after[f]
                total += heard
                power += heard * heard
                product += heard * np.float32(shape[f])
            spread = max(power - total * total / CELL_BINS, 1e-4 * power) + _TINY
            correlation = product / (SHAPE_SCALE * np.sqrt(np.float32(spread)))
            by_heard, by_clip = _weight(power), _weight(powers[row, band])
            sums[_BY_HEARD, n] += by_heard * correlation
            sums[_HEARD_WEIGHT, n] += by_heard
            sums[_BY_CLIP, n] += by_clip * correlation
            sums[_CLIP_WEIGHT, n] += by_clip
            sums[_POWER, n] += power
    return sums


@summing_kernel
def _weight(power: np.float32) -> np.float32:
    """Power to the 3/4: loud cells stand above the hiss, but the loudest must not decide alone."""
    amplitude = np.sqrt(power)
    return np.float32(amplitude * np.sqrt(amplitude))


@kernel
def _around(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """The mean of each value and its neighbours."""
    means = np.empty(len(values), np.float32)
    for row in range(len(values)):
        first, stop = max(0, row - _REACH_ROWS), min(len(values), row + _REACH_ROWS + 1)
        total = np.float32(0)
        for near in range(first, stop):
            total += values[np.uint64(near)]
        means[row] = total / (stop - first)
    return means


@kernel
def _best_stretch(agrees: NDArray[np.bool_], quiet: NDArray[np.bool_]) -> tuple[int, int, float]:
    """The longest stretch with the greatest score, and that score (Kadane's algorithm)."""
    first = stop = since = 0
    best = score = 0.0
    for row in range(len(agrees)):
        score += 1.0 if agrees[row] else 0.0 if quiet[row] else -_DIFFERENCE_COST
        if score < 0:
            since, score = row + 1, 0.0
        elif score >= best:
            first, stop, best = since, row + 1, score
    return first, stop, best
