"""How often a model is wrong on labelled chunks."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from airsift.errors import InputError
from airsift.offline.labelled import Labelled
from airsift.offline.scoring import verdicts
from airsift_dsp.speech import rates
from airsift_dsp.speech.fusion import EXPERT_NAMES, Values

_WORST = 10


@dataclass(frozen=True)
class Errors:
    """Shares of garbage taken for speech, and of speech missed, at the model's threshold."""

    false_acceptance: float
    false_rejection: float
    equal_error_rate: float


@dataclass(frozen=True)
class Mistakes:
    name: str
    chunks: int
    accepted: int
    missed: int
    first_s: float


@dataclass(frozen=True)
class Evaluation:
    speech_chunks: int
    garbage_chunks: int
    by_chunk: Errors
    after_filter: Errors
    after_padding: Errors
    experts: dict[str, float]
    """The equal error rate of each alone."""
    worst: list[Mistakes]


def evaluate(labelled: Sequence[Labelled]) -> Evaluation:
    speech, garbage = scores_by_class(labelled)
    point = rates.at_threshold(speech, garbage)
    mistakes = filter(None, map(_mistakes, labelled))
    return Evaluation(
        len(speech),
        len(garbage),
        Errors(
            point.false_acceptance, point.false_rejection, rates.equal_error_rate(speech, garbage)
        ),
        _after_gate(labelled, padding=False),
        _after_gate(labelled, padding=True),
        _expert_errors(labelled),
        sorted(mistakes, key=lambda each: -(each.accepted + each.missed))[:_WORST],
    )


def scores_by_class(labelled: Sequence[Labelled]) -> tuple[Values, Values]:
    speech, garbage = _by_class(labelled, [[c.score for c in each.chunks] for each in labelled])
    if not (len(speech) and len(garbage)):
        raise InputError(
            f"the labels cover {len(speech)} chunks of speech and {len(garbage)} of garbage."
            " Label some of each, or say what the rest is with --unlabelled"
        )
    return speech, garbage


def _by_class(
    labelled: Sequence[Labelled], values: Sequence[Sequence[object]]
) -> tuple[Values, Values]:
    """`values` has a list for each recording, with an item for each chunk."""
    split: dict[bool | None, list[object]] = {True: [], False: [], None: []}
    for each, row in zip(labelled, values, strict=True):
        for speech, value in zip(each.speech, row, strict=True):
            split[speech].append(value)
    return np.array(split[True], np.float64), np.array(split[False], np.float64)


def _after_gate(labelled: Sequence[Labelled], *, padding: bool) -> Errors:
    def gated(threshold: float) -> rates.OperatingPoint:
        kept = [
            [
                verdict.kept
                for verdict in verdicts(each.chunks, padding=padding, threshold=threshold)
            ]
            for each in labelled
        ]
        return rates.at_threshold(*_by_class(labelled, kept), 0.5)

    # FA falls and FR rises with the threshold, so halving finds where they cross.
    thresholds = rates.curve(*scores_by_class(labelled))[0].tolist()
    crossing = bisect_left(
        thresholds, True, key=lambda t: (p := gated(t)).false_rejection >= p.false_acceptance
    )
    around = map(gated, thresholds[max(0, crossing - 1) : crossing + 1])
    equal = min(around, key=lambda p: abs(p.false_acceptance - p.false_rejection))
    point = gated(0.0)
    return Errors(point.false_acceptance, point.false_rejection, equal.mean_error)


def _expert_errors(labelled: Sequence[Labelled]) -> dict[str, float]:
    """Some experts rise for speech and some for garbage: each is read its better way round."""
    speech, garbage = _by_class(labelled, [[c.experts for c in each.chunks] for each in labelled])
    return {
        name: min(rates.equal_error_rate(sign * ours, sign * theirs) for sign in (1, -1))
        for name, ours, theirs in zip(EXPERT_NAMES, speech.T, garbage.T, strict=False)
    }


def _mistakes(labelled: Labelled) -> Mistakes | None:
    known = [(c, s) for c, s in zip(labelled.chunks, labelled.speech, strict=True) if s is not None]
    if not (wrong := [chunk for chunk, speech in known if chunk.speech != speech]):
        return None
    accepted = sum(chunk.speech for chunk in wrong)
    return Mistakes(labelled.name, len(known), accepted, len(wrong) - accepted, wrong[0].start_s)
