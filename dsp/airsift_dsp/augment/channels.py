"""What lies between a sound and the studio desk: tone controls, lines, rooms and tape speed."""

import numpy as np
import scipy.signal
import soxr

from airsift_dsp.augment.levels import amplitude, at_level
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio

_EQ_POINTS_HZ = np.geomspace(50, 11_025, 9)
_MU = 255  # G.711


def equalise(audio: Audio, rng: np.random.Generator, *, spread_db: float, tilt_db: float) -> Audio:
    """Random gains an octave apart, on a slope of `tilt_db` an octave."""
    gains_db = rng.normal(0, spread_db, len(_EQ_POINTS_HZ))
    gains_db += tilt_db * np.log2(np.clip(_EQ_POINTS_HZ, 150, 3000) / 700)
    frequencies_hz = np.fft.rfftfreq(512, 1 / AUDIO_RATE_HZ)
    response = 10 ** (np.interp(frequencies_hz, _EQ_POINTS_HZ, gains_db) / 20)
    taps = np.fft.fftshift(np.fft.irfft(response)) * np.hanning(513)[:-1]
    return _convolve(audio, taps.astype(np.float32), delay=256)


def band_limit(audio: Audio, low_hz: float, high_hz: float, *, order: int = 6) -> Audio:
    sections = scipy.signal.butter(order, (low_hz, high_hz), "band", fs=AUDIO_RATE_HZ, output="sos")
    # The offset keeps a filter that rings down in silence out of the slow subnormal numbers.
    return np.asarray(scipy.signal.sosfilt(sections, audio + np.float64(1e-20)), np.float32)


def telephone(audio: Audio, *, low_hz: float = 300.0, high_hz: float = 3400.0) -> Audio:
    """A narrow band, through 8-bit mu-law."""
    line = np.clip(at_level(band_limit(audio, low_hz, high_hz), -18), -1, 1)
    codes = np.round(127 * np.log1p(_MU * np.abs(line)) / np.float32(np.log1p(_MU)))
    decoded = np.sign(line) * np.expm1(codes * np.float32(np.log1p(_MU) / 127)) / _MU
    return band_limit(decoded, low_hz / 2, high_hz + 200, order=4)


def reverberate(
    audio: Audio, rng: np.random.Generator, *, decay_s: float, direct_db: float
) -> Audio:
    """A room that falls 60 dB in `decay_s`, with the direct sound `direct_db` above the rest."""
    time_s = np.arange(int((decay_s + 0.05) * AUDIO_RATE_HZ)) / AUDIO_RATE_HZ
    noise = rng.standard_normal(len(time_s))
    dull = scipy.signal.lfilter([0.3], [1, -0.7], noise)  # walls and air absorb the treble first
    tail = dull * 1e-3 ** (time_s / decay_s) + (noise - dull) * 1e-3 ** (2 * time_s / decay_s)
    tail[: rng.integers(30, 500)] = 0
    reflections = rng.integers(60, 1100, 6)
    tail[reflections] += rng.normal(0, 0.15 * np.linalg.norm(tail), len(reflections))
    tail *= amplitude(-direct_db) / np.linalg.norm(tail)
    tail[0] = 1
    return _convolve(audio, tail.astype(np.float32))


def change_speed(audio: Audio, speed: float) -> Audio:
    """Pitch, formants and tempo together, as with tape."""
    return np.asarray(soxr.resample(audio, AUDIO_RATE_HZ * speed, AUDIO_RATE_HZ, "LQ"))


def _convolve(audio: Audio, taps: Audio, delay: int = 0) -> Audio:
    return np.asarray(scipy.signal.oaconvolve(audio, taps)[delay : delay + len(audio)], np.float32)
