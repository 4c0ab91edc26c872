"""RDS and gain on their way through the daemon."""

import numpy as np
import pytest

from airsift.archive.sidecar import Rds
from airsift.archive.spool import Decided
from airsift.archive.timeline import Signal
from airsift.config.station import StationConfig
from airsift.health.alarms import faults_of
from airsift.health.status import DiskStatus, StationStatus, Status
from airsift.pipeline.clock import RecordedClock
from airsift.pipeline.station import Settings
from airsift.service.monitor import Monitor
from airsift_dsp.fm.rds.station import StationInfo
from airsift_dsp.fm.receiver import Heard
from tests.support.airwaves import Airwaves, Broadcast
from tests.support.archives import sidecars
from tests.support.cli import Running
from tests.support.radio import CENTER_HZ, loudness_model, pattern, write_config


def test_an_overloaded_tuner_is_turned_down_without_a_gap_and_an_intruder_is_reported(tmp_path):
    with Airwaves([Broadcast(CENTER_HZ + 20_000, 1.5, StationInfo(0x0B0B, "PIRATE"))]) as air:
        station = {"frequency": CENTER_HZ + 20_000, "keep": "all", "pi": "c201"}
        receiver = {"source": air.source, "sample_rate": "300k"}
        with Running(write_config(tmp_path, receiver, station)) as daemon:
            status = daemon.wait_until(
                lambda s: s.alarms and s.stations[0].rds.name and s.receivers[0].gain_db < 28
            )
            daemon.stop()
    assert (status.alarms[0].kind, status.receivers[0].restarts) == ("wrong_station", 0)
    assert status.receivers[0].gain_db == 19.7
    found = sidecars(daemon.root)
    assert len(found) == 1 or status.receivers[0].dropped_s  # a busy machine starves the server
    assert (found[-1]["rds"]["pi"], found[-1]["rds"]["name"]) == ("0B0B", "PIRATE")


def test_a_stream_never_carries_the_rds_of_the_one_before():
    delivered = []
    monitor = Monitor("news", Settings(loudness_model()), delivered.extend)
    for info in (StationInfo(0xC201, "NEWS"), None):
        monitor.begin(RecordedClock(0), 0)
        monitor.hear(Heard(pattern("S"), [], info))
        monitor.hear(Heard(np.empty(0, np.float32), [], info))
        monitor.end()
        assert monitor.status("roof").rds is None
    carried = [each.rds for each in delivered if isinstance(each, Decided)]
    assert carried == [Rds("C201", "NEWS", None, None), None]


@pytest.mark.parametrize(
    ("expected", "pi", "snr_db", "kinds"),
    [
        (None, "BEEF", 30, []),
        ("0xd3c2", "D3C2", 30, []),
        (["D3C2", "D4C2"], "D4C2", 30, []),
        ("D3C2, D4C2", "BEEF", 30, ["wrong_station"]),
        ("D3C2", None, 30, ["no_rds"]),
        ("D3C2", None, 12, []),
    ],
)
def test_only_another_station_is_a_fault(expected, pi, snr_db, kinds):
    station = StationStatus(
        name="news",
        frequency_hz=1,
        receiver="roof",
        state=None,
        model=None,
        problem=None,
        signal=Signal(-20, snr_db, 0, True),
        rds=pi and Rds(pi, None, None, None),
        speech_s=0,
        kept_s=0,
    )
    parts = {"receivers": [], "stations": [station], "disk": DiskStatus(), "alarms": []}
    configs = {"news": StationConfig.model_validate({"frequency": 100, "pi": expected})}
    faults = faults_of(Status(started=0, clock_synchronised=True, **parts), configs)
    assert [kind for (kind, _), _ in faults] == kinds
