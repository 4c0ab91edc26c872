"""The eight audio experts of Pigeon and Verlinde (section 3).

Seven need one chunk. The eighth, rhythm, needs the frame energies of its neighbours too:

    before, now, after = (measure(chunk) for chunk in chunks)
    values = experts(now, before, after)
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.kernels.jit import kernel, summing_kernel
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio

FRAME_SAMPLES = 660
_TOP_FRAMES = 5
_PITCH_LAGS = slice(math.ceil(AUDIO_RATE_HZ / 350), AUDIO_RATE_HZ // 75 + 1)
_FRAMES_PER_MINUTE = 60 * AUDIO_RATE_HZ / FRAME_SAMPLES
_BEAT_LAGS = slice(math.ceil(_FRAMES_PER_MINUTE / 120), int(_FRAMES_PER_MINUTE / 5) + 1)
_BIN_HZ = np.fft.rfftfreq(FRAME_SAMPLES, 1 / AUDIO_RATE_HZ)
_BASS, _VOICE = _BIN_HZ < 100, (_BIN_HZ >= 200) & (_BIN_HZ <= 4000)
MAX_BASS_RATIO = 100.0
"""The ratio has no bound where the voice band is empty, as under a hum or an offset."""
_TINY = 1e-30


@dataclass(frozen=True, slots=True)
class Parameters:
    """The paper's chunk parameter layer."""

    own: tuple[float, ...]
    """Experts 1 to 7."""
    frame_energies: NDArray[np.float32]
    """The local energy, down-sampled by the frame length."""


def measure(chunk: Audio) -> Parameters:
    """A chunk of any length; one shorter than a frame is completed with silence."""
    if len(chunk) < FRAME_SAMPLES:
        chunk = np.pad(chunk, (0, FRAME_SAMPLES - len(chunk)))
    local = _local_energy(chunk)
    energy, variance, gaps, attacks = _statistics(chunk, local)
    tenths = np.arange(10) * len(local) // 10
    lowest = float(np.minimum.reduceat(local, tenths).mean())
    frame_energies = local[::FRAME_SAMPLES].copy()
    pitch, bass = _pitch_and_bass(_take_top_frames(chunk, local))
    floor = lowest / energy if energy else 1.0  # silence is as steady as a sound can be
    return Parameters((energy, variance, gaps, floor, pitch, bass, attacks), frame_energies)


def experts(
    chunk: Parameters, before: Parameters | None, after: Parameters | None
) -> NDArray[np.float64]:
    """All eight, in the paper's order. A stream's first and last chunks lack a neighbour."""
    energies = np.concatenate([p.frame_energies for p in (before, chunk, after) if p])
    return np.array([*chunk.own, _rhythm(energies.astype(np.float64))])


def _rhythm(energies: NDArray[np.float64]) -> float:
    onsets = energies[2:] - energies[:-2]
    if len(onsets) <= _BEAT_LAGS.start:
        return 0.0
    correlation = np.correlate(onsets, onsets, "full")[len(onsets) - 1 :]
    return float(correlation[_BEAT_LAGS].max() / correlation[0]) if correlation[0] else 0.0


def _take_top_frames(chunk: Audio, local: NDArray[np.float32]) -> NDArray[np.float64]:
    """The most energetic frames that do not overlap. Marks them in `local`."""
    frames = []
    for _ in range(_TOP_FRAMES):
        start = int(local.argmax())
        if local[start] < 0:
            break
        frames.append(chunk[start : start + FRAME_SAMPLES])
        local[max(0, start - FRAME_SAMPLES + 1) : start + FRAME_SAMPLES] = -1
    return np.array(frames, np.float64)


def _pitch_and_bass(frames: NDArray[np.float64]) -> tuple[float, float]:
    # Twice the length keeps the autocorrelation linear, and its even bins are the frame's own.
    power = np.abs(np.fft.rfft(frames, 2 * FRAME_SAMPLES)) ** 2
    correlation = np.fft.irfft(power)
    pitch = correlation[:, _PITCH_LAGS].max(axis=1) / (correlation[:, 0] + _TINY)
    bass = (power[:, ::2] @ _BASS) / (power[:, ::2] @ _VOICE + _TINY)
    return float(pitch.mean()), float(np.minimum(bass, MAX_BASS_RATIO).mean())


@kernel
def _local_energy(chunk: Audio) -> NDArray[np.float32]:
    local = np.empty(len(chunk) - FRAME_SAMPLES + 1, np.float32)
    entering = chunk[FRAME_SAMPLES - 1 :]
    total = 0.0
    for i in range(FRAME_SAMPLES - 1):
        total += np.float64(chunk[i]) ** 2
    left = 0.0
    for i in range(len(local)):
        total += np.float64(entering[i]) ** 2 - left
        left = np.float64(chunk[i]) ** 2
        local[i] = abs(total) * (1 / FRAME_SAMPLES)  # rounding can leave silence just below zero
    return local


@summing_kernel
def _statistics(chunk: Audio, local: NDArray[np.float32]) -> tuple[float, float, float, float]:
    """Average energy, variance of the local energy, share of gaps, attack density."""
    later = chunk[1:]
    energy, steps = np.float64(chunk[-1]) ** 2, np.float64(0)
    for i in range(len(later)):
        energy += np.float64(chunk[i]) ** 2
        steps += abs(later[i] - chunk[i])
    energy /= len(chunk)
    steep, attacks = 2 * steps / len(later), 0
    for i in range(len(later)):
        attacks += abs(later[i] - chunk[i]) > steep
    offset, spread, gaps = np.float64(0), np.float64(0), 0
    for i in range(len(local)):
        offset += local[i] - energy
        spread += (local[i] - energy) ** 2
        gaps += local[i] < energy / 2
    variance = abs(spread / len(local) - (offset / len(local)) ** 2)
    return float(energy), float(variance), gaps / len(local), attacks / len(later)
