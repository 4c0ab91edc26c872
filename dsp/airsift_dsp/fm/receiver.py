"""The FM receiver: a capture in, the audio and reception of each of its stations out.

Each station goes demodulator -> decimator -> de-emphasis and resampling -> DC removal. The meter
and the RDS decoder listen to the demodulator too.

    receiver = Receiver(2.4e6, [Channel(-400e3), Channel(300e3, deemphasis_s=75e-6)])
    for samples in capture:
        first, second = receiver(samples)
    first, second = receiver.flush()
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.fm.broadcast import MIN_SAMPLE_RATE_HZ, audio_filter
from airsift_dsp.fm.channel import Channel
from airsift_dsp.fm.decimator import Decimator
from airsift_dsp.fm.demodulator import Block, Demodulator, Samples
from airsift_dsp.fm.meter import Meter
from airsift_dsp.fm.rds.decoder import Decoder
from airsift_dsp.fm.rds.station import StationInfo
from airsift_dsp.fm.reception import Reception
from airsift_dsp.fm.resampler import Lowpass, Resampler
from airsift_dsp.kernels.jit import kernel
from airsift_dsp.signals import AUDIO_RATE_HZ, CHUNK_SAMPLES, Audio

_MIDDLE_RATE_HZ = 48_000  # at least; the steep audio filter is cheap at this rate
_AUDIO_EDGE_HZ = 11_500
_DC_CORNER_HZ = 2.0
_FOLLOW_SNR_DB = 6.0  # below this, a neighbour could drag the filter away


@dataclass(frozen=True, slots=True)
class Heard:
    """What one call adds to one station's stream."""

    audio: Audio
    receptions: list[Reception]
    """One for each chunk of the stream, no later than that chunk's last sample."""
    station_info: StationInfo | None = None
    """What RDS has confirmed as of now."""


class Receiver:
    """Audio sample k is the sound at k / 22,050 s of the capture, and comes about 0.2 s later."""

    def __init__(
        self, sample_rate_hz: float, channels: Sequence[Channel], *, rds: bool = True
    ) -> None:
        if not MIN_SAMPLE_RATE_HZ <= sample_rate_hz < math.inf:
            raise ValueError(f"FM needs {MIN_SAMPLE_RATE_HZ} S/s or more, not {sample_rate_hz}")
        if not all(abs(channel.offset_hz) <= sample_rate_hz / 2 for channel in channels):
            raise ValueError(f"a channel lies outside the capture's {sample_rate_hz} Hz")
        self.channels = tuple(channels)
        self._sample_rate_hz = Fraction(sample_rate_hz).limit_denominator(1000)
        self._demodulator = Demodulator(self._sample_rate_hz, [c.offset_hz for c in channels])
        self._meter = Meter(self._demodulator)
        rate_hz = self._demodulator.rate_hz
        factor = rate_hz // _MIDDLE_RATE_HZ
        middle_hz = rate_hz / factor
        rough = Lowpass(float(middle_hz / 2), float(middle_hz - 2 * _AUDIO_EDGE_HZ))
        self._decimate = Decimator(factor, rough.taps(float(rate_hz))[None], len(channels))
        self._deemphasise = Resampler(
            middle_hz,
            Fraction(AUDIO_RATE_HZ),
            [audio_filter(cut_s=c.deemphasis_s) for c in channels],
        )
        self._rds = [Decoder(rate_hz) for _ in channels if rds]
        self._dc = np.zeros(len(channels))
        self._samples, self._audio_samples, self._acquired = 0, 0, False

    def __call__(self, samples: Samples) -> list[Heard]:
        """Takes (n, 2) I and Q as uint8, int8, int16, int32 or float32; one type a stream."""
        audio, receptions = self._receive(self._demodulator(samples))
        self._samples += len(samples)
        return self._heard(audio, receptions, [decoder.info for decoder in self._rds])

    def flush(self) -> list[Heard]:
        """Gives the rest of the stream, and starts afresh."""
        audio, receptions = self._receive(self._demodulator.flush())
        rest = [self._deemphasise(self._decimate.flush()[0]), self._deemphasise.flush()]
        length = round(self._samples * AUDIO_RATE_HZ / self._sample_rate_hz)
        audio.append(self._remove_dc(np.hstack(rest)[:, : length - self._audio_samples].copy()))
        receptions += self._meter.flush(-(-length // CHUNK_SAMPLES))
        self._demodulator.steer(np.zeros(len(self.channels)))  # not before the meter has read it
        self._samples, self._audio_samples, self._acquired = 0, 0, False
        return self._heard(audio, receptions, [decoder.flush() for decoder in self._rds])

    def _receive(
        self, blocks: Iterable[Block]
    ) -> tuple[list[NDArray[np.float32]], list[list[Reception]]]:
        audio, receptions = [], []
        for block in blocks:
            if not self._acquired:
                block = self._acquire(block)
            for chunk in self._meter(block):
                self._follow(chunk)
                receptions.append(chunk)
            for decoder, multiplex in zip(self._rds, block.multiplex, strict=False):
                decoder(multiplex)
            audio.append(self._remove_dc(self._deemphasise(self._decimate(block.multiplex)[0])))
        return audio, receptions

    def _acquire(self, block: Block) -> Block:
        """Twice, since a filter that is far off its carrier measures the distance too short."""
        for _ in range(2):
            self._follow(self._meter.glance(block))
            block = self._demodulator.block()
        self._acquired = True
        return block

    def _follow(self, receptions: list[Reception]) -> None:
        clear = [r.carrier and r.snr_db > _FOLLOW_SNR_DB for r in receptions]
        self._demodulator.steer(np.where(clear, [r.offset_hz for r in receptions], 0.0))

    def _remove_dc(self, audio: NDArray[np.float32]) -> NDArray[np.float32]:
        if audio.size and not self._audio_samples:
            self._dc = audio.mean(axis=1, dtype=float)  # else a tuning error starts with a thump
        self._audio_samples += audio.shape[1]
        _highpass(audio, self._dc, 2 * np.pi * _DC_CORNER_HZ / AUDIO_RATE_HZ)
        return audio

    def _heard(
        self,
        audio: list[NDArray[np.float32]],
        receptions: list[list[Reception]],
        infos: list[StationInfo | None],
    ) -> list[Heard]:
        joined = np.hstack(audio) if audio else np.empty((len(self.channels), 0), np.float32)
        return [
            Heard(row, [chunk[n] for chunk in receptions], infos[n] if infos else None)
            for n, row in enumerate(joined)
        ]


@kernel
def _highpass(audio: NDArray[np.float32], dc: NDArray[np.float64], rate: float) -> None:
    for station in range(len(audio)):
        mean = dc[station]
        for n in range(audio.shape[1]):
            sample = audio[station, n]
            audio[station, n] = sample - mean
            mean = mean * (1 - rate) + sample * rate
        dc[station] = mean
