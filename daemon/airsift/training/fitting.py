"""Trains a station's model, and judges it against the old one on stretches that it has not seen."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from airsift.errors import InputError
from airsift.training.examples import Examples
from airsift_dsp.signals import CHUNK_S
from airsift_dsp.speech import rates
from airsift_dsp.speech.adaptation import MISS_COST, adapt, contradicts, paper_experts_of
from airsift_dsp.speech.fusion import Fusion
from airsift_dsp.speech.model import Model
from airsift_dsp.speech.rates import OperatingPoint

Aim: TypeAlias = Literal["keep-speech", "equal-error"] | float
"""Where the threshold goes. A number is the share of speech that may be missed."""

MIN_CHUNKS = 4
"""Of each class."""
_FOLDS = 5
_CHANCE_ERROR = 0.35  # an equal error rate this high can come from labels drawn by lot


@dataclass(frozen=True)
class Training:
    model: Model
    speech_chunks: int
    garbage_chunks: int
    old: OperatingPoint
    new: OperatingPoint
    """Cross-validated."""
    miss_cost: float
    """How many times a miss counts in the errors."""
    objection: str | None
    """Why the new model is not to be trusted, whatever its error."""

    @property
    def old_error(self) -> float:
        return self._error(self.old)

    @property
    def new_error(self) -> float:
        return self._error(self.new)

    @property
    def better(self) -> bool:
        return not self.objection and self.new_error < self.old_error

    def _error(self, point: OperatingPoint) -> float:
        weighted = point.false_acceptance + self.miss_cost * point.false_rejection
        return weighted / (1 + self.miss_cost)


def train(
    examples: Examples,
    old: Model,
    name: str,
    *,
    base: Model | None = None,
    aim: Aim = "keep-speech",
) -> Training:
    """The new model has the experts of `base`, and leans on it. By default that is `old`.

    Under a stated aim, the old model's threshold is moved to it too, so that like meets like.
    """
    base = base or old
    speech_chunks, garbage_chunks = int(examples.speech.sum()), int((~examples.speech).sum())
    if min(speech_chunks, garbage_chunks) < MIN_CHUNKS:
        raise InputError(
            f"the labels cover {speech_chunks} chunks of speech and {garbage_chunks} of garbage."
            f" Label at least {MIN_CHUNKS * CHUNK_S:.0f} s of each; some minutes are better"
        )

    def fit(part: Examples) -> Fusion:
        return aimed(adapt(base.fusion, *part.by_class(len(base.fusion.weights))), part, aim)

    fusion = fit(examples)
    new, new_equal_error = _cross_validate(examples, fit)
    before, _ = _cross_validate(examples, lambda part: aimed(old.fusion, part, aim))
    objection = None
    if contradicts(fusion, base.fusion):
        objection = (
            "it would take ordinary music for speech. Check that the classes are not swapped,"
            " and label ordinary stretches as well as mistakes"
        )
    elif new_equal_error > _CHANCE_ERROR:
        objection = "it tells the two classes apart little better than chance. Check the labels"
    miss_cost = MISS_COST if aim == "keep-speech" else 1
    model = Model(name, fusion, base.network)
    return Training(model, speech_chunks, garbage_chunks, before, new, miss_cost, objection)


def without_network(model: Model) -> Model:
    if not model.network:
        return model
    return Model(f"{model.name}-paper", paper_experts_of(model.fusion))


def aimed(fusion: Fusion, examples: Examples, aim: Aim) -> Fusion:
    """With its threshold at the aim, as the examples place it."""
    if aim == "keep-speech":
        return fusion
    speech, garbage = map(fusion.discriminant, examples.by_class(len(fusion.weights)))
    if aim == "equal-error":
        return fusion.with_threshold(rates.at_equal_error(speech, garbage).threshold)
    return fusion.with_threshold(rates.at_miss_rate(speech, garbage, aim).threshold)


def _cross_validate(
    examples: Examples, fit: Callable[[Examples], Fusion]
) -> tuple[OperatingPoint, float]:
    """The rates at the threshold, and the equal error rate."""
    folds, scores = examples.folds(_FOLDS), np.empty(len(examples.speech))
    for fold in np.unique(folds):
        held_out = folds == fold
        fusion = fit(examples[~held_out])
        scores[held_out] = fusion.score(examples.experts[held_out, : len(fusion.weights)])
    speech, garbage = scores[examples.speech], scores[~examples.speech]
    return rates.at_threshold(speech, garbage), rates.equal_error_rate(speech, garbage)
