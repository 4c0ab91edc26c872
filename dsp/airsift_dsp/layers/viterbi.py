"""The likeliest path through a stream of class scores, in bounded memory.

total[t, j] = score[t, j] + max_i (total[t-1, i] - penalty[i, j])

viterbi = Viterbi(penalties)
path = np.concatenate([viterbi(scores), viterbi.flush()])
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.kernels.jit import kernel

Scores: TypeAlias = NDArray[np.float32]
"""Log-likelihoods, a row a frame and a column a class."""
Classes: TypeAlias = NDArray[np.uint8]
"""A column number for each frame."""

_DEPTH_FRAMES = 8192  # twelve minutes


class Viterbi:
    """Gives each frame its class between `depth` and twice `depth` frames later.

    The path is that of decoding the whole stream at once, unless rivals stay apart for `depth`.
    """

    def __init__(self, penalties: NDArray[np.float64], *, depth: int = _DEPTH_FRAMES) -> None:
        """`penalties[i, j]` is the cost of going from class i to class j."""
        self._penalties, self._depth = penalties, depth
        self._totals = np.zeros(len(penalties))
        self._origins = np.empty((2 * depth, len(penalties)), np.uint8)
        self._held = 0

    def __call__(self, scores: Scores) -> Classes:
        if scores.shape[1:] != self._totals.shape or not np.isfinite(scores).all():
            raise ValueError(f"each frame needs {len(self._totals)} finite scores")
        decided = [np.empty(0, np.uint8)]
        while len(scores):
            origins = self._origins[self._held :][: len(scores)]
            taken = np.array(scores[: len(origins)], np.float64, order="C")
            _advance(self._totals, taken, self._penalties, origins)
            self._held += len(origins)
            scores = scores[len(origins) :]
            if self._held == len(self._origins):
                decided.append(self._best_path()[: self._depth])
                self._origins[: self._depth] = self._origins[self._depth :]
                self._held = self._depth
        return np.concatenate(decided)

    def flush(self) -> Classes:
        """Decides the rest, and starts afresh."""
        path = self._best_path()
        self._totals[:], self._held = 0, 0
        return path

    def _best_path(self) -> Classes:
        return _trace_back(self._origins[: self._held], int(self._totals.argmax()))


@kernel
def _advance(
    totals: NDArray[np.float64],
    scores: NDArray[np.float64],
    penalties: NDArray[np.float64],
    origins: NDArray[np.uint8],
) -> None:
    before = np.empty(len(totals))
    for frame in range(len(scores)):
        for j in range(len(totals)):
            before[j] = totals[j]
        for j in range(len(totals)):
            origin = j  # of equals, it stays
            for i in range(len(totals)):
                if before[i] - penalties[i, j] > before[origin] - penalties[origin, j]:
                    origin = i
            origins[frame, j] = origin
            totals[j] = before[origin] - penalties[origin, j] + scores[frame, j]


@kernel
def _trace_back(origins: NDArray[np.uint8], last: int) -> Classes:
    path = np.empty(len(origins), np.uint8)
    for frame in range(len(origins) - 1, -1, -1):
        path[frame] = last
        last = origins[frame, last]
    return path
