"""`airsift run` on files, and the commands that read what it stored."""

import csv
import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys

import httpx
import numpy as np
import pytest
import soundfile

from airsift.archive.timeline import Chunk, State
from airsift.demo.band import clip
from airsift_dsp.signals import AUDIO_RATE_HZ, CHUNK_S, CHUNK_SAMPLES
from tests.support import needs
from tests.support.archives import NOON, entries, pcm, record, sidecars
from tests.support.cli import AIRSIFT, airsift
from tests.support.radio import CENTER_HZ, pattern, write_capture, write_config


def test_a_capture_comes_out_as_its_speech(tmp_path):
    audio = pattern("...SS...")
    capture = write_capture(tmp_path / "air.cu8", {0: audio})
    os.utime(capture, (NOON + 8 * CHUNK_S,) * 2)
    log = tmp_path / "events"
    hook = {"command": [sys.executable, "-c", f"open({str(log)!r}, 'a').write(input())"]}
    airsift("run", write_config(tmp_path, {"source": "air.cu8"}, hook=hook))

    (sidecar,) = sidecars(tmp_path / "archive")
    assert sidecar["path"].name == "news_20260101T120009Z.flac"
    assert sidecar["frequency_hz"] == CENTER_HZ
    assert sidecar["reception"]["pilot"]
    error = pcm(sidecar["path"]) / 32768 - audio[2 * CHUNK_SAMPLES : 6 * CHUNK_SAMPLES]
    assert error.std() < 0.003  # a slip of one sample would give ten times that
    event = json.loads(log.read_text())
    assert (event["event"], event["path"]) == ("recording", str(sidecar["path"]))


def test_several_receivers_and_every_sample_format_run_at_once(tmp_path):
    raw = np.fromfile(write_capture(tmp_path / "a.cu8", {0: pattern("S")}), np.uint8) - 127.5
    np.floor(raw).astype("i1").tofile(tmp_path / "b.cs8")
    (raw * 256).astype("<i2").tofile(tmp_path / "c.cs16")
    (tmp_path / "d.cf32").write_bytes((raw / 128).astype("<f4").tobytes() + b"odd")
    names = ["a.cu8", "b.cs8", "c.cs16", "d.cf32"]
    config = write_config(
        tmp_path,
        {},
        receivers={n: {"source": n, "center": "100M", "sample_rate": "250k"} for n in names},
        stations={n: {"frequency": 100, "receiver": n, "keep": "all"} for n in names},
    )
    airsift("run", config)
    found = sidecars(tmp_path / "archive")
    assert sorted(sidecar["station"] for sidecar in found) == names
    for sidecar in found:
        assert (pcm(sidecar["path"])[:CHUNK_SAMPLES] / 32768 - pattern("S")).std() < 0.01


def test_a_tuning_error_changes_no_decision(tmp_path):
    audio = np.concatenate([clip(name)[: 15 * AUDIO_RATE_HZ] for name in ("music-1", "talk-1")])
    write_capture(tmp_path / "air.cu8", {0: audio}, rate_hz=960_000)
    stations = {str(error): {"frequency": CENTER_HZ + error} for error in (0, -30_000, 30_000)}
    receiver = {"source": "air.cu8", "sample_rate": 960_000}
    airsift("run", write_config(tmp_path, receiver, stations=stations))
    exact, *others = ([c.state for c in entries(tmp_path / "archive", Chunk, s)] for s in stations)
    assert set(exact) == {State.SPEECH, State.GARBAGE}
    assert others == [exact, exact]


def test_real_receiver_noise_is_no_signal(tmp_path):
    capture = needs.shared("captures/nostation_rtl_2048k.cu8")
    receiver = {"source": str(capture), "sample_rate": "2.048M"}
    logged = airsift("run", write_config(tmp_path, receiver, {"frequency": 100.3})).stderr
    assert "holds no signal for news" in logged
    assert {chunk.state for chunk in entries(tmp_path / "archive", Chunk)} == {State.NO_SIGNAL}
    assert not sidecars(tmp_path / "archive")


def test_an_empty_capture_is_called_so(tmp_path):
    (tmp_path / "air.cu8").touch()
    assert "no samples" in airsift("run", write_config(tmp_path, {"source": "air.cu8"})).stderr


def test_check_refuses_a_file_as_the_storage_folder(tmp_path):
    (tmp_path / "archive").touch()
    assert "is a file" in airsift("check", write_config(tmp_path, {}), code=2).stderr


