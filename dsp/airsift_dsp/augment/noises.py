"""Made-up noises. Without their variety, a network takes any unknown background for music."""

import numpy as np
import scipy.signal
from numpy.random import Generator

from airsift_dsp.augment.channels import equalise, reverberate
from airsift_dsp.augment.levels import at_level
from airsift_dsp.augment.psola import Track
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio


def ambience(rng: Generator, samples: int) -> Audio:
    """A rushing sound, with up to two other sounds in it, maybe in a room."""
    mix = at_level(_coloured(_rush(rng, samples), rng), rng.uniform(-15, 0))
    for _ in range(rng.integers(3)):
        sound = (_rush, _drone, _patter, _patter, _chirps)[rng.integers(5)](rng, samples)
        mix += at_level(_coloured(sound, rng), rng.uniform(-10, 0))
    if rng.random() < 0.4:
        mix = reverberate(mix, rng, decay_s=rng.uniform(0.2, 1.5), direct_db=rng.uniform(-6, 8))
    return mix


def _coloured(sound: Track, rng: Generator) -> Audio:
    spread_db, tilt_db = rng.uniform(1, 8), rng.uniform(-8, 2)
    return equalise(sound.astype(np.float32), rng, spread_db=spread_db, tilt_db=tilt_db)


def _wander(rng: Generator, samples: int, rate_hz: float) -> Track:
    points = rng.standard_normal(2 + int(rate_hz * samples / AUDIO_RATE_HZ))
    return np.interp(np.linspace(0, len(points) - 1, samples), np.arange(len(points)), points)


def _rush(rng: Generator, samples: int) -> Track:
    """Wind, water, traffic, fans."""
    swell = rng.uniform(0, 0.8) * _wander(rng, samples, 10 ** rng.uniform(-0.7, 1))
    return rng.standard_normal(samples) * np.exp(swell)


def _drone(rng: Generator, samples: int) -> Track:
    """Mains hum, or an engine whose speed drifts."""
    if rng.random() < 0.4:
        pitch_hz = np.full(samples, rng.choice([50.0, 60.0, 100.0, 120.0]))
    else:
        drift = rng.uniform(0, 0.2) * _wander(rng, samples, 0.5) + 0.01 * _wander(rng, samples, 30)
        pitch_hz = 10 ** rng.uniform(1.1, 2.3) * np.exp(drift)
    harmonics = rng.standard_normal(30) * np.arange(1, 31) ** -rng.uniform(0.3, 2)
    cycle = np.fft.irfft(np.r_[0, harmonics], 4096)
    return np.asarray(cycle[(np.cumsum(pitch_hz) * (4096 / AUDIO_RATE_HZ)).astype(int) % 4096])


def _patter(rng: Generator, samples: int) -> Track:
    """Knocks, claps, crackle or rain, at no tempo."""
    hits = rng.random(samples) < 10 ** rng.uniform(0, 2.3) / AUDIO_RATE_HZ
    decay = 1 - 1 / (10 ** rng.uniform(-3, -1.2) * AUDIO_RATE_HZ)
    envelope = scipy.signal.lfilter([1], [1, -decay], hits * rng.exponential(1, samples) + 1e-9)
    return np.asarray(envelope * rng.standard_normal(samples))


def _chirps(rng: Generator, samples: int) -> Track:
    """Birds, squeaks and whistles: high, sliding and on no scale."""
    pitch_hz = rng.uniform(1200, 4000) * np.exp(0.2 * _wander(rng, samples, rng.uniform(5, 40)))
    gate = np.maximum(0, _wander(rng, samples, rng.uniform(3, 20)) - rng.uniform(0, 1))
    return np.asarray(gate * np.sin(np.cumsum(pitch_hz) * (2 * np.pi / AUDIO_RATE_HZ)))
