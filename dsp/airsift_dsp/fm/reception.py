"""How well each chunk of a station was received.

An FM carrier has a constant envelope and noise has not. With carrier power C and noise power N,

    M2 = mean |z|^2 = C + N        2 - mean |z|^4 / M2^2 = (C / M2)^2

(Pauluzzi and Beaulieu's M2M4 estimator). It is taken in frames of under a millisecond, and then
the median, so that fading, ignition noise and a neighbour's splatter count for little.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.fm.broadcast import FULL_SCALE_HZ, PILOT_HZ
from airsift_dsp.fm.demodulator import Block, Demodulator
from airsift_dsp.signals import AUDIO_RATE_HZ, CHUNK_SAMPLES

_PARTS = 5  # a carrier in any second of a chunk counts, since it may have carried a word
_MIN_SNR_DB = -1.0  # speech drowns a few dB above this
_MAX_OFFSET_HZ = 50e3  # halfway to the next channel
_MAX_DC_SHARE = 0.7
_SNR_RANGE_DB = (-10.0, 60.0)  # what the estimate can resolve
_SILENCE = 1e-15  # -150 dBFS

_PILOT_WINDOW_S = 0.02
_GUARD_HZ = (-600, 600)  # nothing is broadcast beside the pilot, so this is noise
_MIN_PILOT_HZ = 1500.0
_MIN_PILOT_RATIO = 5.0


@dataclass(frozen=True, slots=True)
class Reception:
    level_dbfs: float
    """All the power in the channel; a carrier that fills the converter is 0."""
    snr_db: float
    """Carrier to noise in the channel's 200 kHz, before demodulation; from -10 to 60."""
    offset_hz: float
    """How far above the wanted frequency the carrier lies."""
    pilot: bool
    """The 19 kHz stereo pilot is there."""
    carrier: bool
    """A station is there. Without one the audio is hiss."""


class Meter:
    """Gives each station one `Reception` a chunk, as soon as the chunk has been demodulated."""

    def __init__(self, demodulator: Demodulator) -> None:
        rate_hz = demodulator.rate_hz
        self._frames_a_chunk = (
            Fraction(CHUNK_SAMPLES, AUDIO_RATE_HZ) * rate_hz / demodulator.frame_samples
        )
        self._dc_gains = demodulator.dc_gains
        window = np.hanning(int(_PILOT_WINDOW_S * rate_hz))
        cycles = np.outer(
            np.arange(len(window)) / float(rate_hz), np.add(PILOT_HZ, (0, *_GUARD_HZ))
        )
        tones = np.exp(2j * np.pi * cycles) * (window * 2 * FULL_SCALE_HZ / window.sum())[:, None]
        self._tones = tones.astype(np.complex64).view(np.float32)
        self._start()

    def __call__(self, block: Block) -> list[list[Reception]]:
        """The chunks that this block completes, each as a list of stations."""
        start = block.multiplex[:, : len(self._tones)]
        tones = np.einsum("sn,nt->st", start, self._tones[: start.shape[1]])
        self._pending.append(_Frames(block.moments.copy(), block.dc.copy()))
        self._pilots.append(np.abs(tones.view(np.complex64)) ** 2)
        self._frames += block.dc.shape[1]
        due = int(self._frames_a_chunk * (self._chunks + 1))
        if self._frames < due:
            return []
        self._chunks += 1
        return [self._measure(spare=self._frames - due)]

    def flush(self, chunks: int) -> list[list[Reception]]:
        """Makes the stream's count up to `chunks`, and starts afresh."""
        last = [self._measure(spare=0)] if chunks > self._chunks else []
        self._start()
        return last

    def _start(self) -> None:
        self._pending: list[_Frames] = []
        self._pilots: list[NDArray[np.float32]] = []
        self._frames = self._chunks = 0

    def _measure(self, spare: int) -> list[Reception]:
        moments = np.concatenate([frames.moments for frames in self._pending], axis=-1)
        dc = np.concatenate([frames.dc for frames in self._pending], axis=-1)
        stop = dc.shape[1] - spare
        pilots = _has_pilot(self._pilots)
        # A last chunk of a few samples is judged with the end of the one before.
        carried = max(0, stop - _MIN_FRAMES)
        self._pending = [_Frames(moments[..., carried:].copy(), dc[:, carried:].copy())]
        self._pilots = self._pilots[-1:]
        return _assess(moments[..., :stop], dc[:, :stop], self._dc_gains, pilots)


_MIN_FRAMES = 32


@dataclass(frozen=True, slots=True)
class _Frames:
    moments: NDArray[np.float32]
    dc: NDArray[np.float32]


def _has_pilot(powers: Sequence[NDArray[np.float32]]) -> NDArray[np.bool_]:
    power = np.mean(powers, axis=0)
    pilot, noise = power[:, 0], power[:, 1:].mean(axis=1)
    return np.asarray((pilot > _MIN_PILOT_HZ**2) & (pilot > _MIN_PILOT_RATIO * noise))


def _assess(
    moments: NDArray[np.float32],
    dc: NDArray[np.float32],
    dc_gains: NDArray[np.float64],
    pilots: NDArray[np.bool_],
) -> list[Reception]:
    parts = min(_PARTS, max(1, dc.shape[1] // (8 * _MIN_FRAMES)))
    length = dc.shape[1] // parts
    second, fourth, frequency = (
        moments[:, n, -parts * length :].reshape(-1, parts, length) for n in range(3)
    )
    heard = second > _SILENCE
    kurtosis = np.divide(fourth, second**2, out=np.full_like(second, 2), where=heard)
    median = np.partition(kurtosis, length // 2)[..., length // 2].astype(float)
    lowest, highest = (1 / (1 + 10 ** (-db / 10)) for db in _SNR_RANGE_DB)
    share = np.sqrt(np.clip(2 - median, lowest**2, highest**2))
    snr = share / (1 - share)
    snr_db = 10 * np.log10(snr)
    power = second.mean(axis=-1).astype(float) + _SILENCE
    # Noise pulls the discriminator's mean towards zero, by Rice's factor.
    strong = snr_db > _MIN_SNR_DB
    offset_hz = frequency.mean(axis=-1) * FULL_SCALE_HZ / np.where(strong, -np.expm1(-snr), 1)
    mean_dc = dc[:, -parts * length :].reshape(2, parts, length).mean(axis=-1)
    spike = dc_gains[:, None] ** 2 * (mean_dc**2).sum(axis=0) > _MAX_DC_SHARE * share * power
    carrier = strong & (np.abs(offset_hz) < _MAX_OFFSET_HZ) & (~spike | pilots[:, None])
    carriers = carrier.any(axis=1)
    offset_hz = np.average(offset_hz, axis=1, weights=carrier | ~carriers[:, None])
    level_dbfs = 10 * np.log10(power.mean(axis=1))
    columns = level_dbfs, np.median(snr_db, axis=1), offset_hz, pilots & carriers, carriers
    return [Reception(*row) for row in zip(*(c.tolist() for c in columns), strict=True)]
