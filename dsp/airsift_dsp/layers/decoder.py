"""From the class scores of frames to layers, whichever scorer gave them.

decoder = Decoder(penalties)
decoder(scores)
layers = to_layers(decoder.flush(), duration_s)
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.layers.cleanup import Run, clean_up
from airsift_dsp.layers.stretches import LAYERS, LAYERS_OF, Layers, union
from airsift_dsp.layers.viterbi import Classes, Scores, Viterbi
from airsift_dsp.speech.frames import FRAME_RATE_HZ, FrameClass


@dataclass(frozen=True, slots=True)
class Penalties:
    """In the units of a frame's score."""

    switch: float
    """For any change of class."""
    background: float
    """More for each of music and noise that starts or stops. A bed outlasts a sentence."""

    def matrix(self) -> NDArray[np.float64]:
        def penalty(before: FrameClass, after: FrameClass) -> float:
            backgrounds = (LAYERS_OF[before] ^ LAYERS_OF[after]) & {"music", "noise"}
            return self.switch + self.background * len(backgrounds)

        rows = [[penalty(i, j) * (i != j) for j in FrameClass] for i in FrameClass]
        return np.array(rows, np.float64)


class Decoder:
    """Viterbi decoding, then the clean-up. Of frames long past it keeps only the runs."""

    def __init__(self, penalties: Penalties) -> None:
        self._viterbi = Viterbi(penalties.matrix())
        self._low_music = np.empty(0)  # of the frames that have no class yet
        self._runs: list[Run] = []

    def __call__(self, scores: Scores, low_music: Scores | None = None) -> None:
        """`scores` has a column a `FrameClass`. `low_music` is summed over each run."""
        added = np.zeros(len(scores)) if low_music is None else low_music
        self._low_music = np.concatenate([self._low_music, added])
        self._take(self._viterbi(scores))

    def flush(self) -> list[Run]:
        """The runs of the whole stream. Starts afresh."""
        self._take(self._viterbi.flush())
        runs, self._runs = self._runs, []
        return clean_up(runs)

    def _take(self, path: Classes) -> None:
        if not len(path):
            return
        low_music, self._low_music = np.split(self._low_music, [len(path)])
        changes = np.flatnonzero(path[1:] != path[:-1]) + 1
        for run, values in zip(np.split(path, changes), np.split(low_music, changes), strict=True):
            self._runs.append(Run(FrameClass(run[0]), len(run), float(values.sum())))


def to_layers(runs: Iterable[Run], duration_s: float) -> Layers:
    """Times are to the millisecond. The last frame may reach past `duration_s`, and is cut."""
    layers: Layers = {layer: [] for layer in LAYERS}
    frames, start_s = 0, 0.0
    for run in runs:
        frames += run.frames
        end_s = round(min(frames / FRAME_RATE_HZ, duration_s), 3)
        for layer in LAYERS_OF[run.label]:
            layers[layer].append((start_s, end_s))
        start_s = end_s
    return {layer: union(stretches) for layer, stretches in layers.items()}
