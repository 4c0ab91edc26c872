"""What a scan has found, and the step from carriers as measured to stations on their channels."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from airsift_dsp.fm.rds.station import StationInfo
from airsift_dsp.fm.reception import Reception

CLEAR_SNR_DB = 10.0  # the FM threshold: below it, clicks set in

_RASTER_HZ = 50_000
_OIRT_RASTER_HZ = 10_000  # its channels are 30 kHz apart, and not all on one grid
_OIRT_END_HZ = 75e6


@dataclass(frozen=True)
class Found:
    frequency_hz: int
    snr_db: float
    level_dbfs: float
    offset_hz: int
    """How far above `frequency_hz` the carrier appears."""
    stereo: bool
    rds: StationInfo | None = None


@dataclass(frozen=True)
class Scan:
    stations: list[Found]
    ppm: float | None
    """The correction that the receiver's crystal needs."""
    spectrum: list[tuple[float, float]]
    """Frequencies in Hz, each with its level in dB."""


def on_channels(carriers: Sequence[Reception]) -> tuple[list[Found], float | None]:
    """The stations, and the crystal's error in ppm. Here `offset_hz` is the whole frequency."""
    clear = [c.offset_hz for c in carriers if c.snr_db >= CLEAR_SNR_DB]
    # All carriers are off by much the same, which as an angle cannot be rounded the wrong way.
    turns = [cmath.rect(1, cmath.tau * f / _raster_hz(f)) for f in clear]
    shift = cmath.phase(sum(turns)) / cmath.tau

    def channel_hz(frequency_hz: float) -> int:
        raster_hz = _raster_hz(frequency_hz)
        return raster_hz * round(frequency_hz / raster_hz - shift)

    stations = [
        Found(
            frequency_hz := channel_hz(carrier.offset_hz),
            round(carrier.snr_db, 1),
            round(carrier.level_dbfs, 1),
            round(carrier.offset_hz - frequency_hz),
            carrier.pilot,
        )
        for carrier in carriers
    ]
    # A fast crystal tunes too high, so that stations appear too low.
    errors_ppm = [1e6 * (channel_hz(f) / f - 1) for f in clear]
    return stations, median(errors_ppm) if errors_ppm else None


def _raster_hz(frequency_hz: float) -> int:
    return _OIRT_RASTER_HZ if frequency_hz < _OIRT_END_HZ else _RASTER_HZ
