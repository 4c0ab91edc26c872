"""The paper's LDA for one station, leaning on an earlier fusion while labels are few.

The earlier fusion counts as n0 chunks of each class:

    mu    = (n * mean + n0 * mu0) / (n + n0)
    Sigma = (scatter + 2 * n0 * Sigma0) / (n_s + n_g + 2 * n0)

fusion = adapt(default.fusion, speech, garbage)
"""

import math

import numpy as np

from airsift_dsp.speech import rates
from airsift_dsp.speech.fusion import LEVEL_EXPERTS, PAPER_EXPERTS, Fusion, Values, from_moments

MISS_COST = 3
"""Lost speech is gone for good; kept garbage only wastes a moment."""
_PRIOR_CHUNKS = 24  # two minutes


def adapt(prior: Fusion, speech: Values, garbage: Values) -> Fusion:
    """Its threshold leans toward keeping speech."""
    speech_mean, garbage_mean, covariance = _at_level_of(prior, np.concatenate([speech, garbage]))
    scatter, means = 2 * _PRIOR_CHUNKS * covariance, []
    for values, before in ((speech, speech_mean), (garbage, garbage_mean)):
        means.append((values.sum(axis=0) + _PRIOR_CHUNKS * before) / (len(values) + _PRIOR_CHUNKS))
        scatter = scatter + (values - means[-1]).T @ (values - means[-1])
    count = len(speech) + len(garbage) + 2 * _PRIOR_CHUNKS
    fusion = from_moments(means[0], means[1], scatter / count)

    # Discriminants differ in scale, so a threshold carries over as its place between the means.
    inherited = prior.threshold * _reach(fusion) / _reach(prior) if _reach(prior) > 0 else 0.0
    thresholds, acceptance, rejection = rates.curve(fusion.score(speech), fusion.score(garbage))
    cost = acceptance + MISS_COST * rejection
    # The cost has a flat, ragged bottom, whose middle is steadier than its lowest point.
    bottom = thresholds[cost <= 1.1 * cost.min()]
    fewer = min(len(speech), len(garbage))
    trust = fewer / (fewer + _PRIOR_CHUNKS)
    return fusion.with_threshold(trust * (bottom[0] + bottom[-1]) / 2 + (1 - trust) * inherited)


def paper_experts_of(fusion: Fusion) -> Fusion:
    """What the same training would have given with the paper's eight alone."""
    eight = slice(PAPER_EXPERTS)
    return from_moments(
        fusion.speech_mean[eight],
        fusion.garbage_mean[eight],
        fusion.covariance[eight, eight],
        ignore=_unused_levels(fusion),
    ).with_threshold(-math.log(MISS_COST))  # the discriminant is a log-likelihood ratio


def contradicts(fusion: Fusion, prior: Fusion) -> bool:
    """Does it rate the prior's typical garbage above its typical speech?"""
    return float(fusion.weights @ ((prior.speech_mean - prior.garbage_mean) * _used(prior))) < 0


def _at_level_of(prior: Fusion, values: Values) -> tuple[Values, Values, Values]:
    """The prior's moments. One that is blind to level says that level tells nothing here."""
    speech_mean, garbage_mean = prior.speech_mean.copy(), prior.garbage_mean.copy()
    covariance = prior.covariance.copy()
    for k in _unused_levels(prior):
        speech_mean[k] = garbage_mean[k] = values[:, k].mean()
        covariance[k, :] = covariance[:, k] = 0
        covariance[k, k] = np.mean(values[:, k] ** 2)
    return speech_mean, garbage_mean, covariance


def _unused_levels(fusion: Fusion) -> list[int]:
    return [k for k in LEVEL_EXPERTS if not fusion.weights[k]]


def _used(fusion: Fusion) -> Values:
    return np.asarray(fusion.weights != 0, np.float64)


def _reach(fusion: Fusion) -> float:
    return float(fusion.discriminant(fusion.speech_mean))
