"""The detector, made safe to leave alone: when it fails, chunks come out unscored."""

import logging
import math
from collections.abc import Callable
from pathlib import Path

from airsift.archive.timeline import Scorer
from airsift.errors import InputError
from airsift.models.store import load_model
from airsift_dsp.signals import Audio
from airsift_dsp.speech.detector import Detector, Scored
from airsift_dsp.speech.model import Model

log = logging.getLogger(__name__)

Result = tuple[Scorer, Scored | None]


def try_model(path: Path | None) -> Model | InputError:
    try:
        return load_model(path)
    except InputError as error:
        return error


class Scoring:
    """Takes a stream chunk by chunk, and gives one result for each, in order."""

    def __init__(self, model: Model | InputError) -> None:
        self.model = model
        """May be set at any time, from any thread. It takes over at the next chunk."""
        self.problem = str(model) if isinstance(model, InputError) else None
        self._detector: Detector | None = None
        self._owed = 0

    def __call__(self, chunk: Audio) -> list[Result]:
        model = self.model
        results = self.flush() if self._detector and self._detector.model is not model else []
        self._owed += 1
        if isinstance(model, InputError):
            return results + self._give_up(str(model))
        return results + self._guard(model, lambda detector: detector(chunk))

    def flush(self) -> list[Result]:
        results = self._guard(self._detector.model, Detector.flush) if self._detector else []
        self._detector = None
        return results

    def _guard(self, model: Model, step: Callable[[Detector], list[Scored]]) -> list[Result]:
        try:
            self._detector = self._detector or Detector(model)
            scored = step(self._detector)
            if not all(math.isfinite(each.score) for each in scored):
                raise FloatingPointError("a score is not a number")
        except Exception as error:
            if not self.problem:
                log.exception("The detector failed")
            return self._give_up(f"the detector failed: {error}")
        self._owed -= len(scored)
        self.problem = None if scored else self.problem
        return [(Scorer(model.id, model.network_id), each) for each in scored]

    def _give_up(self, problem: str) -> list[Result]:
        owed, self._owed, self._detector, self.problem = self._owed, 0, None, problem
        return [(Scorer(None, None), None)] * owed
