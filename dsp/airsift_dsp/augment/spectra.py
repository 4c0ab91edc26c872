"""Effects on mel power. They cost a hundredth of those on a waveform, so no two batches repeat."""

from functools import cache

import numpy as np

from airsift_dsp.kernels.jit import kernel
from airsift_dsp.speech.frames import HOP_RATE_HZ
from airsift_dsp.speech.spectrogram import BANDS, CENTRES_HZ, Mel, mel_power

_OCTAVES = np.log2(CENTRES_HZ / 700)
_GROUP_BANDS = 20  # the compressor's four bands


def power(gain_db: float) -> np.float32:
    return np.float32(10 ** (gain_db / 10))


def add(first: Mel, second: Mel, rng: np.random.Generator) -> Mel:
    """Two sounds at once, interfering as their waveforms would. A plain sum is tellingly smooth."""
    field = _interference()
    start = rng.integers(len(field) - len(first))
    return np.asarray(first + second + np.sqrt(first * second) * field[start:][: len(first)])


def equalise(mel: Mel, rng: np.random.Generator, *, spread_db: float, tilt_db: float) -> Mel:
    """Random gains at 4 to 13 points, on a slope of `tilt_db` an octave."""
    points = np.linspace(_OCTAVES[0], _OCTAVES[-1], rng.integers(4, 14))
    gains_db = np.interp(_OCTAVES, points, rng.normal(0, spread_db, len(points)))
    return np.asarray(mel * (10 ** ((gains_db + tilt_db * _OCTAVES) / 10)).astype(np.float32))


def band_limit(mel: Mel, low_hz: float, high_hz: float, *, order: float) -> Mel:
    response = (
        1 / (1 + (low_hz / CENTRES_HZ) ** order) / (1 + (CENTRES_HZ / high_hz) ** (3 * order))
    )
    return np.asarray(mel * np.maximum(response, 1e-9).astype(np.float32))


def transpose(mel: Mel, factor: float) -> Mel:
    """Multiplies every frequency."""
    position = np.interp(CENTRES_HZ / factor, CENTRES_HZ, np.arange(BANDS))
    weights = np.maximum(0, 1 - np.abs(np.arange(BANDS)[:, None] - position))
    # Interpolating the fourth root fills the valleys between harmonics less than the power would.
    return np.asarray(np.square(np.square(np.sqrt(np.sqrt(mel)) @ weights.astype(np.float32))))


def ride(mel: Mel, rng: np.random.Generator, *, spread_db: float) -> Mel:
    """A hand on the fader: a random gain about every two seconds."""
    points = rng.normal(0, spread_db, 2 + int(len(mel) / HOP_RATE_HZ / 2))
    gains_db = np.interp(np.linspace(0, len(points) - 1, len(mel)), range(len(points)), points)
    return np.asarray(mel * (10 ** (gains_db / 10)).astype(np.float32)[:, None])


def denoise(mel: Mel, strength: float) -> Mel:
    """Suppresses what is steady, as a noise reducer does. Of a song it leaves mostly the voice."""
    steady = np.square(np.sqrt(mel).mean(axis=0)) * np.float32(strength) + np.float32(1e-12)
    return np.asarray(mel * (mel / (mel + steady) + np.float32(0.003)))


def compress(mel: Mel, *, ratio: float, depth_db: float, release_s: float, linked: bool) -> Mel:
    """In four bands, or in one where they are `linked`."""
    groups = mel.reshape(len(mel), -1, BANDS if linked else _GROUP_BANDS)
    levels = groups @ np.ones(groups.shape[2], np.float32)
    means = levels.mean(axis=0) + levels.mean() * np.float32(1e-3) + np.float32(1e-12)
    envelopes = _follow(levels / means, np.exp(-2 / (release_s * HOP_RATE_HZ)))
    gains = np.maximum(envelopes, power(-depth_db)) ** np.float32(1 / ratio - 1)
    return np.asarray((groups * gains[:, :, None]).reshape(mel.shape))


@kernel
def _follow(levels: Mel, decay: float) -> Mel:
    envelopes = levels.copy()
    for hop in range(1, len(levels)):
        for band in range(levels.shape[1]):
            last, level = envelopes[hop - 1, band], levels[hop, band]
            envelopes[hop, band] = level + (last - level) * (0.2 if level > last else decay)
    return envelopes


@cache
def _interference() -> Mel:
    """The cross term of two noises, as a multiple of the geometric mean of their powers."""
    first, second = np.random.default_rng(0).standard_normal((2, 2_000_000), np.float32)
    a, b, both = mel_power(first), mel_power(second), mel_power(first + second)
    return np.asarray(np.clip((both - a - b) / np.sqrt(a * b), -1.98, 1.98))
