"""Labelled chunks, as training and evaluation take them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.speech.fusion import Values


class Example(NamedTuple):
    experts: Sequence[float]
    speech: bool
    stretch: int


@dataclass(frozen=True, eq=False)
class Examples:
    """A row a chunk, in order of time within each stretch."""

    experts: Values
    speech: NDArray[np.bool_]
    stretch: NDArray[np.int64]
    """Numbers the file or labelled stretch. Its chunks are too alike to test each other."""

    @classmethod
    def of(cls, examples: Iterable[Example]) -> Self:
        rows = list(examples)
        return cls(
            np.array([row.experts for row in rows], np.float64),
            np.array([row.speech for row in rows], np.bool_),
            np.array([row.stretch for row in rows], np.int64),
        )

    def __getitem__(self, rows: NDArray[np.bool_]) -> "Examples":
        return Examples(self.experts[rows], self.speech[rows], self.stretch[rows])

    def by_class(self, experts: int) -> tuple[Values, Values]:
        """The values of the first so many experts, for speech and for garbage."""
        return self.experts[self.speech, :experts], self.experts[~self.speech, :experts]

    def folds(self, count: int) -> NDArray[np.int64]:
        """A fold for each chunk, so that each fold holds whole stretches of both classes.

        A stretch that is over half of its class is cut into consecutive parts instead.
        """
        folds = np.zeros(len(self.speech), np.int64)
        for in_class in (np.flatnonzero(self.speech), np.flatnonzero(~self.speech)):
            rows = in_class[np.argsort(self.stretch[in_class], kind="stable")]
            stretches = np.split(rows, np.flatnonzero(np.diff(self.stretch[rows])) + 1)
            parts = [
                part
                for stretch in stretches
                for part in np.array_split(stretch, count if 2 * len(stretch) > len(rows) else 1)
            ]
            sizes = [0] * count
            for part in sorted(parts, key=len, reverse=True):
                folds[part] = emptiest = sizes.index(min(sizes))
                sizes[emptiest] += len(part)
        return folds
