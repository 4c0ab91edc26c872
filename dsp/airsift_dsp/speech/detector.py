"""The online detector: audio in, one score a chunk out.

detector = Detector(model)
scored = detector(audio) + detector.flush()
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.signals import CHUNK_SAMPLES, Audio
from airsift_dsp.speech.experts import Parameters, experts, measure
from airsift_dsp.speech.fusion import Values
from airsift_dsp.speech.model import Model
from airsift_dsp.speech.network import Network

# Audio that spans less than one step of 16 bits is silence, whatever weights a model has learnt.
_SILENT_SPAN = 2.0**-15
_SILENT_SCORE = -10.0


@dataclass(frozen=True, slots=True, eq=False)
class Scored:
    audio: Audio
    experts: Values
    """Eight values, or nine with a network, in the order of `fusion.EXPERT_NAMES`."""
    score: float
    """The LDA value less the threshold: above zero is speech."""
    frames: NDArray[np.float32] | None
    """Log-probabilities, a row a frame and a column a `FrameClass`. None without a network."""


class Detector:
    """Scores a stream that comes in pieces of any size. A score is one chunk late."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._network = None if model.network is None else Network(model.network)
        self._filling = np.empty(CHUNK_SAMPLES, np.float32)
        self._filled = 0
        self._before: Parameters | None = None
        self._waiting: tuple[Audio, Parameters] | None = None

    def __call__(self, audio: Audio) -> list[Scored]:
        scored = []
        while len(audio):
            taken = min(len(audio), CHUNK_SAMPLES - self._filled)
            self._filling[self._filled : self._filled + taken] = audio[:taken]
            self._filled += taken
            audio = audio[taken:]
            if self._filled == CHUNK_SAMPLES:
                scored += self._advance(self._take())
        return scored

    def flush(self) -> list[Scored]:
        """Scores the rest, a last partial chunk on what there is, and starts afresh."""
        scored = self._advance(self._take()) if self._filled else []
        return scored + self._advance(None)

    def _take(self) -> Audio:
        chunk = self._filling[: self._filled]
        self._filling, self._filled = np.empty(CHUNK_SAMPLES, np.float32), 0
        return chunk

    def _advance(self, chunk: Audio | None) -> list[Scored]:
        """Hears one more chunk, or the end, and scores the chunk that waited for it."""
        before, waiting = self._before, self._waiting
        self._waiting = None if chunk is None else (chunk, measure(chunk))
        after = self._waiting[1] if self._waiting else None
        self._before = waiting[1] if waiting and after else None
        opinion = None
        if self._network:
            opinion = self._network.flush() if chunk is None else self._network(chunk)
        if waiting is None:
            return []
        audio, parameters = waiting
        values = experts(parameters, before, after)
        if opinion:
            values = np.append(values, opinion.expert)
        score = float(self.model.fusion.score(values))
        if np.ptp(audio) < _SILENT_SPAN:
            score = min(score, _SILENT_SCORE)
        return [Scored(audio, values, score, opinion.classes if opinion else None)]
