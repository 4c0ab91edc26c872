import csv
import json

import pytest
import soundfile
import soxr
from typer.testing import CliRunner

from airsift.cli.main import build_app
from airsift.config.quantities import parse_time
from airsift.errors import InputError
from airsift.models.store import save_model
from airsift_dsp.signals import AUDIO_RATE_HZ
from tests.support.archives import NOON, decide, sidecars, store
from tests.support.cli import airsift
from tests.support.radio import write_capture, write_config
from tests.support.sounds import advert, hiss, jingle, join, speech_model, talk


def sounds(config, *arguments):
    """In this process, which has the kernels loaded."""
    command = ["sounds", *map(str, arguments), "--config", str(config)]
    result = CliRunner().invoke(build_app(), command, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def save(path, audio):
    """As an editor would: in stereo, at 44.1 kHz."""
    soundfile.write(path, soxr.resample(audio, AUDIO_RATE_HZ, 44_100)[:, None].repeat(2, 1), 44_100)
    return path


def test_the_daemon_drops_an_advert_records_after_a_jingle_and_reports_both(tmp_path):
    audio = join(talk(2, 0, 2), advert(), hiss(19), jingle() / 20, hiss(7, seed=1))
    write_capture(tmp_path / "band.cu8", {0: audio / 3})
    config = write_config(tmp_path, {"source": "band.cu8", "start": "2026-01-01T12:00Z"})
    save_model(speech_model(threshold=0.01), tmp_path / "loudness.model")
    sounds(config, "add", "soap", save(tmp_path / "soap.mp3", advert()), "--action", "drop")
    news = save(tmp_path / "news.wav", jingle())
    sounds(config, "add", "news", news, "--action", "Record", "--for", "6 s", "-s", "NEWS")
    assert sounds(config, "list").splitlines() == [
        "Name  Length  Action          Stations",
        "news  3.0 s   record 0:00:06  news",
        "soap  20.0 s  drop            all",
    ]
    airsift("run", config)
    recorded = [
        (round(s["offset_s"]), round(s["duration_s"])) for s in sidecars(tmp_path / "archive")
    ]
    assert recorded == [(0, 5), (20, 10), (40, 10)]
    rows = list(csv.DictReader(sounds(config, "report").splitlines()))
    assert [(row["sound"], parse_time(row["start"]) - NOON) for row in rows] == [
        pytest.approx(("news", 41), abs=0.05),
        pytest.approx(("soap", 2), abs=0.05),
    ]
    sounds(config, "remove", "soap")
    assert [sound["name"] for sound in json.loads(sounds(config, "list", "--json"))] == ["news"]
    assert len(sounds(config, "report", "soap").splitlines()) == 2


def test_a_suggestion_can_be_added_by_its_time(tmp_path):
    store(tmp_path, decide(join(advert(), talk(2, 0, 5), advert()), model=speech_model()))
    assert len(sounds(tmp_path, "suggest").splitlines()) == 3
    [found] = json.loads(sounds(tmp_path, "suggest", "--json"))
    assert [airing["station"] for airing in found["airings"]] == ["news", "news"]
    place = ["--heard-on", found["station"], "--from", found["start"], "--to", found["end"]]
    assert "Added 'soap'" in sounds(tmp_path, "add", "soap", *place, "--action", "drop")
    assert sounds(tmp_path, "suggest").startswith("No unknown clip")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("add x missing.wav --action drop", "cannot read"),
        ("add x short.wav --action drop", "too short"),
        ("add x short.wav --action record --for 5", "--for '5' cannot be read"),
        ("add x short.wav --action drop -s hits", "no station 'hits'"),
        ("add x --action drop", "Give either"),
        ("add x short.wav --heard-on news --action drop", "Give either"),
        ("remove x", "no sound 'x'"),
        ("report x", "no sound 'x'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(tmp_path, monkeypatch, arguments, reason):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "short.wav", talk(1, 1, 1))
    with pytest.raises(InputError, match=reason):
        sounds(tmp_path, *arguments.split())
