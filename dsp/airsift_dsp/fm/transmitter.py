"""A simulated FM station, and the dongle that hears it.

    frequency = offset + FULL_SCALE_HZ (mid + side sin 2p) + 6750 sin p + 3000 rds sin 3p

where p is the pilot's phase.

    transmitter = Transmitter(1e6, 250e3)
    iq = np.concatenate([transmitter(audio), transmitter.flush()])
    samples = to_cu8(0.2 * iq, noise_lsb=1.0, rng=np.random.default_rng(1))
"""

import functools
from fractions import Fraction
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.fm.broadcast import FULL_SCALE_HZ, PILOT_HZ, audio_filter
from airsift_dsp.fm.rds.encoder import Encoder, groups
from airsift_dsp.fm.rds.station import StationInfo
from airsift_dsp.fm.resampler import Resampler
from airsift_dsp.kernels.jit import kernel
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio, Iq

CU8_FULL_SCALE_LSB = 127.5

_PILOT = 6750 / FULL_SCALE_HZ
_RDS = 3000 / FULL_SCALE_HZ
_TURN = 2.0**32  # phases are integers that wrap, and so never lose precision


class Transmitter:
    """Gives IQ of amplitude 1, aligned in time with the audio.

    There is no limiter: audio of 0.5, after pre-emphasis, is the legal 75 kHz of deviation.
    """

    _has_side: bool | None

    def __init__(
        self,
        sample_rate_hz: float,
        offset_hz: float = 0.0,
        *,
        preemphasis_s: float = 50e-6,
        stereo: bool = True,
        station_info: StationInfo | None = None,
    ) -> None:
        rates = Fraction(AUDIO_RATE_HZ), Fraction(sample_rate_hz).limit_denominator(1000)
        # Summing frequency into phase runs half a sample early.
        emphasis = [audio_filter(boost_s=preemphasis_s, delay_s=0.5 / sample_rate_hz)]
        self._mid, self._side = Resampler(*rates, emphasis), Resampler(*rates, emphasis)
        self._sample_rate_hz, self._offset_hz, self._stereo = sample_rate_hz, offset_hz, stereo
        self._rds = station_info and Encoder(rates[1], groups(station_info))
        self._start()

    def __call__(self, audio: Audio, side: Audio | None = None) -> Iq:
        """`audio` is (L + R) / 2. `side` is (L - R) / 2: give it in every call or in none."""
        if side is not None and (len(side) != len(audio) or not self._stereo):
            raise ValueError("a side channel needs stereo, and the length of the audio")
        if len(audio):
            if self._has_side not in (None, side is not None):
                raise ValueError("give a side channel in every call of a stream, or in none")
            self._has_side = side is not None
        mid = self._mid(np.asarray(audio, np.float32)[None])
        return self._modulate(
            mid, mid[:, :0] if side is None else self._side(np.asarray(side, np.float32)[None])
        )

    def flush(self) -> Iq:
        """Gives the rest, up to the end of the audio, and starts afresh."""
        iq = self._modulate(self._mid.flush(), self._side.flush())
        self._start()
        return iq

    def _start(self) -> None:
        self._has_side = None
        self._sent = self._phase = 0

    def _modulate(self, mid: NDArray[np.float32], side: NDArray[np.float32]) -> Iq:
        multiplex, per_hz = mid[0], _TURN / self._sample_rate_hz
        step = round(PILOT_HZ * per_hz)
        pilot = self._sent * step % 2**32
        if self._stereo:
            _add_tone(multiplex, np.float32(_PILOT), pilot, step)
            _add_subcarrier(multiplex, side[0], 2 * pilot, 2 * step)
        if self._rds:
            _add_subcarrier(multiplex, self._rds(len(multiplex)) * _RDS, 3 * pilot, 3 * step)
        iq = np.empty(len(multiplex), np.complex64)
        self._phase = _oscillate(
            multiplex,
            FULL_SCALE_HZ * per_hz,
            round(self._offset_hz * per_hz),
            self._phase,
            iq.view(np.float32),
        )
        self._sent += len(iq)
        return iq


def to_cu8(iq: Iq, *, noise_lsb: float, rng: np.random.Generator) -> NDArray[np.uint8]:
    """What an RTL-SDR makes of `iq`: (n, 2) bytes, clipped at an amplitude of 1.

    `noise_lsb` is the rms of the Gaussian noise added to each of I and Q.
    """
    parts = np.ascontiguousarray(iq, np.complex64).view(np.float32)
    samples = np.empty((len(iq), 2), np.uint8)
    draws = rng.bit_generator.random_raw(len(iq)).view(np.uint16)
    _quantise(parts, draws, _normal_quantiles(), np.float32(noise_lsb), samples.reshape(-1))
    return samples


@functools.cache
def _normal_quantiles() -> NDArray[np.float32]:
    """Looking noise up here is several times faster than drawing it; it ends at 4 sigma."""
    count = 1 << 14
    return np.array([NormalDist().inv_cdf((n + 0.5) / count) for n in range(count)], np.float32)


@kernel
def _quantise(
    parts: NDArray[np.float32],
    draws: NDArray[np.uint16],
    quantiles: NDArray[np.float32],
    noise_lsb: np.float32,
    out: NDArray[np.uint8],
) -> None:
    for n in range(len(parts)):
        level = parts[n] * np.float32(CU8_FULL_SCALE_LSB) + quantiles[draws[2 * n] >> 2] * noise_lsb
        out[n] = np.uint8(min(max(level + np.float32(128), np.float32(0)), np.float32(255)))


@kernel
def _sine(phase: int) -> np.float32:
    """Within 1e-6, in a form that vectorises."""
    turns = np.float32(np.int32(phase)) * np.float32(1 / _TURN)
    x = np.copysign(np.float32(0.25) - abs(np.float32(0.25) - abs(turns)), turns)
    series = np.float32(0)
    for coefficient in (-70.9899330, 81.3403861, -41.3371304, 6.2831640):
        series = series * x * x + np.float32(coefficient)
    return np.float32(series * x)


@kernel
def _add_tone(multiplex: NDArray[np.float32], level: np.float32, phase: int, step: int) -> None:
    for n in range(len(multiplex)):
        multiplex[n] += level * _sine(phase + n * step)


@kernel
def _add_subcarrier(
    multiplex: NDArray[np.float32], signal: NDArray[np.float32], phase: int, step: int
) -> None:
    for n in range(len(signal)):
        multiplex[n] += signal[n] * _sine(phase + n * step)


@kernel
def _oscillate(
    multiplex: NDArray[np.float32], gain: float, step: int, phase: int, out: NDArray[np.float32]
) -> int:
    phases = np.empty(len(multiplex), np.int32)
    for n in range(len(multiplex)):
        phase += int(multiplex[n] * gain) + step
        phases[n] = phase
    for n in range(len(phases)):
        out[2 * n] = _sine(phases[n] + 2**30)
        out[2 * n + 1] = _sine(phases[n])
    return phase % 2**32
