"""`airsift doctor` as a user runs it, on the fake dongle."""

import json
import socket

import pytest

from tests.support.cli import Running, airsift
from tests.support.dongle import free_port
from tests.support.radio import write_config


@pytest.fixture
def dongle(tmp_path, fake_dongle):
    (tmp_path / "band.cu8").write_bytes(bytes(range(256)) * 1000)
    fake_dongle.play(tmp_path / "band.cu8")
    return fake_dongle


def test_a_sound_set_up_passes_lists_its_serials_and_is_left_untouched(tmp_path, dongle):
    config = write_config(tmp_path, {"serial": "00000010"})
    env = dongle.env | {"FAKE_RTLSDR_SERIALS": "00000010,roof"}
    said = airsift("doctor", config, env=env).stdout
    assert "plugged in: 00000010, roof" in said
    assert "rtlsdr 00000010 delivers samples" in said
    assert not (tmp_path / "archive").exists()


def test_it_is_right_while_the_daemon_holds_the_dongle(tmp_path, dongle):
    config = write_config(tmp_path, {}, web={"listen": f"127.0.0.1:{free_port()}"})
    with Running(config, dongle.env) as daemon:
        daemon.wait_for_state("listening")
        (tmp_path / "held").write_text("busy")  # as a second process would find it
        env = dongle.env | {"FAKE_RTLSDR_FAULT_FILE": str(tmp_path / "held")}
        said = airsift("doctor", config, env=env).stdout
    assert "plugged in: 00000001" in said
    assert "receiver roof: rtlsdr is listening" in said


def test_several_faults_are_named_in_one_run_each_with_its_cure(tmp_path, dongle):
    dongle.fault("busy")
    (tmp_path / "archive").touch()
    with socket.create_server(("127.0.0.1", 0)) as server:
        web = {"listen": f"127.0.0.1:{server.getsockname()[1]}"}
        config = write_config(tmp_path, {}, web=web, hook={"command": ["no-such-program"]})
        findings = json.loads(airsift("doctor", config, "--json", env=dongle.env, code=1).stdout)
    faults = {each["subject"]: each for each in findings if each["level"] == "fault"}
    assert "busy" in faults["receiver roof"]["message"]
    assert "is a file" in faults["storage"]["message"]
    assert "(process " in faults["console"]["message"]
    assert "no-such-program" in faults["hook"]["message"]
    assert all(each["cure"] for each in faults.values())


def test_a_bad_config_is_a_finding_and_serials_are_still_listed(tmp_path, dongle):
    (config := tmp_path / "airsift.yaml").write_text("statoins: {}\n")
    said = airsift("doctor", config, env=dongle.env, code=1).stdout
    assert "airsift.yaml:1: statoins: unknown key" in said
    assert "plugged in: 00000001" in said
