"""Discriminative training of mixtures that have been fitted one by one.

Fitted alone, each class's mixture spends itself on what all the classes share, above all the
voices. This goes on by maximum mutual information: Adam climbs the log posterior of the right
class, given a few seconds of it,

p(class | piece) = softmax(scale * mean over hops of log p(hop | class))
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import scipy.special
from numpy.typing import NDArray

from airsift_dsp.layers.gmm import Gmm, powers

Pieces: TypeAlias = NDArray[np.float32]
"""Features of one class, by piece, hop and column."""

_SCALE = 3.0
_RATE = 0.03
_PIECES_A_STEP = 128
_HOPS_A_PIECE = 24  # neighbours say much the same, so a few stand for all
_TONE_COLUMNS = slice(3, None, 3)  # c1 and up, to which a station's equaliser adds a constant
_TONE_SPREAD = 0.3


def sharpen(
    gmms: Sequence[Gmm],
    examples: Sequence[Pieces],
    priors: Sequence[float],
    rng: np.random.Generator,
    *,
    steps: int,
) -> list[Gmm]:
    """Takes a mixture, its examples and its prior for each class."""
    spread = np.concatenate([pieces[:, 0] for pieces in examples]).std(axis=0) + np.float32(1e-3)
    counts = np.ceil(np.divide(priors, sum(priors)) * _PIECES_A_STEP).astype(int)
    truth = np.repeat(np.eye(len(gmms), dtype=np.float32), counts, axis=0)
    columns, cuts = len(spread), np.cumsum([len(gmm.weights) for gmm in gmms])[:-1]

    # A row a mixture, in terms that any step leaves valid and that one step size suits.
    terms = np.concatenate(
        [np.column_stack([g.means / spread, np.log(g.variances), np.log(g.weights)]) for g in gmms]
    )

    def current() -> list[Gmm]:
        return [
            Gmm(np.exp(rows[:, -1]), rows[:, :columns] * spread, np.exp(rows[:, columns:-1]))
            for rows in np.split(terms, cuts)
        ]

    momentum, energy = np.zeros_like(terms), np.zeros_like(terms)
    for step in range(steps):
        batch = np.concatenate([_draw(*each, rng) for each in zip(examples, counts, strict=True)])
        tones = rng.standard_normal((len(batch), 1, columns), np.float32) * spread * _TONE_SPREAD
        batch[..., _TONE_COLUMNS] += tones[..., _TONE_COLUMNS]
        slope = _gradient(current(), batch, truth)
        slope[:, :columns] *= spread
        momentum += 0.1 * (slope - momentum)
        energy += 0.01 * (slope**2 - energy)
        size = np.sqrt(energy / (1 - 0.99 ** (step + 1))) + 1e-6
        terms += _RATE * (1 - step / steps) * momentum / size
    return current()


def _draw(pieces: Pieces, count: int, rng: np.random.Generator) -> Pieces:
    which = rng.integers(len(pieces), size=(count, 1))
    return pieces[which, rng.integers(pieces.shape[1], size=(count, _HOPS_A_PIECE))]


def _gradient(gmms: list[Gmm], batch: Pieces, truth: NDArray[np.float32]) -> NDArray[np.float32]:
    """But for a constant factor: by each mean, log variance and log weight, a row a mixture."""
    pieces, hops, columns = batch.shape
    raised = powers(batch.reshape(-1, columns))
    likelihoods, shares = zip(*(gmm.weigh(raised) for gmm in gmms), strict=True)
    logits = _SCALE * np.reshape(likelihoods, (len(gmms), pieces, hops)).mean(axis=2)
    surprises = np.repeat(truth.T - scipy.special.softmax(logits, axis=0), hops, axis=1)
    surprises[np.abs(surprises) < 1e-9] = 0  # or subnormal numbers slow the products down
    rows = []
    for gmm, share, surprise in zip(gmms, shares, surprises, strict=True):
        squares, sums, count = np.split(share @ (raised * surprise[:, None]), [columns, -1], axis=1)
        scatter = squares - 2 * gmm.means * sums + gmm.means**2 * count
        by_mean = (sums - gmm.means * count) / gmm.variances
        rows.append(np.column_stack([by_mean, (scatter / gmm.variances - count) / 2, count]))
    return np.concatenate(rows)
