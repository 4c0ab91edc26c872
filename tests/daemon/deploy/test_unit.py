"""The unit, as systemd's own tools read it. `benchmarks.real_systemd` runs it."""

import subprocess

from airsift.doctor.storage import CLOSED_TO_THE_SERVICE
from tests.support import needs
from tests.support.cli import Running, airsift, wait_for
from tests.support.radio import write_config

UNIT = needs.ROOT / "deploy/airsift.service"


def analyze(*arguments):
    command = [needs.program("systemd-analyze"), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_systemd_finds_nothing_wrong_with_the_unit():
    done = analyze("verify", "--recursive-errors=no", UNIT)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_that_check_would_catch_a_misspelt_key(tmp_path):
    (tmp_path / UNIT.name).write_text(UNIT.read_text().replace("WatchdogSec", "WatchdogSecs"))
    assert analyze("verify", "--recursive-errors=no", tmp_path / UNIT.name).returncode


def test_the_exposure_is_at_most_two_and_a_half():
    done = analyze("security", "--offline=true", "--threshold=25", UNIT)
    assert done.returncode == 0, done.stdout + done.stderr


def test_doctor_knows_which_folders_the_sandbox_closes():
    closes = {  # from systemd.exec(5)
        "ProtectSystem=full": {"/usr", "/boot", "/efi", "/etc"},
        "ProtectHome=read-only": {"/home", "/root", "/run/user"},
        "PrivateTmp=yes": {"/tmp", "/var/tmp"},
    }
    assert set(closes) <= set(UNIT.read_text().splitlines())
    assert set(CLOSED_TO_THE_SERVICE) == set().union(*closes.values())


def test_reload_signals_the_daemon_only_if_it_would_take_the_config(tmp_path, fake_dongle):
    fake_dongle.fault("unplug")
    config = write_config(tmp_path, {})
    good = config.read_text()
    with Running(config, fake_dongle.env) as daemon:
        daemon.wait_for_state("down")
        pid = daemon.process.pid
        config.write_text(good + "statoins: {}\n")
        assert "Did you mean 'stations'?" in airsift("reload", pid, config, code=2).stderr
        config.write_text(good.replace("path: archive", "path: elsewhere"))
        assert "systemctl restart" in airsift("reload", pid, config, code=2).stderr
        config.write_text(good.replace("'off'", "{hosts: radio.example.org}"))
        assert "needs a password" in airsift("reload", pid, config, code=2).stderr
        config.write_text(good)
        airsift("reload", pid, config)
        wait_for(lambda: "Reloaded the config" in daemon.log)
        assert "refused" not in daemon.log
