"""Radio programmes assembled from labelled recordings, with the truth about every moment.

programme = assemble(Library(recordings), rng, seconds=600)
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from airsift.training.recipe import treatments
from airsift.training.recipe.corpus import LEVEL_DBFS, Kind, Library
from airsift.training.recipe.marks import (
    MUSIC,
    NARROW,
    NOISE,
    SPEECH,
    Marks,
    frame_classes,
    mark_sound,
    mark_speech,
)
from airsift_dsp.augment.levels import at_level
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio
from airsift_dsp.speech.frames import FRAME_RATE_HZ, HOP_RATE_HZ, HOP_SAMPLES, SAMPLES_PER_FRAME
from airsift_dsp.speech.spectrogram import mel_power


class Item(Enum):
    TALK = auto()
    CALLER = auto()
    TALK_OVER_BED = auto()
    TALK_IN_NOISE = auto()
    MUSIC = auto()
    A_CAPPELLA = auto()
    NOISE = auto()
    DEAD_AIR = auto()


RUNNING_ORDER = {
    Item.TALK: 0.17,
    Item.CALLER: 0.10,
    Item.TALK_OVER_BED: 0.20,
    Item.TALK_IN_NOISE: 0.12,
    Item.MUSIC: 0.31,
    Item.NOISE: 0.06,
    Item.DEAD_AIR: 0.04,
}
"""The chance of each item."""
_BED_DOWN_DB = (5, 25)
_NOISE_DOWN_DB = (3, 20)
_ROOM_TONE_DBFS = -75.0


@dataclass(frozen=True, slots=True)
class Programme:
    audio: Audio
    marks: Marks
    """One for every `HOP_SAMPLES`."""

    def classes(self) -> NDArray[np.int64]:
        """The `FrameClass` of each hop."""
        return frame_classes(self.marks)

    def layers(self) -> dict[str, list[tuple[float, float]]]:
        """The start and end, in seconds, of each stretch of each layer."""
        layers = {}
        for name, bit in (("speech", SPEECH), ("music", MUSIC), ("noise", NOISE)):
            edges = np.flatnonzero(np.diff(self.marks & bit, prepend=0, append=0)) / HOP_RATE_HZ
            layers[name] = [(start, end) for start, end in edges.reshape(-1, 2).tolist()]
        return layers


def assemble(
    library: Library,
    rng: Generator,
    seconds: float,
    *,
    item_s: tuple[float, float] = (10, 60),
    running_order: Mapping[Item, float] = RUNNING_ORDER,
    varied: bool = False,
) -> Programme:
    """Items follow with cuts or cross-fades. `varied` changes voices, tempo and rooms."""
    frames = round(seconds * FRAME_RATE_HZ)
    audio = rng.standard_normal(frames * SAMPLES_PER_FRAME, np.float32)
    audio = at_level(audio, _ROOM_TONE_DBFS)
    marks = np.zeros(len(audio) // HOP_SAMPLES, np.uint8)
    chances = np.array(list(running_order.values()))
    start = 0
    while start < len(audio):
        kind = list(running_order)[rng.choice(len(chances), p=chances / chances.sum())]
        length_s = rng.uniform(1, 6) if kind == Item.DEAD_AIR else rng.uniform(*item_s)
        samples = min(round(length_s * FRAME_RATE_HZ) * SAMPLES_PER_FRAME, len(audio) - start)
        item = make_item(library, rng, kind, samples, varied=varied)
        fade = 0
        if kind in (Item.MUSIC, Item.NOISE) and rng.random() < 0.6:
            fade = min(int(rng.uniform(0.3, 2) * AUDIO_RATE_HZ), samples // 2)
            item.audio[:fade] *= np.linspace(0, 1, fade)
            item.audio[samples - fade :] *= np.linspace(1, 0, fade)
        audio[start : start + samples] += item.audio * np.float32(rng.uniform(0.7, 1.4))
        marks[start // HOP_SAMPLES :][: len(item.marks)] |= item.marks
        overlap = int(fade * rng.random()) // SAMPLES_PER_FRAME * SAMPLES_PER_FRAME
        start += samples - (overlap if start + samples < len(audio) else 0)
    return Programme(audio, marks)


def make_item(
    library: Library, rng: Generator, item: Item, samples: int, *, varied: bool = False
) -> Programme:
    """`samples` is a whole number of frames."""

    def draw(kind: Kind, down_db: float = 0) -> Programme:
        pieces: list[Audio] = []
        while (missing := samples - sum(map(len, pieces))) > 0:
            piece = library.excerpt(kind, rng, max(AUDIO_RATE_HZ, missing * (4 + varied) // 4))
            pieces.append(treatments.perform(piece, kind, rng) if varied else piece)
            pieces[-1] = at_level(pieces[-1], LEVEL_DBFS - down_db)
        audio = np.concatenate(pieces)[:samples]
        return Programme(audio, mark(audio, kind))

    match item:
        case Item.TALK:
            return draw(Kind.SPEECH)
        case Item.CALLER:
            talk = draw(Kind.SPEECH)
            line = at_level(treatments.call(talk.audio, rng), LEVEL_DBFS)
            return Programme(line, talk.marks | np.uint8(NARROW))
        case Item.TALK_OVER_BED:
            return _mix(draw(Kind.SPEECH), draw(Kind.MUSIC, rng.uniform(*_BED_DOWN_DB)))
        case Item.TALK_IN_NOISE:
            down_db = rng.uniform(*_NOISE_DOWN_DB)
            if rng.random() < 0.5:
                return _mix(draw(Kind.SPEECH), draw(Kind.NOISE, down_db))
            crowd = at_level(treatments.crowd(library, rng, samples), LEVEL_DBFS - down_db)
            return _mix(draw(Kind.SPEECH), Programme(crowd, mark(crowd, Kind.NOISE)))
        case Item.DEAD_AIR:
            silence = np.zeros(samples, np.float32)
            return Programme(silence, mark(silence, Kind.NOISE))
        case _:
            return draw(Kind[item.name])


def mark(audio: Audio, kind: Kind) -> Marks:
    """The marks of audio that is all of one kind."""
    mel = mel_power(audio)
    if kind.is_speech:
        return mark_speech(mel) | np.uint8(MUSIC if kind == Kind.SPEECH_OVER_MUSIC else 0)
    return mark_sound(mel, NOISE if kind == Kind.NOISE else MUSIC)


def _mix(first: Programme, second: Programme) -> Programme:
    return Programme(first.audio + second.audio, first.marks | second.marks)
