"""The daemon on the fake dongle, through the real pyrtlsdr and the real rtl_tcp."""

import json
import signal
import socket
import time

import numpy as np
import psutil
import pytest
import soundfile

from airsift.archive import coverage
from airsift.archive.overrides import Overrides, write_overrides
from airsift.archive.spool import spools
from airsift.archive.timeline import Chunk, Gap, Span
from airsift_dsp.signals import CHUNK_SAMPLES
from tests.support import needs
from tests.support.archives import entries, ffmpeg_pcm, pcm, sidecars
from tests.support.cli import Running, airsift, wait_for
from tests.support.radio import pattern, write_capture, write_config


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    return write_capture(tmp_path_factory.mktemp("air") / "talk.cu8", {0: pattern("SS")})


def assert_every_second_is_explained(root):
    spans = entries(root, Span)
    runs = coverage.stretches(spans, spans[0].start, spans[-1].end)
    assert coverage.NOT_RUNNING not in {run.reason for run in runs}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_the_dongle_is_set_up_and_a_stop_writes_out_what_is_pending(
    tmp_path, fake_dongle, talk, number
):
    settings = {"serial": "00000010", "gain": "19.7 dB", "ppm": -12, "bias_tee": True}
    env = fake_dongle.play(talk) | {"FAKE_RTLSDR_SERIALS": "8,00000010"}
    with Running(write_config(tmp_path, settings), env) as daemon:
        daemon.wait_for_state("listening")
        began = time.time()
        report = json.loads(airsift("status", tmp_path / "airsift.yaml", "--json").stdout)
        (child,) = psutil.Process(daemon.process.pid).children()
        stopped = time.time()
        daemon.stop(number)
    assert report["healthy"]
    assert not child.is_running()
    for call in ("sample_rate 250000", "center_freq 100000000", "tuner_gain 197", "bias_tee 1"):
        assert f"00000010 set_{call} -> 0" in fake_dongle.calls
    assert "00000010 set_freq_correction -12" in fake_dongle.calls
    chunks = entries(daemon.root, Chunk)
    assert chunks[0].start < began
    assert chunks[-1].end > stopped - 0.6  # a block is 0.52 s at this rate
    assert sidecars(daemon.root)[0]["clock_synchronised"] in (True, False)


