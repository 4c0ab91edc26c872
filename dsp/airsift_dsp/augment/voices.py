"""Ways of using a voice that corpora lack, made from plain talk.

Talk and song come from the same resynthesis, so its artefacts say nothing of the class.
"""

import numpy as np
import scipy.ndimage
import scipy.signal

from airsift_dsp.augment.psola import STEP_RATE_HZ, Track, Voice, analyse, resynthesise
from airsift_dsp.signals import Audio

_HIGHEST_TALK_HZ = 370
_SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 2, 4, 7, 9), (0, 1, 4, 5, 7, 8, 10))


def restyle(audio: Audio, *, pitch: float, liveliness: float, tempo: float) -> Audio:
    """The same talk with its pitch, its swings of pitch and its tempo multiplied."""
    voice = analyse(audio)
    steps = np.arange(0, len(voice.pitch_hz) - 1, tempo)
    median_hz = np.median(voice.pitch_hz)
    swing = np.clip(voice.pitch_hz[steps.astype(int)] / median_hz, 0.55, 1.8) ** liveliness
    centre_hz = np.clip(median_hz * pitch, min(median_hz, 80), max(median_hz, _HIGHEST_TALK_HZ))
    return resynthesise(voice, steps, centre_hz * swing)


def sing(audio: Audio, rng: np.random.Generator, *, singers: int = 1) -> Audio:
    """Each syllable held for whole beats on a note of a scale. Further singers harmonise."""
    voice = analyse(audio)
    steps, degrees = _set_to_music(voice, rng)
    scale = np.array(_SCALES[rng.integers(len(_SCALES))])
    tonic_hz = np.clip(np.median(voice.pitch_hz) * rng.uniform(1.0, 1.9), 100, 420)
    spoken = 12 * np.log2(voice.pitch_hz[steps.astype(int)])
    inflection = np.clip(spoken - scipy.ndimage.uniform_filter1d(spoken, 30), -2, 2)
    parts = []
    for singer in range(singers):
        octave, degree = np.divmod(
            degrees + (singer and rng.choice([-7, -3, -2, 0, 2])), len(scale)
        )
        semitones = _perform(12.0 * octave + scale[degree], rng) + rng.uniform(0, 0.4) * inflection
        part = resynthesise(voice, steps, tonic_hz * 2 ** (semitones / 12))
        parts.append(np.roll(part, singer and rng.integers(900)))
    return np.asarray(np.sum(parts, axis=0))


def _set_to_music(voice: Voice, rng: np.random.Generator) -> tuple[Track, np.ndarray]:
    """For each step of the song, the step of the talk and the degree of the scale."""
    sonority = scipy.ndimage.gaussian_filter1d(voice.level * voice.voiced, 2)
    dips, _ = scipy.signal.find_peaks(-sonority, distance=12, prominence=0.08)
    beat_steps = rng.uniform(0.2, 0.5) * STEP_RATE_HZ
    durations = np.ones(len(sonority))
    for syllable in np.split(np.arange(len(sonority)), dips):
        vowel = sonority[syllable] ** 3 * voice.voiced[syllable]
        if vowel.sum() > 0.02:
            beats = rng.choice([1, 1, 1, 1, 2, 2, 3, 5])
            durations[syllable] += max(0, beats * beat_steps - len(syllable)) * vowel / vowel.sum()
    ends = np.cumsum(durations)
    steps = np.interp(np.arange(ends[-1]), ends, np.arange(len(ends)))
    changes = np.diff(np.searchsorted(dips, steps), prepend=0) > 0
    changes |= rng.random(len(steps)) < rng.uniform(0, 1.2) / STEP_RATE_HZ  # melisma
    walk = np.cumsum(changes * rng.choice([-3, -2, -1, -1, 0, 0, 1, 1, 2, 3], len(steps)))
    return steps, np.abs((walk + 4) % 16 - 8) - 3  # reflected, to stay within a singer's range


def _perform(semitones: Track, rng: np.random.Generator) -> Track:
    """Glides, vibrato that comes and goes, and imperfect aim."""

    def wander(steps: float) -> Track:
        curve = scipy.ndimage.gaussian_filter1d(rng.standard_normal(len(semitones)), steps)
        return np.asarray(curve * np.sqrt(2 * np.sqrt(np.pi) * steps))  # unit variance

    phase = 2 * np.pi * np.cumsum(rng.uniform(4.8, 6.6) + 0.3 * wander(30)) / STEP_RATE_HZ
    vibrato = rng.uniform(0, 0.9) ** 2 * np.clip(0.7 + 0.5 * wander(30), 0, 1.3) * np.sin(phase)
    glide = scipy.ndimage.gaussian_filter1d(semitones, rng.uniform(1.5, 5))
    return np.asarray(glide + vibrato + rng.uniform(0.05, 0.3) * wander(12) + 0.06 * wander(1))