def test_a_real_station_is_received(tmp_path):
    capture = needs.shared("captures/wxrt_93.1M_256k.cs16")
    receiver = {"source": str(capture), "sample_rate": "256k", "center": 93.1}
    airsift("run", write_config(tmp_path, receiver, {"frequency": 93.1, "keep": "all"}))
    (sidecar,) = sidecars(tmp_path / "archive")
    assert sidecar["reception"]["pilot"]
    assert sidecar["reception"]["offset_hz"] == pytest.approx(2000, abs=500)


def test_a_damaged_model_fails_check_but_keeps_the_audio_with_an_alarm(tmp_path):
    write_capture(tmp_path / "air.cu8", {0: pattern("..")})
    config = write_config(tmp_path, {"source": "air.cu8"})
    (tmp_path / "loudness.model").write_text("{")
    assert "damaged" in airsift("check", config, code=2).stderr
    assert "Alarm raised for news" in airsift("run", config).stderr
    assert sidecars(tmp_path / "archive")[0]["scores"] == [None, None]


def test_the_demo_keeps_the_talk_and_lists_its_files(tmp_path):
    output = airsift("demo", "-o", tmp_path).stdout
    found = sidecars(tmp_path)
    assert all(str(sidecar["path"]) in output for sidecar in found)
    for station, talk in {"news": [(0, 85), (125, 165)], "hits": [(90, 110)]}.items():
        ours = [s for s in found if s["station"] == station]
        assert len(ours) == len(talk)
        for sidecar, (start_s, end_s) in zip(ours, talk, strict=True):
            assert start_s - 11 < sidecar["offset_s"] <= start_s
            assert end_s <= sidecar["offset_s"] + sidecar["duration_s"] < end_s + 11


def test_in_a_terminal_the_demo_serves_its_console_until_it_is_stopped(tmp_path):
    ours, theirs = pty.openpty()
    with subprocess.Popen([*AIRSIFT, "demo", "-o", tmp_path], stdout=theirs) as demo:
        os.close(theirs)
        with os.fdopen(ours, errors="replace") as terminal:
            try:
                url = next(filter(None, (re.search(r"http://\S+", line) for line in terminal)))[0]
                answer = httpx.get(f"{url}api/stations", trust_env=False).json()
            finally:
                demo.send_signal(signal.SIGINT)
            assert demo.wait(30) == 0
    assert [station["name"] for station in answer["stations"]] == ["news", "variety", "hits"]


@pytest.fixture
def archive(tmp_path):
    record(tmp_path / "a", "SS...SS")
    record(tmp_path / "a", "S", "=Ràdio", NOON + 86_400)
    return tmp_path / "a"


def test_list_selects_by_station_and_time(archive):
    def listed(*options):
        return [
            r["start"][:19] for r in json.loads(airsift("list", archive, "--json", *options).stdout)
        ]

    assert listed("--day", "2026-01-01") == ["2026-01-01T12:00:00", "2026-01-01T12:00:19"]
    assert listed("--from", "2026-01-01 13:00:16+01:00", "-s", "NEWS") == ["2026-01-01T12:00:19"]
    assert str(next(archive.glob("=*/*/*.flac"))) in airsift("list", archive).stdout
    assert "It has: =Ràdio, news" in airsift("list", archive, "-s", "nws", code=2).stderr
    assert "not a time" in airsift("list", archive, "--from", "01/02/2026", code=2).stderr


def test_export_joins_and_trims_audio_and_never_overwrites(archive, tmp_path):
    out, span = (
        tmp_path / "talk.flac",
        ["--from", "2026-01-01T12:00:02", "--to", "2026-01-01T12:01"],
    )
    airsift("export", archive, "-o", out, *span)
    whole = pcm(*sorted(archive.glob("news/*/*.flac")))
    np.testing.assert_array_equal(pcm(out), whole[2 * AUDIO_RATE_HZ :])
    assert "exists" in airsift("export", archive, "-o", out, code=2).stderr
    assert soundfile.info(out).frames
    assert "one station" in airsift("export", archive, "-o", tmp_path / "all.wav", code=2).stderr
    assert not (tmp_path / "all.wav").exists()


def test_exported_text_is_no_formula(archive, tmp_path):
    airsift("export", archive, "-o", tmp_path / "all.csv")
    with (tmp_path / "all.csv").open(encoding="utf-8-sig") as file:
        assert [row["station"] for row in csv.DictReader(file)] == ["news", "news", "'=Ràdio"]


def test_a_copy_of_the_files_alone_is_an_archive(archive):
    shutil.rmtree(archive / ".airsift")
    assert len(json.loads(airsift("list", archive, "--json").stdout)) == 3
    report = json.loads(airsift("status", archive, "--json", code=1).stdout)
    assert not report["running"]
    assert report["last_day"]["news"]["not_listening"] == {"airsift was not running": 86_400}
