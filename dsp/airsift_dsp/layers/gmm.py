"""A Gaussian mixture with diagonal covariances.

log p(x) = log sum_k w_k N(x; mean_k, diag(variance_k))
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.layers.mfcc import Features

# A term this far below the largest adds nothing in single precision, and one much further down
# is a subnormal number, on which exp and sum are slow.
_NEGLIGIBLE = -30.0


@dataclass(frozen=True, eq=False)
class Gmm:
    weights: NDArray[np.float32]
    """They need not add up to 1: their sum acts as the prior of the class."""
    means: NDArray[np.float32]
    """A row a mixture, as in `variances`."""
    variances: NDArray[np.float32]

    def __post_init__(self) -> None:
        if self.means.ndim != 2 or not (
            self.variances.shape == self.means.shape and self.weights.shape == self.means.shape[:1]
        ):
            raise ValueError("a mixture's weights, means and variances differ in number")
        with np.errstate(all="ignore"):
            if not np.isfinite(self._polynomials).all():
                raise ValueError("a mixture's weights and variances must be above zero")

    @cached_property
    def _polynomials(self) -> NDArray[np.float32]:
        """Each mixture's log density, as coefficients of x^2, x and 1."""
        precisions = 1 / self.variances
        spread = np.log(2 * np.pi * self.variances) + self.means**2 * precisions
        constants = np.log(self.weights) - spread.sum(axis=1) / 2
        return np.column_stack([-precisions / 2, self.means * precisions, constants])

    def log_likelihood(self, features: Features) -> NDArray[np.float32]:
        """One value a row. It needs memory for rows times mixtures."""
        return self.weigh(powers(features))[0]

    def weigh(self, powers: Features) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Each row's log-likelihood, and the share that each mixture has in it (a row each)."""
        terms = self._polynomials @ powers.T
        largest = terms.max(axis=0)
        terms -= largest
        np.exp(np.maximum(terms, _NEGLIGIBLE, out=terms), out=terms)
        total = terms.sum(axis=0)
        terms /= total
        return np.log(total) + largest, terms


def powers(features: Features) -> Features:
    """The columns x^2, x and 1."""
    return np.column_stack([features**2, features, np.ones(len(features), np.float32)])
