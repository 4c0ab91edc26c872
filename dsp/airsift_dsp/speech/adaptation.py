"""The paper's LDA for one station, leaning on an earlier fusion while labels are few.

The earlier fusion counts as n0 chunks of each class:

    mu    = (n * mean + n0 * (mu0 + shift)) / (n + n0)
    Sigma = (scatter + 2 * n0 * Sigma0) / (n_s + n_g + 2 * n0)

fusion = adapt(default.fusion, speech, garbage)
"""

import math

import numpy as np

from airsift_dsp.speech.fusion import LEVEL_EXPERTS, PAPER_EXPERTS, Fusion, Values, from_moments

MISS_COST = 3
"""Lost speech is gone for good; kept garbage only wastes a moment."""
# These four were chosen on simulated stations, with whole speakers and artists held out.
_PRIOR_CHUNKS = 24
_PRIOR_CHUNKS_FOR_SHIFT = 6
_THRESHOLD_SPREAD = 0.15  # between stations, where the class means lie at -1 and 1
_CHUNK_EVIDENCE = 0.2  # errors come in runs, so a chunk is far less than one observation
_PLACES = np.linspace(-2, 2, 401)
_FARTHEST_PLACE = 0.75  # a threshold beyond it served some other aim


def adapt(prior: Fusion, speech: Values, garbage: Values) -> Fusion:
    """Its threshold leans toward keeping speech."""
    count = len(speech) + len(garbage)
    speech_mean, garbage_mean, covariance = _at_level_of(prior, np.concatenate([speech, garbage]))
    # A station's processing moves both classes alike, and few chunks are enough to show how far.
    offsets = (speech - speech_mean).sum(axis=0) + (garbage - garbage_mean).sum(axis=0)
    shift = offsets / (count + _PRIOR_CHUNKS_FOR_SHIFT)
    scatter, means = 2 * _PRIOR_CHUNKS * covariance, []
    for values, before in ((speech, speech_mean + shift), (garbage, garbage_mean + shift)):
        means.append((values.sum(axis=0) + _PRIOR_CHUNKS * before) / (len(values) + _PRIOR_CHUNKS))
        scatter = scatter + (values - means[-1]).T @ (values - means[-1])
    fusion = from_moments(means[0], means[1], scatter / (count + 2 * _PRIOR_CHUNKS))
    return fusion.with_threshold(_threshold(fusion, prior, speech, garbage))


def _threshold(fusion: Fusion, prior: Fusion, speech: Values, garbage: Values) -> float:
    """The mean of all thresholds, each weighted by its cost here and its distance from the prior's.

    The single cheapest one would hug the worst chunk that happened to be labelled.
    """
    # Discriminants differ in scale, so a threshold carries over as its place between the means.
    inherited = prior.threshold / _reach(prior) if _reach(prior) > 0 else 0.0
    inherited = min(max(inherited, -_FARTHEST_PLACE), _FARTHEST_PLACE)
    thresholds = _PLACES * _reach(fusion)
    missed, dropped = (
        np.searchsorted(np.sort(fusion.discriminant(values)), thresholds, "right") / len(values)
        for values in (speech, garbage)
    )
    evidence = _CHUNK_EVIDENCE * min(len(speech), len(garbage))
    doubt = evidence * (MISS_COST * missed + 1 - dropped)
    # Student's t with five degrees of freedom: its tails let clear labels overrule a bad prior.
    doubt += 3 * np.log1p(((_PLACES - inherited) / _THRESHOLD_SPREAD) ** 2 / 5)
    return float(np.average(thresholds, weights=np.exp(doubt.min() - doubt)))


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