def test_real_audio_in_real_time_gives_the_right_segment_and_no_drop(tmp_path, fake_dongle):
    def first(label, seconds):
        paths = sorted(needs.shared(f"corpus/test/{label}").glob("[el]*.ogg"))[:4]
        clips = [soundfile.read(path, dtype="float32")[0] for path in paths]
        joined = np.concatenate([0.25 * clip / np.abs(clip).max() for clip in clips])
        return joined[: seconds * CHUNK_SAMPLES // 5]

    audio = np.concatenate([first("music", 15), first("speech", 10), first("music", 15)])
    capture = write_capture(tmp_path / "air.cu8", {300_000: audio}, rate_hz=2_400_000)
    config = write_config(tmp_path, {"sample_rate": "2.4M"}, {"frequency": 100.3, "model": None})
    with Running(config, fake_dongle.play(capture, loop=False)) as daemon:
        status = daemon.wait_until(lambda status: status.receivers[0].restarts, 120)
        daemon.stop()
    capture.unlink()
    assert "dropped" not in fake_dongle.calls
    assert status.receivers[0].dropped_s == 0
    recorded = pcm(sidecars(daemon.root)[0]["path"]) / 32768
    assert np.corrcoef(recorded, audio[2 * CHUNK_SAMPLES : 6 * CHUNK_SAMPLES])[0, 1] > 0.99


@pytest.mark.parametrize("link", ["usb", "rtl_tcp"])
def test_every_fault_is_noticed_mended_and_explained(tmp_path, fake_dongle, talk, link):
    env = fake_dongle.play(talk)
    source = "rtlsdr" if link == "usb" else fake_dongle.serve_rtl_tcp()
    with Running(write_config(tmp_path, {"source": source}), env) as daemon:
        daemon.wait_for_state("listening")
        process = psutil.Process(daemon.process.pid)
        descriptors = process.num_fds()
        for fault in ["zeros", "stall", "unplug", "crash", "hang"]:
            fake_dongle.fault(fault)
            assert daemon.wait_for_state("down").receivers[0].problem
            fake_dongle.fault(None)
            if link == "rtl_tcp" and fault in ("unplug", "crash", "hang"):  # these outlast it
                fake_dongle.kill_rtl_tcp()
                fake_dongle.serve_rtl_tcp(int(source.rpartition(":")[2]))
            daemon.wait_for_state("listening")
        wait_for(lambda: process.num_fds() <= descriptors)
        assert len(process.children()) == (link == "usb")
        daemon.stop()
    reasons = " ".join(gap.reason for gap in entries(daemon.root, Gap))
    assert "constant samples" in reasons
    assert "no samples arrive" in reasons
    assert link != "usb" or ("unplugged" in reasons and "crashed" in reasons)
    assert len(sidecars(daemon.root)) >= 6
    assert_every_second_is_explained(daemon.root)


def test_an_absent_or_busy_dongle_is_waited_for_with_an_alarm_and_a_remedy(
    tmp_path, fake_dongle, talk
):
    fault, events = tmp_path / "fault", tmp_path / "events"
    config = write_config(
        tmp_path,
        {"recovery_command": ["rm", str(fault)]},
        alarms={"receiver_down": {"raise_after": "0 s", "clear_after": "0 s"}},
        hook={"command": ["tee", "-a", str(events)]},
    )
    fake_dongle.fault("unplug")
    with Running(config, fake_dongle.play(talk)) as daemon:
        daemon.wait_until(lambda status: status.receivers[0].problem == "no dongle is plugged in")
        fake_dongle.fault("busy")
        daemon.wait_until(lambda status: "busy" in (status.receivers[0].problem or ""))
        daemon.wait_until(lambda status: status.healthy)
        daemon.stop()
    told = [json.loads(line) for line in events.read_text().splitlines()]
    assert [event.get("state") for event in told if event["event"] == "alarm"] == [
        "raised",
        "cleared",
    ]


def test_a_server_that_never_greets_is_given_up_while_others_carry_on(tmp_path, fake_dongle, talk):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        receivers = {
            "near": {"center": 100, "sample_rate": "250k"},
            "far": {"source": f"rtl_tcp://127.0.0.1:{silent.getsockname()[1]}"},
        }
        stations = {"news": {"frequency": 100}, "other": {"frequency": 90}}
        config = write_config(tmp_path, {}, receivers=receivers, stations=stations)
        with Running(config, fake_dongle.play(talk)) as daemon:
            status = daemon.wait_until(
                lambda s: [r.state for r in s.receivers] == ["listening", "down"]
            )
            assert "another client" in status.receivers[1].problem
            assert "another client" in airsift("status", config, code=1).stdout
            daemon.stop()


def test_dropped_samples_are_found_by_the_clock(tmp_path, fake_dongle):
    capture = write_capture(tmp_path / "air.cu8", {0: pattern("S")}, rate_hz=2_400_000)
    with Running(
        write_config(tmp_path, {"sample_rate": "2.4M"}), fake_dongle.play(capture)
    ) as daemon:
        daemon.wait_for_state("listening")
        (child,) = psutil.Process(daemon.process.pid).children()
        child.suspend()
        time.sleep(2)
        child.resume()
        status = daemon.wait_until(lambda status: status.receivers[0].dropped_s)
        daemon.stop()
    buffers = sum(int(line.split()[2]) for line in fake_dongle.calls.splitlines() if "drop" in line)
    assert status.receivers[0].dropped_s == pytest.approx(buffers * 131_072 / 2.4e6, abs=0.1)
    assert "samples were dropped" in {gap.reason for gap in entries(daemon.root, Gap)}
    assert_every_second_is_explained(daemon.root)


def test_after_kill_9_the_next_start_publishes_what_was_decided(tmp_path, fake_dongle, talk):
    config, rng = (
        write_config(tmp_path, {}, storage={"split_after": "15 s"}),
        np.random.default_rng(0),
    )
    for _ in range(3):
        with Running(config, fake_dongle.play(talk, speed=40)) as daemon:
            daemon.wait_until(lambda status: status.stations[0].kept_s)
            children = psutil.Process(daemon.process.pid).children()
            time.sleep(rng.uniform(0.1, 1))
        wait_for(lambda: all(not c.is_running() or c.status() == "zombie" for c in children))  # noqa: B023
    decided = sum(chunk.kept for chunk in entries(daemon.root, Chunk))
    fake_dongle.fault("unplug")
    with Running(config, fake_dongle.env) as daemon:
        daemon.wait_for_state("down")
        daemon.stop()
    found = sidecars(daemon.root)
    published = sum(len(ffmpeg_pcm(sidecar["path"])) for sidecar in found) / CHUNK_SAMPLES
    assert 0 < decided <= published <= decided + 3  # a kill can fall between spool and timeline
    assert len({(sidecar["start"], sidecar["offset_s"]) for sidecar in found}) == len(found)
    assert not spools(daemon.root)
    assert not list(daemon.root.rglob("*.part"))


def test_a_reload_leaves_no_gap_and_a_bad_one_is_refused(tmp_path, fake_dongle, talk):
    config = write_config(tmp_path, {})
    with Running(config, fake_dongle.play(talk, speed=10)) as daemon:
        model = daemon.wait_for_state("listening").stations[0].model
        assert "another airsift" in airsift("run", config, code=2).stderr
        config.write_text("storage: [")
        daemon.process.send_signal(signal.SIGHUP)
        wait_for(lambda: "the old one stays" in daemon.log)
        assert daemon.wait_until(lambda status: status.alarms).alarms[0].kind == "config"
        write_config(tmp_path, {}, {"model": None, "keep": "all"})
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_until(lambda status: status.stations[0].model != model)
        daemon.wait_until(lambda status: status.healthy)
        assert fake_dongle.calls.count(" open ") == 1
        write_config(tmp_path, {"ppm": 5})
        daemon.process.send_signal(signal.SIGHUP)
        wait_for(lambda: "set_freq_correction 5" in fake_dongle.calls)
        daemon.stop()
    assert sum(sidecar["offset_s"] > 0 for sidecar in sidecars(daemon.root)) == 0


def test_the_daemon_follows_the_consoles_overrides(tmp_path, fake_dongle):
    music = write_capture(tmp_path / "air.cu8", {0: pattern(".")})
    with Running(write_config(tmp_path, {}), fake_dongle.play(music, speed=20)) as daemon:
        status = daemon.wait_until(lambda status: status.stations[0].state == "garbage")
        assert status.stations[0].kept_s == 0
        write_overrides(daemon.root, "news", Overrides(keep_all_until=time.time() + 86_400))
        daemon.wait_until(lambda status: status.stations[0].kept_s)


def test_an_unmounted_disk_is_waited_for_and_nothing_is_lost(tmp_path, fake_dongle, talk):
    with Running(write_config(tmp_path, {}), fake_dongle.play(talk, speed=10)) as daemon:
        daemon.wait_until(lambda status: status.stations[0].kept_s)
        daemon.root.rename(tmp_path / "away")
        status = daemon.wait_until(lambda status: status.alarms)
        assert "mount its disk" in status.alarms[0].message
        daemon.wait_until(lambda now: now.stations[0].kept_s > status.stations[0].kept_s + 10)
        assert not daemon.root.exists()
        (tmp_path / "away").rename(daemon.root)
        daemon.wait_until(lambda status: not status.disk.problem)
        daemon.stop()
    recorded = pcm(*(sidecar["path"] for sidecar in sidecars(daemon.root))) / 32768
    assert np.corrcoef(recorded, np.resize(pattern("SS"), len(recorded)))[0, 1] > 0.99


def test_systemd_hears_ready_and_the_watchdog_while_waiting_for_a_dongle(tmp_path, fake_dongle):
    needs.module("systemd.daemon")
    fake_dongle.fault("unplug")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address := f"\0airsift-test-{time.time_ns()}")
        systemd.settimeout(60)
        env = fake_dongle.env | {"NOTIFY_SOCKET": f"@{address[1:]}"}
        with Running(write_config(tmp_path, {}), env) as daemon:
            assert systemd.recv(4096) == b"READY=1"
            wait_for(lambda: b"no dongle is plugged in\nWATCHDOG=1" in systemd.recv(4096))
            daemon.process.terminate()
            wait_for(lambda: systemd.recv(4096).startswith(b"STOPPING=1"))
