"""Linear discriminant analysis, as in Pigeon and Verlinde (section 4.1).

    D(z) = (z - (mu_s + mu_g) / 2)' inverse(Sigma) (mu_s - mu_g)

fusion = fit(speech, garbage)  # (n, k) expert values of each class
is_speech = fusion.score(experts) > 0
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Values: TypeAlias = NDArray[np.float64]

EXPERT_NAMES = (
    "energy",
    "energy variance",
    "gaps",
    "energy floor",
    "pitch strength",
    "bass",
    "attack density",
    "rhythm",
    "network",
)
PAPER_EXPERTS = 8
"""The paper's experts come first, in its order."""
LEVEL_EXPERTS = (0, 1)
"""These depend on the recording level."""


@dataclass(frozen=True, slots=True, eq=False)
class Fusion:
    weights: Values
    threshold: float
    speech_mean: Values
    garbage_mean: Values
    covariance: Values
    """Pooled within the classes (equation 7)."""

    def discriminant(self, experts: Values) -> Values:
        """Equation 8, over the last axis."""
        return (experts - (self.speech_mean + self.garbage_mean) / 2) @ self.weights

    def score(self, experts: Values) -> Values:
        """Above zero is speech."""
        return self.discriminant(experts) - self.threshold

    def with_threshold(self, threshold: float) -> Self:
        return replace(self, threshold=float(threshold))


def fit(speech: Values, garbage: Values, *, ignore: Sequence[int] = ()) -> Fusion:
    """Equations 3 to 7, on three chunks or more. The threshold is zero."""
    speech_mean, garbage_mean = speech.mean(axis=0), garbage.mean(axis=0)
    centred = np.concatenate([speech - speech_mean, garbage - garbage_mean])
    covariance = centred.T @ centred / (len(centred) - 2)
    return from_moments(speech_mean, garbage_mean, covariance, ignore=ignore)


def from_moments(
    speech_mean: Values, garbage_mean: Values, covariance: Values, *, ignore: Sequence[int] = ()
) -> Fusion:
    """The experts in `ignore`, and any that never vary, get no weight."""
    spread = np.sqrt(np.diag(covariance))
    used = spread > 1e-12 * np.abs(speech_mean)
    used[list(ignore)] = False
    # The experts' scales span ten orders of magnitude, so solve in units of their spread.
    correlation = covariance[np.ix_(used, used)] / np.outer(spread[used], spread[used])
    distance = (speech_mean - garbage_mean)[used] / spread[used]
    weights = np.zeros(len(spread))
    weights[used] = np.linalg.lstsq(correlation, distance, rcond=1e-10)[0] / spread[used]
    return Fusion(weights, 0.0, speech_mean, garbage_mean, covariance)
