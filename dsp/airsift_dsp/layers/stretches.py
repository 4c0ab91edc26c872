"""Layers as stretches of time, and which layers each class of frame stands for."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.speech.frames import FrameClass

Layer: TypeAlias = Literal["speech", "music", "noise", "telephone"]
Stretch: TypeAlias = tuple[float, float]
"""A start and an end, in seconds."""
Layers: TypeAlias = dict[Layer, list[Stretch]]
"""Every layer, each with its stretches in order and apart."""

LAYERS: tuple[Layer, ...] = get_args(Layer)
PAPER_LAYERS: tuple[Layer, ...] = ("speech", "music", "noise")
"""Telephone is a kind of speech, and no layer of the paper's."""

LAYERS_OF: dict[FrameClass, set[Layer]] = {
    FrameClass.CLEAN_SPEECH: {"speech"},
    FrameClass.NARROW_BAND_SPEECH: {"speech", "telephone"},
    FrameClass.SPEECH_MUSIC: {"speech", "music"},
    FrameClass.SPEECH_NOISE: {"speech", "noise"},
    FrameClass.MUSIC: {"music"},
    FrameClass.SILENCE: set(),
    FrameClass.SILENCE_MUSIC: {"music"},
    FrameClass.NOISE: {"noise"},
}
_LONGEST_PAUSE_S = 3.0  # between sentences


def union(stretches: Iterable[Stretch]) -> list[Stretch]:
    """In order, with those that touch or overlap joined, and empty ones dropped."""
    joined: list[Stretch] = []
    for start, end in sorted(stretches):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        elif start < end:
            joined.append((start, end))
    return joined


def covers(stretches: Iterable[Stretch], times_s: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Whether each time lies within a stretch."""
    edges_s = np.ravel(union(stretches))
    return np.asarray(np.searchsorted(edges_s, times_s, "right") % 2 == 1)


def classes_at(layers: Layers, times_s: NDArray[np.float64]) -> NDArray[np.int64]:
    """The `FrameClass` at each time. Under speech, music outranks noise, and both the telephone."""
    speech, music, noise, telephone = (covers(layers[layer], times_s) for layer in LAYERS)
    pauses = [
        (end, start)
        for (_, end), (start, _) in pairwise(layers["speech"])
        if start - end < _LONGEST_PAUSE_S
    ]
    rules = {
        FrameClass.SPEECH_MUSIC: speech & music,
        FrameClass.SPEECH_NOISE: speech & noise,
        FrameClass.NARROW_BAND_SPEECH: telephone,
        FrameClass.CLEAN_SPEECH: speech,
        FrameClass.SILENCE_MUSIC: music & covers(pauses, times_s),
        FrameClass.MUSIC: music,
        FrameClass.NOISE: noise,
    }
    return np.select(list(rules.values()), list(map(int, rules)), int(FrameClass.SILENCE))
