"""Scans a recorded capture."""

import itertools
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np

from airsift.errors import InputError
from airsift.scan.found import Scan, on_channels
from airsift.scan.names import with_rds
from airsift.sources.source import Feed, Samples, Source
from airsift_dsp.fm.survey import MIN_S, survey

_SURVEY_S = (0.5, 3.0)  # the longer outlasts a pause in the talk of a mono station
_SURVEY_SAMPLES = 8_000_000  # between those, this bounds the memory
_RDS_S = 12.0


def scan_capture(source: Source, band_hz: tuple[float, float]) -> Scan:
    center_hz, rate_hz = source.center_hz, source.sample_rate_hz
    wanted_s = min(max(_SURVEY_SAMPLES / rate_hz, _SURVEY_S[0]), _SURVEY_S[1])
    with closing(source.open()) as feed:
        blocks = _blocks(feed)
        head = take(blocks, round(wanted_s * rate_hz))
        if len(head) < MIN_S * rate_hz:
            raise InputError(f"{source} holds {len(head) / rate_hz:.2f} s. Record a second or more")
        found = survey(head[: round(wanted_s * rate_hz)], rate_hz)
        carriers = [replace(r, offset_hz=center_hz + r.offset_hz) for r in found.stations]
        stations, ppm = on_channels(carriers)
        stations = [s for s in stations if band_hz[0] <= s.frequency_hz <= band_hz[1]]
        stations = with_rds(stations, itertools.chain([head], blocks), center_hz, rate_hz, _RDS_S)
    frequencies_hz = (center_hz + found.offsets_hz).tolist()
    return Scan(stations, ppm, list(zip(frequencies_hz, found.levels_dbfs.tolist(), strict=True)))


def _blocks(feed: Feed) -> Iterator[Samples]:
    while (block := feed.read()) is not None:
        yield block


def take(blocks: Iterator[Samples], count: int) -> Samples:
    """Whole blocks, until they make `count` samples or there are no more."""
    taken: list[Samples] = []
    for block in blocks:
        taken.append(block)
        if (count := count - len(block)) <= 0:
            break
    return np.concatenate(taken) if taken else np.empty((0, 2), np.uint8)
