"""Measures how well each chunk of a station was received.

An FM carrier has a constant envelope and noise has not. With carrier power C and noise power N,

    M2 = mean |z|^2 = C + N        2 - mean |z|^4 / M2^2 = (C / M2)^2

(Pauluzzi and Beaulieu's M2M4 estimator). It is taken in frames of under a millisecond, and then
the median, so that fading, ignition noise and a neighbour's splatter count for little.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.fm.broadcast import FULL_SCALE_HZ, PILOT_HZ
from airsift_dsp.fm.demodulator import Block, Demodulator
from airsift_dsp.fm.reception import Reception
from airsift_dsp.signals import AUDIO_RATE_HZ, CHUNK_SAMPLES

_PARTS = 5  # a carrier in any second of a chunk counts, since it may have carried a word
_MIN_FRAMES = 32  # fewer would let hiss pass for a carrier by chance
_MIN_SNR_DB = -1.0  # speech drowns a few dB above this
_CLICKS_END_DB = 10.0  # the FM threshold
_MAX_OFFSET_HZ = 50e3  # halfway to the next channel
_MAX_DC_SHARE = 0.7  # of the carrier's power; beyond it, the "carrier" is the tuner's DC spike
_SNR_RANGE_DB = (-10.0, 60.0)  # what the estimate can resolve
_SILENCE = 1e-15  # -150 dBFS

_PILOT_WINDOW_S = 0.02
_GUARD_HZ = (-600, 600)  # nothing is broadcast beside the pilot, so this is noise
_MIN_PILOT_HZ = 1500.0
_MIN_PILOT_RATIO = 5.0


class Meter:
    """Gives each station one `Reception` a chunk, as soon as the chunk has been demodulated."""

    _moments: list[NDArray[np.float32]]
    _dc: list[NDArray[np.float32]]
    _tone_powers: list[NDArray[np.float32]]

    def __init__(self, demodulator: Demodulator) -> None:
        self._demodulator = demodulator
        rate_hz = demodulator.rate_hz
        self._frames_a_chunk = (
            Fraction(CHUNK_SAMPLES, AUDIO_RATE_HZ) * rate_hz / demodulator.frame_samples
        )
        window = np.hanning(int(_PILOT_WINDOW_S * rate_hz))
        time_s = np.arange(len(window)) / float(rate_hz)
        phases = 2 * np.pi * np.outer(np.add(PILOT_HZ, (0, *_GUARD_HZ)), time_s)
        tones = np.stack([np.cos(phases), np.sin(phases)]) * window / window.sum()
        self._tones = (2 * FULL_SCALE_HZ * tones).astype(np.float32)
        self._start()

    def __call__(self, block: Block) -> list[list[Reception]]:
        """The chunks that this block completes, each as a list of stations."""
        start = block.multiplex[:, None, None, : self._tones.shape[-1]]
        tones = np.vecdot(start, self._tones[..., : start.shape[-1]])
        self._moments.append(block.moments.copy())
        self._dc.append(block.dc.copy())
        self._tone_powers.append((tones**2).sum(axis=1))
        self._frames += block.dc.shape[1]
        due = int(self._frames_a_chunk * (self._chunks + 1))
        if self._frames < due:
            return []
        spare = self._frames - due
        receptions = self._so_far(spare)
        # A last chunk of a few samples is judged with the end of the one before.
        kept = spare + _MIN_FRAMES
        self._moments = [np.concatenate(self._moments[-2:], axis=-1)[..., -kept:]]
        self._dc = [np.concatenate(self._dc[-2:], axis=-1)[..., -kept:]]
        del self._tone_powers[:-1]
        self._chunks += 1
        return [receptions]

    def glance(self, block: Block) -> list[Reception]:
        """The reception of this block alone, without the pilot. It changes nothing."""
        return _assess(
            block.moments, block.dc, self._demodulator, np.zeros(len(block.moments), bool)
        )

    def flush(self, chunks: int) -> list[list[Reception]]:
        """Makes the stream's count up to `chunks`, and starts afresh."""
        last = [self._so_far()] if chunks > self._chunks else []
        self._start()
        return last

    def _so_far(self, spare_frames: int = 0) -> list[Reception]:
        stop = -spare_frames or None
        return _assess(
            np.concatenate(self._moments, axis=-1)[..., :stop],
            np.concatenate(self._dc, axis=-1)[..., :stop],
            self._demodulator,
            _has_pilot(self._tone_powers),
        )

    def _start(self) -> None:
        self._moments = []
        self._dc = []
        self._tone_powers = []
        self._frames = self._chunks = 0


def _has_pilot(powers: Sequence[NDArray[np.float32]]) -> NDArray[np.bool_]:
    power = np.mean(powers, axis=0)
    pilot, noise = power[:, 0], power[:, 1:].mean(axis=1)
    return np.asarray((pilot > _MIN_PILOT_HZ**2) & (pilot > _MIN_PILOT_RATIO * noise))


def _assess(
    moments: NDArray[np.float32],
    dc: NDArray[np.float32],
    demodulator: Demodulator,
    pilots: NDArray[np.bool_],
) -> list[Reception]:
    parts = min(_PARTS, max(1, dc.shape[1] // (8 * _MIN_FRAMES)))
    length = dc.shape[1] // parts
    second, fourth, frequency, lag_re, lag_im = (
        each[:, -parts * length :].reshape(-1, parts, length) for each in moments.swapaxes(0, 1)
    )
    heard = second > _SILENCE
    kurtosis = np.divide(fourth, second**2, out=np.full_like(second, 2), where=heard)
    median = np.partition(kurtosis, length // 2)[..., length // 2].astype(float)
    lowest, highest = (1 / (1 + 10 ** (-db / 10)) for db in _SNR_RANGE_DB)
    share = np.sqrt(np.clip(2 - median, lowest**2, highest**2))
    snr = share / (1 - share)
    snr_db = 10 * np.log10(snr)
    power = second.mean(axis=-1).astype(float) + _SILENCE
    # Clicks pull the discriminator's mean towards zero, which would make a carrier in the filter's
    # skirt look near. The phase of the autocorrelation, less that of the noise, is not pulled.
    strong = snr_db > _MIN_SNR_DB
    weights = 1 / (second + _SILENCE) / length
    turn = np.arctan2(
        np.vecdot(lag_im, weights),
        np.vecdot(lag_re, weights) - (1 - share) * demodulator.noise_correlation,
    )
    offset_hz = np.where(
        strong & (snr_db < _CLICKS_END_DB),
        turn * float(demodulator.rate_hz) / (2 * np.pi) + demodulator.steering_hz[:, None],
        frequency.mean(axis=-1) * FULL_SCALE_HZ,
    )
    mean_dc = dc[:, -parts * length :].reshape(2, parts, length).mean(axis=-1)
    dc_power = np.outer(demodulator.dc_gains**2, (mean_dc**2).sum(axis=0))
    spike = dc_power > _MAX_DC_SHARE * share * power
    carrier = strong & (np.abs(offset_hz) < _MAX_OFFSET_HZ) & (~spike | pilots[:, None])
    carriers = carrier.any(axis=1)
    offset_hz = np.average(offset_hz, axis=1, weights=carrier | ~carriers[:, None])
    level_dbfs = 10 * np.log10(power.mean(axis=1))
    columns = level_dbfs, np.median(snr_db, axis=1), offset_hz, pilots & carriers, carriers
    return [Reception(*row) for row in zip(*(c.tolist() for c in columns), strict=True)]
