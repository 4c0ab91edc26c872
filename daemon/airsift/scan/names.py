"""Listens to stations for their RDS, no longer than it takes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from airsift.scan.found import Found
from airsift.sources.source import Samples
from airsift_dsp.fm.channel import Channel
from airsift_dsp.fm.receiver import Receiver

_PI_S = 2.0  # a station that has given no PI by now will give no name


def with_rds(
    stations: Sequence[Found],
    blocks: Iterable[Samples],
    center_hz: int,
    rate_hz: int,
    patience_s: float,
) -> list[Found]:
    if not stations:
        return []
    offsets_hz = [station.frequency_hz + station.offset_hz - center_hz for station in stations]
    receiver, heard_s = Receiver(rate_hz, [Channel(offset_hz) for offset_hz in offsets_hz]), 0.0
    for samples in blocks:
        infos = [heard.station_info for heard in receiver(samples)]
        heard_s += len(samples) / rate_hz
        if heard_s >= patience_s or (heard_s >= _PI_S and all(i.name for i in infos if i)):
            break
    return [replace(s, rds=h.station_info) for s, h in zip(stations, receiver.flush(), strict=True)]
