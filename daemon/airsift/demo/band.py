"""The simulated band: three stereo stations in noise, as a dongle would deliver them."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
import soundfile
import soxr

from airsift.sources.source import Samples
from airsift_dsp.fm.transmitter import Transmitter, to_cu8
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio

DURATION_S = 180
_PEAK = 0.33  # leaves room for pre-emphasis within 75 kHz of deviation
_STEREO_DELAY = 200  # samples: a faint echo makes a side channel from mono


@dataclass(frozen=True)
class DemoStation:
    name: str
    frequency_hz: int
    amplitude: float
    schedule: tuple[tuple[str, int], ...]
    """Each item's audio, and its seconds."""


STATIONS = (
    DemoStation(
        "news",
        99_700_000,
        0.30,
        (("talk-1", 45), ("talk-2", 40), ("music-2", 40), ("talk-3", 40), ("music-1", 15)),
    ),
    DemoStation(
        "variety",
        100_200_000,
        0.12,
        (("music-1", 40), ("talk-3", 35), ("music-3", 45), ("talk-1", 30), ("music-2", 30)),
    ),
    DemoStation(
        "hits",
        100_400_000,
        0.06,
        (("music-3", 45), ("music-2", 45), ("talk-2", 20), ("music-1", 45), ("music-3", 25)),
    ),
)


@dataclass(frozen=True)
class SimulatedBand:
    start: float
    center_hz: int = 100_050_000
    sample_rate_hz: int = 960_000

    def open(self) -> "_Feed":
        return _Feed(self._blocks())

    def __str__(self) -> str:
        return "a simulated band"

    def _blocks(self) -> Iterator[Samples]:
        rng = np.random.default_rng(0)
        on_air = [self._transmit(station) for station in STATIONS]
        for pieces in zip(*on_air, strict=True):
            yield to_cu8(sum(pieces[1:], pieces[0]), noise_lsb=1.0, rng=rng)

    def _transmit(self, station: DemoStation) -> Iterator[Samples]:
        transmitter = Transmitter(self.sample_rate_hz, station.frequency_hz - self.center_hz)
        for name, seconds in station.schedule:
            mid = np.resize(clip(name), seconds * AUDIO_RATE_HZ)
            side = np.roll(mid, _STEREO_DELAY) * np.float32(0.2 * name.startswith("music"))
            for pieces in zip(np.split(mid, 5 * seconds), np.split(side, 5 * seconds), strict=True):
                yield transmitter(*pieces) * np.float32(station.amplitude)
        yield transmitter.flush() * np.float32(station.amplitude)


class _Feed:
    def __init__(self, blocks: Iterator[Samples]) -> None:
        self._blocks = blocks

    def read(self) -> Samples | None:
        return next(self._blocks, None)

    def close(self) -> None:
        """There is nothing to release."""


def clip(name: str) -> Audio:
    """One of the demo's recordings, at a level fit to transmit."""
    with (files("airsift.demo") / "audio" / f"{name}.ogg").open("rb") as file:
        samples, rate_hz = soundfile.read(file, dtype="float32")
    audio: Audio = soxr.resample(samples, rate_hz, AUDIO_RATE_HZ)
    return audio * np.float32(_PEAK / np.abs(audio).max())
