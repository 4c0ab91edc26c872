"""Error rates and operating points (Pigeon and Verlinde, section 4.2).

Each function takes the scores of speech chunks and of garbage chunks, at least one of each.
A score above the threshold is accepted as speech. Rates are shares, from 0 to 1.
"""

from dataclasses import dataclass

import numpy as np

from airsift_dsp.speech.fusion import Values


@dataclass(frozen=True, slots=True)
class OperatingPoint:
    threshold: float
    false_acceptance: float
    """The share of garbage that is taken for speech."""
    false_rejection: float
    """The share of speech that is missed."""

    @property
    def mean_error(self) -> float:
        return (self.false_acceptance + self.false_rejection) / 2


def at_threshold(speech: Values, garbage: Values, threshold: float = 0.0) -> OperatingPoint:
    return OperatingPoint(
        float(threshold), float(np.mean(garbage > threshold)), float(np.mean(speech <= threshold))
    )


def curve(speech: Values, garbage: Values) -> tuple[Values, Values, Values]:
    """Rising thresholds, one in each gap between scores, with the FA and the FR of each."""
    scores = np.unique(np.concatenate([speech, garbage]))
    thresholds = np.concatenate([scores[:1] - 1, (scores[:-1] + scores[1:]) / 2, scores[-1:] + 1])
    accepted = len(garbage) - np.searchsorted(np.sort(garbage), thresholds, "right")
    rejected = np.searchsorted(np.sort(speech), thresholds, "right")
    return thresholds, accepted / len(garbage), rejected / len(speech)


def at_equal_error(speech: Values, garbage: Values) -> OperatingPoint:
    """Where FA and FR are closest."""
    thresholds, acceptance, rejection = curve(speech, garbage)
    return at_threshold(speech, garbage, thresholds[np.abs(acceptance - rejection).argmin()])


def at_miss_rate(speech: Values, garbage: Values, miss_rate: float) -> OperatingPoint:
    """The least FA with an FR of `miss_rate` or less. Zero is the paper's "reject no speech"."""
    thresholds, acceptance, rejection = curve(speech, garbage)
    allowed = rejection <= miss_rate
    return at_threshold(speech, garbage, thresholds[allowed][acceptance[allowed].argmin()])


def equal_error_rate(speech: Values, garbage: Values) -> float:
    return at_equal_error(speech, garbage).mean_error
