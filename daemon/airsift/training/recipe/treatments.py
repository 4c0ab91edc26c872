"""How often each effect is drawn, and how strongly.

Every class meets every room, line, processor and codec, so that none of them gives the class away.
"""

import numpy as np
from numpy.random import Generator

from airsift.training.recipe.codecs import LINE_CODECS, STUDIO_CODECS, transcode
from airsift.training.recipe.corpus import LEVEL_DBFS, Kind, Library
from airsift_dsp.augment import channels, levels, voices
from airsift_dsp.augment.air import over_the_air
from airsift_dsp.signals import Audio


def perform(audio: Audio, kind: Kind, rng: Generator) -> Audio:
    """As another performer might have done it, in another room. The length changes."""
    draw, uniform = rng.random(), rng.uniform
    if kind == Kind.SPEECH and draw < 0.25:
        audio = shout(audio, rng)
    elif kind == Kind.SPEECH and draw < 0.38:
        audio = voices.restyle(
            audio, pitch=uniform(0.7, 1.3), liveliness=uniform(0.4, 1.7), tempo=uniform(0.7, 1.45)
        )
    elif kind == Kind.A_CAPPELLA and draw < 0.35:
        audio = voices.restyle(
            audio, pitch=uniform(0.6, 1.3), liveliness=1, tempo=uniform(0.8, 1.7)
        )
    elif kind == Kind.NOISE and draw < 0.3:
        audio = audio[::-1].copy()
    if rng.random() < 0.65:
        reach = 0.15 if kind.is_speech else 0.7 if kind == Kind.NOISE else 0.22
        audio = channels.change_speed(audio, float(np.exp(uniform(-reach, reach))))
    return _room(audio, rng) if rng.random() < (0.12 if kind == Kind.MUSIC else 0.33) else audio


def shout(audio: Audio, rng: Generator) -> Audio:
    """Effort raises the pitch and the upper harmonics, evens the level and overloads the desk."""
    uniform = rng.uniform
    audio = voices.restyle(
        audio, pitch=uniform(1.15, 2.1), liveliness=uniform(0.5, 1.4), tempo=uniform(0.75, 1.35)
    )
    audio = channels.change_speed(audio, uniform(1.0, 1.08))
    audio = channels.equalise(audio, rng, spread_db=2, tilt_db=uniform(1, 6))
    audio = levels.compress(audio, ratio=uniform(1, 5), depth_db=10, release_s=0.08)
    return levels.drive(audio, uniform(-18, 2))


def song(talk: Audio, rng: Generator) -> Audio:
    """A cappella, by one singer or a few."""
    audio = voices.sing(talk, rng, singers=rng.choice([1, 1, 1, 1, 2, 4]))
    audio = channels.equalise(audio, rng, spread_db=2, tilt_db=rng.uniform(-1, 4))
    audio = levels.compress(audio, ratio=rng.uniform(1, 4), depth_db=8, release_s=0.1)
    return _room(audio, rng) if rng.random() < 0.55 else audio


def crowd(library: Library, rng: Generator, samples: int) -> Audio:
    """So many talkers at once that none can be followed."""
    speed = rng.choice([1.0, 1.0, 1.3])
    talkers = [library.excerpt(Kind.SPEECH, rng, int(samples * speed) + 2) for _ in range(4)]
    babble = np.sum(
        [np.roll(t, rng.integers(len(t))) for t in talkers * rng.integers(3, 7)], axis=0
    )
    babble = channels.change_speed(babble, speed)[:samples]
    return channels.reverberate(babble, rng, decay_s=rng.uniform(0.5, 2), direct_db=-8)


def call(audio: Audio, rng: Generator) -> Audio:
    """Down a telephone line."""
    audio = channels.equalise(audio, rng, spread_db=3, tilt_db=rng.uniform(0, 3))
    if rng.random() < 0.5:
        audio = levels.drive(audio, rng.uniform(-14, 3))
    audio = channels.telephone(audio, low_hz=rng.uniform(180, 450), high_hz=rng.uniform(2700, 3700))
    if rng.random() < 0.35:
        audio = transcode(audio, LINE_CODECS[rng.integers(len(LINE_CODECS))])
    return audio


def station(audio: Audio, rng: Generator, *, share: float, worst_cnr_db: float) -> Audio:
    """Playout, processor and FM chain; `share` scales how often each is met."""
    uniform = rng.uniform
    if rng.random() < 0.25 * share:
        audio = transcode(audio, STUDIO_CODECS[rng.integers(len(STUDIO_CODECS))])
    if rng.random() < 0.75 * share:
        audio = levels.broadcast(
            audio, ratio=uniform(1.5, 8), depth_db=uniform(4, 20), release_s=uniform(0.05, 0.6)
        )
        audio = channels.equalise(audio, rng, spread_db=2, tilt_db=uniform(-1.5, 1))
    if rng.random() < 0.12 * share:
        audio = levels.drive(audio, uniform(-10, 3))
    if rng.random() < 0.4 * share:
        audio = over_the_air(audio, rng, cnr_db=worst_cnr_db + rng.exponential(9))
    return levels.at_level(audio, LEVEL_DBFS)


def _room(audio: Audio, rng: Generator) -> Audio:
    decay_s = float(np.exp(rng.uniform(np.log(0.15), np.log(2.2))))
    return channels.reverberate(audio, rng, decay_s=decay_s, direct_db=rng.uniform(-3, 16))
