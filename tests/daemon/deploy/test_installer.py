"""The installer's decisions, in a folder that stands for a machine.

`benchmarks.real_systemd` runs it against the real apt, pip and systemd.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from airsift.config.load import load_config
from tests.support import needs

STOOD_IN_FOR = """apt-get dpkg-query getconf groupadd id install journalctl modprobe python3 runuser
    sleep sync systemctl udevadm useradd usermod"""


class Box:
    def __init__(self, folder):
        self.root, self.source = folder / "root", folder / "my downloads"
        for name in ("usr/bin", "run/systemd/system"):
            (self.root / name).mkdir(parents=True)
        for name in STOOD_IN_FOR.split():
            (self.root / "usr/bin" / name).symlink_to(Path(__file__).with_name("stand_in.sh"))
        self.stop()
        for name in ("config", "deploy"):
            shutil.copytree(needs.ROOT / name, self.source / name)
        for name in ("daemon", "dsp"):
            (self.source / name).mkdir()
        (self.source / "pyproject.toml").touch()
        self.config = self.root / "etc/airsift/airsift.yaml"
        self.unit = self.root / "etc/systemd/system/airsift.service"

    def install(self, *arguments, code=0, **env):
        (self.root / "calls").touch()
        env |= {
            "AIRSIFT_INSTALL_ROOT": str(self.root),
            "PATH": f"{self.root}/usr/bin:{os.environ['PATH']}",
        }
        command = [needs.program("bash"), self.source / "deploy/install.sh", *arguments]
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    def stop(self):
        (self.root / "ActiveState").write_text("inactive")
        (self.root / "MainPID").write_text("0")

    def bring_new_version(self, flaw="none"):
        (self.source / "deploy" / flaw).touch()
        with (self.source / "deploy/airsift.service").open("a") as unit:
            unit.write("# new\n")

    @property
    def pid(self):
        return int((self.root / "MainPID").read_text())

    @property
    def running(self):
        """The release."""
        return self.pid and Path((self.root / f"proc/{self.pid}/cmdline").read_text()).parents[1]

    @property
    def linked(self):
        return (self.root / "opt/airsift/current").readlink()

    @property
    def releases(self):
        return list((self.root / "opt/airsift/releases").iterdir())


@pytest.fixture
def bare(tmp_path):
    needs.program("flock")
    return Box(tmp_path)


@pytest.fixture
def box(bare):
    bare.install()
    return bare


def test_a_first_install_starts_the_service_and_says_that_deletion_is_off(bare):
    said = bare.install()
    assert bare.running == bare.linked
    assert "systemctl enable" in (bare.root / "calls").read_text()
    assert "Deletion is off" in said
    assert "when_full: delete_oldest" in said
    assert (bare.root / "etc/airsift/secrets.env").stat().st_mode & 0o777 == 0o600


def test_its_config_is_the_example_with_storage_under_var(box):
    installed, example = map(load_config, (box.config, needs.ROOT / "config/airsift.yaml"))
    assert installed.storage.path == Path("/var/lib/airsift/recordings")
    assert installed.storage.when_full == "wait"
    assert installed.stations == example.stations


def test_the_advice_on_deletion_works(box):
    box.config.write_text(box.config.read_text().replace("# when_full", "when_full"))
    assert load_config(box.config).storage.when_full == "delete_oldest"
    assert "Deletion is off" not in box.install()


def test_a_second_install_builds_nothing_and_restarts_nothing(box):
    pid = box.pid
    box.install(FAIL="-m venv|-m pip|systemctl restart")
    assert box.pid == pid


def test_an_upgrade_replaces_the_program_and_keeps_the_users_files(box):
    old, secrets = box.linked, box.config.with_name("secrets.env")
    for file in (box.config, secrets):
        file.write_text("mine")
    box.bring_new_version()
    box.install()
    assert box.releases == [box.running] == [box.linked] != [old]
    assert box.unit.read_text().endswith("# new\n")
    assert box.config.read_text() == secrets.read_text() == "mine"


@pytest.mark.parametrize("step", ["apt-get", "-m venv", "requirements.txt", "demo", "check"])
def test_an_upgrade_that_fails_before_the_switch_never_stops_the_old_version(box, step):
    old, pid = box.linked, box.pid
    box.bring_new_version()
    assert "Nothing was upgraded" in box.install(code=1, FAIL=f"(^| ){step} |/{step}$")
    assert (box.linked, box.pid) == (old, pid)
    box.install()
    assert box.releases == [box.running] != [old]


@pytest.mark.parametrize("flaw", ["does-not-start", "crashes"])
def test_a_version_that_does_not_stay_up_is_rolled_back_with_its_unit(box, flaw):
    old, unit = box.linked, box.unit.read_text()
    box.bring_new_version(flaw)
    assert "The old version stays" in box.install(code=1)
    assert box.running == box.linked == old
    assert box.unit.read_text() == unit


def test_a_failure_during_the_switch_is_rolled_back_too(box):
    old, pid, unit = box.linked, box.pid, box.unit.read_text()
    box.bring_new_version()
    box.install(code=1, FAIL="daemon-reload")
    assert (box.linked, box.pid, box.unit.read_text()) == (old, pid, unit)


def test_an_upgrade_leaves_a_stopped_service_stopped(box):
    box.stop()
    box.bring_new_version()
    box.install(FAIL="systemctl (restart|enable)")
    assert not box.running


def test_uninstall_keeps_recordings_and_config_and_can_be_repeated(box):
    (box.root / "var/lib/airsift/news.flac").write_text("speech")
    box.install("--uninstall")
    box.install("--uninstall")
    assert not box.running
    folders = ("etc", "opt", "var", "usr/local")
    left = [p for name in folders for p in (box.root / name).rglob("*") if not p.is_dir()]
    assert {path.name for path in left} == {"airsift.yaml", "secrets.env", "news.flac"}


@pytest.mark.parametrize(
    ("arguments", "env", "reason"),
    [([], {"BITS": "32"}, "64-bit"), ([], {"USER_ID": "1000"}, "sudo"), (["-x"], {}, "unknown")],
)
def test_it_refuses_before_it_changes_anything(bare, arguments, env, reason):
    assert reason in bare.install(*arguments, code=1, **env)
    assert not (bare.root / "etc").exists()


def test_the_scripts_pass_shellcheck():
    scripts = [*needs.ROOT.glob("deploy/*.sh"), needs.ROOT / "benchmarks/real_systemd.sh"]
    subprocess.run([needs.program("shellcheck"), *scripts], check=True)
