"""What the mixtures learn from: a fair sample of each class, of bounded size."""

from collections.abc import Iterable

import numpy as np

from airsift_dsp.layers.features import SECOND_PASS_COLUMNS, features_by_chunk
from airsift_dsp.layers.mfcc import Features
from airsift_dsp.layers.sharpen import Pieces
from airsift_dsp.layers.stretches import Layers, classes_at
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio
from airsift_dsp.speech.frames import HOP_SAMPLES, FrameClass

_PIECE_HOPS = 264
PIECE_S = _PIECE_HOPS * HOP_SAMPLES / AUDIO_RATE_HZ
_MOST_PIECES = 900  # an hour of a class, in 34 MB

CLASSES: tuple[FrameClass, ...] = tuple(each for each in FrameClass if each != FrameClass.NOISE)
"""The paper's seven. Noise alone teaches the silence model."""


class Examples:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._kept: dict[FrameClass, list[Features]] = {each: [] for each in CLASSES}
        self._seen = dict.fromkeys(CLASSES, 0)
        self._filling = dict.fromkeys(CLASSES, np.empty((0, SECOND_PASS_COLUMNS), np.float32))

    def add(self, blocks: Iterable[Audio], layers: Layers) -> float:
        """Takes one recording from its first label to its last, and returns its length in seconds.

        Labelling may have stopped anywhere, so only a gap between labels is known to be silence.
        """
        edges_s = [edge for stretches in layers.values() for pair in stretches for edge in pair]
        first_s, last_s, samples = min(edges_s, default=0), max(edges_s, default=0), 0
        for audio, features in features_by_chunk(blocks):
            times_s = (samples + (np.arange(len(features)) + 0.5) * HOP_SAMPLES) / AUDIO_RATE_HZ
            classes = classes_at(layers, times_s)
            classes[classes == FrameClass.NOISE] = FrameClass.SILENCE
            labelled = (times_s >= first_s) & (times_s < last_s)
            for each in CLASSES:
                self._extend(each, features[labelled & (classes == each)])
            samples += len(audio)
        return samples / AUDIO_RATE_HZ

    def seconds(self, of: FrameClass) -> float:
        return self._seen[of] * PIECE_S

    def pieces(self, of: FrameClass) -> Pieces:
        return np.stack(self._kept[of])

    def _extend(self, of: FrameClass, features: Features) -> None:
        rest, kept = np.concatenate([self._filling[of], features]), self._kept[of]
        while len(rest) >= _PIECE_HOPS:
            piece, rest = rest[:_PIECE_HOPS].copy(), rest[_PIECE_HOPS:]
            self._seen[of] += 1
            if len(kept) < _MOST_PIECES:
                kept.append(piece)
            elif (place := self._rng.integers(self._seen[of])) < _MOST_PIECES:  # a reservoir
                kept[place] = piece
        self._filling[of] = rest
