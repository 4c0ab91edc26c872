"""The pool: hours of treated audio, rendered once and kept as mel spectra.

Effects on waveforms are too slow to draw for every batch. They are rendered in reels of a few
minutes, each from its own seed, and `scenes` cuts and mixes the reels.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from rich.progress import track

from airsift.training.recipe import treatments
from airsift.training.recipe.corpus import LEVEL_DBFS, Kind, Library, Shelf, seeded
from airsift.training.recipe.marks import NARROW, UNCLEAR, Marks
from airsift.training.recipe.programme import RUNNING_ORDER, Item, Programme, assemble, mark
from airsift_dsp.augment.air import over_the_air
from airsift_dsp.augment.levels import at_level
from airsift_dsp.augment.noises import ambience
from airsift_dsp.signals import AUDIO_RATE_HZ
from airsift_dsp.speech.frames import HOP_RATE_HZ
from airsift_dsp.speech.spectrogram import Mel, mel_power

SONG, CROWD, AMBIENCE, HISS, PROGRAMME = "song", "crowd", "ambience", "hiss", "programme"
"""What the pool holds beside each `Kind` of recording."""

_REEL_HOPS = int(240 * HOP_RATE_HZ)
_TAKE_S = (10, 22)
_MADE_WEIGHTS = {SONG: 10, CROWD: 2, AMBIENCE: 6, HISS: 0.5, PROGRAMME: 30}
_RUNNING_ORDER = RUNNING_ORDER | {Item.MUSIC: 0.42, Item.NOISE: 0.1, Item.A_CAPPELLA: 0.05}


@dataclass(frozen=True, slots=True)
class Reel:
    magnitude: NDArray[np.float16]
    """The square root of mel power, which fits half precision."""
    marks: Marks


Pool: TypeAlias = dict[str, list[Reel]]
_Take: TypeAlias = Callable[[Generator, int], Programme]


def render_pool(library: Library, cache: Path, *, reels_per_weight: float, seed: int) -> Pool:
    """Reels that `cache` already holds, from the same recordings and seed, are read from it."""
    cache.mkdir(parents=True, exist_ok=True)
    jobs = [
        (holds, take, f"{holds}-{name}-{seed}-{number}")
        for holds, name, weight, take in _takes(library)
        for number in range(max(1, round(weight * reels_per_weight)))
    ]
    pool = defaultdict(list)
    for holds, take, name in track(jobs, "Rendering"):
        path = cache / f"{name}.npz"
        if not path.exists():
            reel, partial_path = _render(take, seeded(name)), cache / "partial.npz"
            np.savez(partial_path, magnitude=reel.magnitude, marks=reel.marks)
            partial_path.replace(path)
        with np.load(path) as stored:
            pool[holds].append(Reel(stored["magnitude"], stored["marks"]))
    return dict(pool)


def _takes(library: Library) -> Iterator[tuple[str, str, float, _Take]]:
    for shelf in library.shelves:
        name = f"{shelf.source}-{_fingerprint([shelf])}"
        yield shelf.kind, name, shelf.weight, partial(_recorded, shelf)
    made = {SONG: _song, CROWD: _crowd, AMBIENCE: _ambience, HISS: _hiss, PROGRAMME: _programme}
    for holds, take in made.items():
        yield holds, _fingerprint(library.shelves), _MADE_WEIGHTS[holds], partial(take, library)


def _fingerprint(shelves: Iterable[Shelf]) -> str:
    names = " ".join(recording.path.name for shelf in shelves for recording in shelf.recordings)
    return f"{zlib.crc32(names.encode()):08x}"


def _render(take: _Take, rng: Generator) -> Reel:
    mels: list[Mel] = []
    marks = []
    while sum(map(len, mels)) < _REEL_HOPS:
        taken = take(rng, int(rng.uniform(*_TAKE_S) * AUDIO_RATE_HZ))
        mels.append(mel_power(at_level(taken.audio, LEVEL_DBFS)))
        marks.append(taken.marks)
    return Reel(np.sqrt(np.concatenate(mels)).astype(np.float16), np.concatenate(marks))


def _recorded(shelf: Shelf, rng: Generator, samples: int) -> Programme:
    audio = treatments.perform(shelf.excerpt(rng, samples), shelf.kind, rng)
    marks = mark(audio, shelf.kind) | np.uint8(UNCLEAR * shelf.unknown_background)
    if rng.random() < (0.15 if shelf.kind == Kind.SPEECH else 0.05):
        audio, marks = treatments.call(audio, rng), marks | np.uint8(NARROW)
    return Programme(treatments.station(audio, rng, share=0.35, worst_cnr_db=7), marks)


def _song(library: Library, rng: Generator, samples: int) -> Programme:
    audio = treatments.song(library.excerpt(Kind.SPEECH, rng, samples // 2), rng)
    marks = mark(audio, Kind.A_CAPPELLA)
    return Programme(treatments.station(audio, rng, share=0.35, worst_cnr_db=7), marks)


def _crowd(library: Library, rng: Generator, samples: int) -> Programme:
    audio = treatments.crowd(library, rng, samples)
    return Programme(audio, mark(audio, Kind.NOISE))


def _ambience(library: Library, rng: Generator, samples: int) -> Programme:
    audio = ambience(rng, samples)
    marks = mark(audio, Kind.NOISE)
    return Programme(treatments.station(audio, rng, share=0.35, worst_cnr_db=7), marks)


def _hiss(library: Library, rng: Generator, samples: int) -> Programme:
    audio = over_the_air(np.zeros(samples, np.float32), rng, cnr_db=rng.uniform(-3, 12))
    return Programme(audio, mark(audio, Kind.NOISE))


def _programme(library: Library, rng: Generator, samples: int) -> Programme:
    """Mixed as waveforms and then processed as a whole, as a station does it."""
    seconds = 2 * samples / AUDIO_RATE_HZ
    made = assemble(
        library, rng, seconds, item_s=(6, 30), running_order=_RUNNING_ORDER, varied=True
    )
    return Programme(treatments.station(made.audio, rng, share=1, worst_cnr_db=2), made.marks)
