"""Sweeps the band with a tuner.

Each frequency is heard from three tunings, and a station must show in two. An alias or a product of
the tuner depends on the tuning, and does not.
"""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from airsift.config.tuning import DONGLE_RATES_HZ, flat_hz, tune
from airsift.scan.capture import take
from airsift.scan.found import CLEAR_SNR_DB, Found, Scan, on_channels
from airsift.scan.names import with_rds
from airsift.sources.intake import Intake
from airsift.sources.pace import Block
from airsift.sources.source import BUFFER_SAMPLES, Samples, Tuner
from airsift_dsp.fm.gain import better_gain_db
from airsift_dsp.fm.reception import Reception
from airsift_dsp.fm.survey import survey

RATE_HZ = DONGLE_RATES_HZ[-1]
_REACH_HZ = flat_hz(RATE_HZ)
_HOP_HZ = 600_000
_OFF_RASTER_HZ = 25_000  # so that the DC spike lies on no channel
_SAME_HZ = 20_000
_VOTES = 2
_SETTLE_S = 0.25  # for a command to reach the tuner, and the samples before it to reach us
_GAIN_TRIES = 4
_LOOK_S = 0.5
_RDS_S = 5.5


class Dial:
    """An open tuner. It is read all the time, so that no stale samples pile up in its buffers."""

    def __init__(self, tuner: Tuner) -> None:
        self.gain_db = tuner.settings.first_gain_db
        self._automatic = tuner.settings.gain_db is None
        self._feed = replace(tuner, settings=replace(tuner.settings, block_s=0)).open()
        self._events = Intake(self._feed, RATE_HZ, threading.Event()).__iter__()
        next(self._events)  # it has been set up

    def tune(self, center_hz: int) -> Iterator[Samples]:
        """Samples from there, at a fitting gain."""
        self._feed.set_center(center_hz)
        blocks = self._fresh()
        for _ in range(_GAIN_TRIES * self._automatic):
            if (gain_db := better_gain_db(self.gain_db, next(blocks))) == self.gain_db:
                break
            self.gain_db = gain_db
            self._feed.set_gain(gain_db)
            blocks = self._fresh()
        return blocks

    def close(self) -> None:
        self._events.close()

    def _fresh(self) -> Iterator[Samples]:
        since = time.monotonic() + _SETTLE_S + BUFFER_SAMPLES / RATE_HZ
        return (e.samples for e in self._events if isinstance(e, Block) and e.arrived > since)


def sweep(dial: Dial, band_hz: tuple[float, float], progress: Callable[[float], None]) -> Scan:
    """`progress` gets the share that is done."""
    low_hz, high_hz = (100_000 * round(edge_hz / 100_000) for edge_hz in band_hz)
    centers_hz = range(low_hz - _HOP_HZ // 2 + _OFF_RASTER_HZ, high_hz + 3 * _HOP_HZ // 2, _HOP_HZ)
    sightings: list[Reception] = []
    spectrum: list[tuple[float, float]] = []
    for number, center_hz in enumerate(centers_hz):
        progress(number / len(centers_hz) / 2)
        found = survey(take(dial.tune(center_hz), round(_LOOK_S * RATE_HZ)), RATE_HZ)
        near = [r for r in found.stations if abs(r.offset_hz) <= _REACH_HZ]
        sightings += [replace(r, offset_hz=center_hz + r.offset_hz) for r in near]
        spectrum += [
            (center_hz + offset_hz, level_dbfs - dial.gain_db)
            for offset_hz, level_dbfs in zip(found.offsets_hz, found.levels_dbfs, strict=True)
            if abs(offset_hz) <= _HOP_HZ / 2 and low_hz <= center_hz + offset_hz <= high_hz
        ]
    stations, ppm = on_channels(_confirmed(sightings))
    stations = [s for s in stations if band_hz[0] <= s.frequency_hz <= band_hz[1]]
    named = {s.frequency_hz: s for s in _named(dial, stations, progress)}
    return Scan([named.get(s.frequency_hz, s) for s in stations], ppm, spectrum)


def _confirmed(sightings: Sequence[Reception]) -> list[Reception]:
    groups: list[list[Reception]] = []
    for sighting in sorted(sightings, key=lambda r: r.offset_hz):
        if groups and sighting.offset_hz - groups[-1][-1].offset_hz < _SAME_HZ:
            groups[-1].append(sighting)
        else:
            groups.append([sighting])
    return [
        replace(max(group, key=lambda r: r.snr_db), pilot=any(r.pilot for r in group))
        for group in groups
        if len(group) >= _VOTES
    ]


def _named(dial: Dial, stations: list[Found], progress: Callable[[float], None]) -> Iterator[Found]:
    waiting = [station for station in stations if station.snr_db >= CLEAR_SNR_DB]
    count = len(waiting)
    while waiting:
        progress(1 - len(waiting) / count / 2)
        group = [s for s in waiting if s.frequency_hz - waiting[0].frequency_hz <= 2 * _REACH_HZ]
        center_hz, _ = tune([station.frequency_hz for station in group], None, RATE_HZ)
        yield from with_rds(group, dial.tune(center_hz), center_hz, RATE_HZ, _RDS_S)
        waiting = waiting[len(group) :]
