import json
import sys

import psutil
from prometheus_client.parser import text_string_to_metric_families

from airsift.archive.timeline import Signal, State
from airsift.config.schema import AlarmsConfig
from airsift.health.alarms import Alarms, faults_of
from airsift.health.hooks import run_command
from airsift.health.metrics import render
from airsift.health.status import DiskStatus, ReceiverStatus, StationStatus, Status
from airsift.service.backlog import Backlog, Unheard
from tests.support.archives import decide
from tests.support.cli import wait_for
from tests.support.radio import pattern

NAME = 'a"b\\c'


def status(state=State.SPEECH, problem=None, **disk):
    receiver = ReceiverStatus(
        name="roof",
        source="rtlsdr",
        center_hz=1,
        sample_rate_hz=1,
        state="listening",
        problem=problem,
        lag_s=0.5,
        dropped_s=2,
        restarts=3,
    )
    station = StationStatus(
        name=NAME,
        frequency_hz=1,
        receiver="roof",
        state=state,
        model=None,
        signal=Signal(-20, 30, 5, True),
        problem=None,
        speech_s=60,
        kept_s=70,
    )
    parts = {"receivers": [receiver], "stations": [station], "disk": DiskStatus(**disk)}
    return Status(started=0, clock_synchronised=True, alarms=[], **parts)


def test_each_fault_has_its_kind():
    def kinds(*arguments, **options):
        return [kind for (kind, _), _ in faults_of(status(*arguments, **options))]

    assert kinds(days_left=7.1) == []
    assert kinds(days_left=6.9) == ["disk_filling"]
    assert kinds(State.NO_SIGNAL) == ["no_signal"]
    assert kinds(State.DEAD_AIR) == ["dead_air"]
    assert kinds(problem="unplugged") == ["receiver_down"]


def test_an_alarm_waits_to_be_raised_and_to_be_cleared():
    delays = {"dead_air": {"raise_after": "3 s", "clear_after": "2 s"}}
    alarms = Alarms(AlarmsConfig.model_validate(delays))
    changes, fault = [], {("dead_air", "news"): "silent"}
    for second, mark in enumerate("xx.xxxx..xx...."):
        changes += [(second, up) for _, up in alarms.observe(fault if mark == "x" else {}, second)]
    assert changes == [(6, True), (13, False)]
    assert not alarms.raised


def test_prometheus_reads_the_metrics():
    families = text_string_to_metric_families(render(status(room_bytes=9, days_left=2)).decode())
    found = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert found["airsift_station_snr_db", NAME] == 30
    assert found["airsift_station_speech_seconds_total", NAME] == 60
    assert found["airsift_receiver_dropped_seconds_total", "roof"] == 2
    assert found["airsift_receiver_restarts_total", "roof"] == 3
    assert found["airsift_receiver_lag_seconds", "roof"] == 0.5
    assert found["airsift_disk_left_seconds",] == 172_800


def test_a_command_gets_json_and_neither_a_shell_nor_our_secrets(tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hunter2")
    out = tmp_path / "$(x); y"
    code = "import os, sys; open(sys.argv[1], 'w').write(input() + '\\n' + str(os.environ))"
    run_command([sys.executable, "-c", code, str(out)], {"station": NAME}, 60)
    event, environment = out.read_text().splitlines()
    assert json.loads(event) == {"station": NAME}
    assert "hunter2" not in environment


def test_a_hanging_command_is_killed_with_its_children(tmp_path, caplog):
    run_command(["sh", "-c", f"sleep 99 & echo $! > {tmp_path}/pid; wait"], {}, 1)
    pid = int((tmp_path / "pid").read_text())
    wait_for(lambda: not psutil.pid_exists(pid) or psutil.Process(pid).status() == "zombie", 10)
    run_command([str(tmp_path / "missing")], {}, 1)
    assert [record.message.split()[0] for record in caplog.records] == ["Killed", "Cannot"]


def test_a_long_disk_outage_becomes_one_gap_in_bounded_memory():
    backlog, (decided,) = Backlog(), decide(pattern("S"))
    for _ in range(5000):
        backlog.add(decided, "full")
    items = []
    while heads := backlog.heads():
        items += heads
        backlog.done(*heads)
    assert 100 < len(items) < 200
    assert items[-2:] == [decided, Unheard("news", decided.chunk.end, "full")]
