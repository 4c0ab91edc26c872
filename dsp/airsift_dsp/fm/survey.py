"""Which stations a capture holds.

The receiver listens every 50 kHz, and then again exactly on each carrier that it has met. What
remains must not be a spur, an IQ image or part of a neighbour.

    found = survey(samples, 2.4e6)
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.fm.channel import Channel
from airsift_dsp.fm.demodulator import Samples
from airsift_dsp.fm.receiver import Receiver
from airsift_dsp.fm.reception import Reception
from airsift_dsp.fm.spectrum import Spectrum
from airsift_dsp.signals import CHUNK_S, Iq

MIN_S = 0.2
LEVEL_WIDTH_HZ = 25e3

_STEP_HZ = 50e3
_EDGE_HZ = 75e3  # nearer the edge than this, a station's peaks wrap round
_BATCH = 48  # channels at once, which bounds the memory
_NEAR_DC_HZ = 125e3
_MIN_SNR_DB = 3.0  # speech can just be followed
_MIN_SPACING_HZ = 125e3  # of two stations this close, a receiver hears one
_MAX_PART = 1e6  # beyond this a float is damage, not a sample


@dataclass(frozen=True, slots=True)
class Survey:
    stations: list[Reception]
    """From low to high. Each `offset_hz` is from the centre of the capture."""
    offsets_hz: NDArray[np.float64]
    levels_dbfs: NDArray[np.float64]
    """The spectrum: the power within `LEVEL_WIDTH_HZ` around each of `offsets_hz`."""


def survey(samples: Samples, sample_rate_hz: float) -> Survey:
    """Takes from `MIN_S` of samples up to one chunk's worth. Half a second is enough."""
    if not MIN_S <= len(samples) / sample_rate_hz < CHUNK_S:
        raise ValueError(f"a survey takes from {MIN_S} s to {CHUNK_S:.1f} s of samples")
    iq, reach_hz = _to_iq(samples), sample_rate_hz / 2 - _EDGE_HZ
    # A station on the centre is part of the mean, and may be better off with it left in.
    central = _stations(iq, Spectrum(iq, sample_rate_hz), min(reach_hz, _NEAR_DC_HZ))
    iq -= np.complex64(iq.mean(dtype=complex))
    spectrum = Spectrum(iq, sample_rate_hz)
    stations = _clearest(central + _stations(iq, spectrum, reach_hz), _MIN_SPACING_HZ)
    offsets_hz = _grid(sample_rate_hz / 2 - LEVEL_WIDTH_HZ / 2, LEVEL_WIDTH_HZ)
    return Survey(stations, offsets_hz, spectrum.levels_dbfs(offsets_hz, LEVEL_WIDTH_HZ))


def _stations(iq: Iq, spectrum: Spectrum, reach_hz: float) -> list[Reception]:
    def carriers(offsets_hz: Sequence[float]) -> list[Reception]:
        heard = _listen(iq.view(np.float32).reshape(-1, 2), spectrum.sample_rate_hz, offsets_hz)
        return [r for r in heard if r.carrier and abs(r.offset_hz) <= reach_hz]

    met = _clearest(carriers(_grid(reach_hz + _STEP_HZ / 2, _STEP_HZ).tolist()), _STEP_HZ / 2)
    return [
        reception
        for reception in carriers([r.offset_hz for r in met])
        if reception.snr_db >= _MIN_SNR_DB
        and not spectrum.is_skirt(reception.offset_hz)
        and not spectrum.is_spur(reception.offset_hz, reception.snr_db)
        and not spectrum.is_image(reception.offset_hz, reception.snr_db)
    ]


def _to_iq(samples: Samples) -> Iq:
    parts = samples.astype(np.float32, order="C")
    if samples.dtype.kind == "f":
        parts[~(np.abs(parts) < _MAX_PART)] = 0
    else:
        if samples.dtype == np.uint8:
            parts -= 127.5
        parts /= 2.0 ** (8 * samples.itemsize - 1)
    return parts.view(np.complex64).ravel()


def _grid(reach_hz: float, step_hz: float) -> NDArray[np.float64]:
    return step_hz * np.arange(-(reach_hz // step_hz), reach_hz // step_hz + 1)


def _listen(samples: Samples, rate_hz: float, offsets_hz: Sequence[float]) -> list[Reception]:
    receptions = []
    for first in range(0, len(offsets_hz), _BATCH):
        channels = [Channel(offset_hz) for offset_hz in offsets_hz[first : first + _BATCH]]
        receiver = Receiver(rate_hz, channels, rds=False)
        receiver(samples)
        for channel, heard in zip(channels, receiver.flush(), strict=True):
            reception = heard.receptions[0]
            receptions.append(replace(reception, offset_hz=channel.offset_hz + reception.offset_hz))
    return receptions


def _clearest(receptions: list[Reception], spacing_hz: float) -> list[Reception]:
    """Of those that lie closer together than this, the one with the best SNR."""
    kept: list[Reception] = []
    for reception in sorted(receptions, key=lambda r: -r.snr_db):
        if all(abs(reception.offset_hz - other.offset_hz) >= spacing_hz for other in kept):
            kept.append(reception)
    return sorted(kept, key=lambda r: r.offset_hz)
