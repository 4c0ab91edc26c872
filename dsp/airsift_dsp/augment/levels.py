"""Levels, compression and distortion."""

import numpy as np
import scipy.signal
from numpy.typing import NDArray

from airsift_dsp.kernels.jit import kernel
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio

_CROSSOVERS_HZ = (200, 900, 3200)
_BAND_LEVELS_DB = (-6.0, -4.0, -7.0, -12.0)  # a typical broadcast balance
_ATTACK_S = 0.004
_STEP_SAMPLES = 16


def amplitude(gain_db: float) -> float:
    return float(10 ** (gain_db / 20))


def rms(audio: Audio) -> float:
    return float(np.sqrt(np.mean(np.square(audio), dtype=np.float64)))


def at_level(audio: Audio, level_dbfs: float) -> Audio:
    """Scaled to an RMS level. Silence stays silence."""
    level = rms(audio)
    return audio * np.float32(amplitude(level_dbfs) / level if level > 1e-9 else 0)


def drive(audio: Audio, drive_db: float) -> Audio:
    """Soft clipping; at 0 dB the RMS level stands at the knee."""
    return np.tanh(at_level(audio, drive_db))


def compress(audio: Audio, *, ratio: float, depth_db: float, release_s: float) -> Audio:
    """One band, with its threshold `depth_db` under the RMS level."""
    threshold = rms(audio) * amplitude(-depth_db) + 1e-9
    return _compress(audio, threshold, 1 - 1 / ratio, _ATTACK_S, release_s)


def broadcast(
    audio: Audio, *, ratio: float = 5.0, depth_db: float = 14.0, release_s: float = 0.15
) -> Audio:
    """A station's processor: four compressed bands, then a limiter. Peaks reach 0.5."""
    mix, rest = np.zeros_like(audio), audio
    floor = rms(audio) * amplitude(-20)  # a processor cannot restore a band that is missing
    for crossover_hz, level_db in zip((*_CROSSOVERS_HZ, None), _BAND_LEVELS_DB, strict=True):
        band = rest
        if crossover_hz:
            band, rest = (_linkwitz_riley(rest, crossover_hz, side) for side in ("low", "high"))
        dense = compress(band, ratio=ratio, depth_db=depth_db, release_s=release_s)
        mix += at_level(dense, level_db) * np.float32(min(1, rms(band) / (floor or 1)))
    limited: Audio = _compress(at_level(mix, -14), 0.4, 1.0, 0.0005, 0.04)
    return np.clip(limited, -0.5, 0.5)


def _linkwitz_riley(audio: Audio, crossover_hz: float, side: str) -> Audio:
    section = scipy.signal.butter(2, crossover_hz, side, fs=AUDIO_RATE_HZ, output="sos")
    return np.asarray(scipy.signal.sosfilt(np.tile(section, (2, 1)), audio), np.float32)


@kernel
def _compress(
    audio: Audio, threshold: float, slope: float, attack_s: float, release_s: float
) -> NDArray[np.float32]:
    step_s = _STEP_SAMPLES / AUDIO_RATE_HZ
    attack, release = 1 - np.exp(-step_s / attack_s), 1 - np.exp(-step_s / release_s)
    out = np.empty_like(audio)
    envelope = np.abs(audio[:2048]).max()  # as if it had been running
    gain = (threshold / max(envelope, threshold)) ** slope
    for start in range(0, len(audio), _STEP_SAMPLES):
        stop, peak = min(start + _STEP_SAMPLES, len(audio)), 0.0
        for i in range(start, stop):
            peak = max(peak, abs(audio[i]))
        envelope += (peak - envelope) * (attack if peak > envelope else release)
        ramp = ((threshold / max(envelope, threshold)) ** slope - gain) / _STEP_SAMPLES
        for i in range(start, stop):
            gain += ramp
            out[i] = audio[i] * gain
    return out
