"""Each fault of the doctor's list, on a made-up machine."""

import os
import pwd
import tempfile
from pathlib import Path

import pytest

from airsift.config.load import load_config
from airsift.doctor import dongles, outputs, system
from airsift.doctor.examination import examine
from airsift.doctor.storage import check_storage
from airsift.doctor.unit import Account, check_unit
from airsift.errors import InputError
from airsift.health.status import DiskStatus
from airsift.sources.dongle import Dongle
from airsift.sources.source import TunerSettings
from tests.support.dongle import free_port
from tests.support.machine import Machine, unit
from tests.support.radio import write_config

ME = Account("me")


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path / "machine")


@pytest.fixture
def stranger():
    """An account that mode 0o500 keeps from writing, which root is not."""
    return Account("nobody", pwd.getpwnam("nobody")) if os.geteuid() == 0 else ME


@pytest.fixture
def open_folder():
    """pytest's own folders are closed to other users."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def trouble(findings):
    return "\n".join(f"{f.level}: {f.message} -> {f.cure}" for f in findings if f.level != "ok")


def config_with(folder, path="archive", storage=(), **sections):
    storage = {"path": str(path), **dict(storage)}
    return load_config(write_config(folder, {}, storage=storage, **sections))


def test_a_32_bit_system_is_a_fault():
    assert "install the 64-bit" in trouble(system.check_word_size(32))
    assert not trouble(system.check_word_size(64))


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("50005", "fault: under-voltage"),
        ("50000", "warning: there has been"),
        ("4", "warning: heat"),
    ],
)
def test_a_raspberry_pis_power_is_read_from_its_firmware(machine, flags, said):
    machine.write("sys/devices/platform/soc/soc:firmware/get_throttled", flags)
    assert trouble(system.check_power(machine.kernel)).startswith(said)


def test_only_the_pis_own_voltage_sensor_counts(machine):
    machine.write("sys/class/hwmon/hwmon1/in0_lcrit_alarm", 1)
    assert not list(system.check_power(machine.kernel))
    machine.write("sys/class/hwmon/hwmon1/name", "rpi_volt")
    assert "powered hub" in trouble(system.check_power(machine.kernel))


@pytest.mark.parametrize("synchronised", [True, False])
def test_a_clock_that_is_not_synchronised_warns(monkeypatch, synchronised):
    monkeypatch.setattr(system, "clock_is_synchronised", lambda: synchronised)
    assert ("timedatectl" in trouble(system.check_clock())) != synchronised


@pytest.mark.parametrize(
    ("how", "said"),
    [
        ({"driver": "dvb_usb_rtl28xxu"}, "TV driver holds 00000001 at USB port 1-1.4"),
        ({"driver": "dvb_usb_rtl28xxu", "product": "d393"}, "blacklist"),
        ({"speed": 12}, "USB 1 speed"),
    ],
)
def test_what_keeps_a_dongle_from_working_is_named(machine, how, said):
    machine.plug(**how)
    assert said in trouble(dongles.check_bus(machine.kernel, ME, running=False))


def test_permission_is_judged_for_the_user_that_records(open_folder, stranger):
    machine = Machine(open_folder)
    node = machine.plug()
    node.chmod(0o444)
    assert "60-airsift.rules" in trouble(dongles.check_bus(machine.kernel, stranger, running=False))
    node.chmod(0o666)
    assert not trouble(dongles.check_bus(machine.kernel, stranger, running=False))


def test_the_program_that_holds_a_dongle_is_named_unless_it_is_our_daemon(machine):
    machine.start(7, "rtl_tcp -a 0.0.0.0", holding=machine.plug("A", number=4, driver="usbfs"))
    ours = machine.plug("B", number=5, driver="usbfs")
    machine.start(8, "python -P -m airsift.sources.capture {}", holding=ours)
    running, stopped = (
        trouble(dongles.check_bus(machine.kernel, ME, running=each)) for each in (True, False)
    )
    assert "rtl_tcp (process 7) holds A" in running
    assert "holds B" not in running
    assert "airsift (process 8) holds B" in stopped


@pytest.mark.parametrize(
    ("plugged_in", "wanted", "said"),
    [
        ("", None, "fault: none is plugged in"),
        ("A,A", "A", "fault: 2 dongles share the serial A"),
        ("A,A,B", "B", "warning: 2 dongles share"),
        ("A,B", "C", "fault: none has the serial C -> plug it in, or set receivers.roof.serial"),
        (",B", "B", "warning: one has no serial"),
        ("A,B", None, "warning: receiver roof names no serial"),
    ],
)
def test_faults_of_serials(machine, fake_dongle, monkeypatch, plugged_in, wanted, said):
    for name, value in (fake_dongle.env | {"FAKE_RTLSDR_SERIALS": plugged_in}).items():
        monkeypatch.setenv(name, value)
    receivers = {"roof": Dongle(TunerSettings(100_000_000, 2_400_000), wanted)}
    assert trouble(dongles.check_serials(machine.kernel, receivers, needed=True)).startswith(said)


@pytest.mark.parametrize(("limit_mb", "count", "fails"), [(16, 4, 0), (16, 5, 1), (0, 9, 0)])
def test_the_fifth_dongle_needs_more_usb_memory(machine, limit_mb, count, fails):
    machine.write("sys/module/usbcore/parameters/usbfs_memory_mb", limit_mb)
    assert len(list(dongles.check_usb_memory(machine.kernel, count))) == fails


def test_a_config_without_dongles_needs_none_but_its_server_is_tried(tmp_path, machine):
    config = write_config(tmp_path, {"source": f"rtl_tcp://127.0.0.1:{free_port()}"})
    faults = [f for f in examine(config, machine.kernel, None) if f.level == "fault"]
    assert [each.subject for each in faults] == ["receiver roof"]
    assert "check that rtl_tcp runs" in trouble(faults)


def test_a_disk_of_fstab_that_is_not_mounted_is_named(tmp_path, machine):
    machine.write(
        "etc/fstab", f"# disks\n/dev/a / ext4\nLABEL=b {tmp_path}/my\\040disk ext4 nofail"
    )
    config = config_with(tmp_path, "my disk/airsift")
    said = trouble(check_storage(config, machine.kernel, ME, None, None))
    assert f"sudo mount '{tmp_path}/my disk'" in said


@pytest.mark.parametrize(
    ("closed", "mode", "said"),
    [
        ("disk", 0o600, "may not enter"),
        ("disk/airsift", 0o555, "chown -R"),
        ("disk/airsift/news", 0o555, "chown -R"),
    ],
)
def test_the_folder_that_shuts_the_user_out_is_named(
    open_folder, machine, stranger, closed, mode, said
):
    (root := open_folder / "disk/airsift").joinpath("news").mkdir(parents=True)
    root.chmod(0o777)
    config = config_with(open_folder, root)
    (open_folder / closed).chmod(mode)
    found = trouble(check_storage(config, machine.kernel, stranger, None, None))
    assert said in found
    assert f"{open_folder / closed} ->" in found


def test_a_full_disk_is_a_fault_unless_deletion_will_mend_it(tmp_path, machine):
    for when_full, is_fault in [("wait", True), ("delete_oldest", False)]:
        config = config_with(tmp_path, storage={"min_free": "900 TB", "when_full": when_full})
        said = trouble(check_storage(config, machine.kernel, ME, None, None))
        assert ("is full" in said) == is_fault


def test_the_daemons_own_trouble_with_the_disk_is_passed_on(tmp_path, machine):
    live = DiskStatus(problem="Input/output error")
    said = trouble(check_storage(config_with(tmp_path), machine.kernel, ME, None, live))
    assert "Input/output error" in said


def test_what_the_sandbox_forbids_is_a_fault_only_for_the_service(tmp_path, machine):
    machine.write("proc/sys/net/ipv4/ip_unprivileged_port_start", 1024)
    sections = {"web": {"listen": "127.0.0.1:80"}, "hook": {"command": ["sudo", "reboot"]}}
    config = config_with(tmp_path, "/home/pi/radio", **sections)

    def storage(service):
        return trouble(check_storage(config, machine.kernel, ME, service, None))

    assert "sandbox" in storage(unit())
    assert "sandbox" not in storage(None) + storage(unit(ReadWritePaths="-/home/pi"))
    assert "below 1024" in trouble(outputs.check_port(config, machine.kernel, unit(), running=True))
    assert "sudo cannot work" in trouble(outputs.check_commands(config, ME, unit()))


@pytest.mark.parametrize(
    ("secrets", "missing"),
    [
        ("# AIRSIFT_PASSWORD=a", True),
        ("AIRSIFT_PASSWORD=''", True),
        ("AIRSIFT_PASSWORD='a'", False),
    ],
)
def test_an_open_consoles_password_is_sought_among_the_services_secrets(
    tmp_path, machine, monkeypatch, secrets, missing
):
    monkeypatch.delenv("AIRSIFT_PASSWORD", raising=False)
    machine.write("etc/airsift/secrets.env", secrets)
    config = config_with(tmp_path, web={"hosts": "radio.example.org"})
    said = trouble(outputs.check_password(config, machine.kernel, ME, unit()))
    assert ("/etc/airsift/secrets.env" in said) == missing


@pytest.mark.parametrize(
    ("state", "said"),
    [
        ({"ActiveState": "inactive", "SubState": "dead"}, "fault: it is stopped"),
        ({"SubState": "auto-restart", "Result": "exit-code"}, "fault: it has failed (exit-code)"),
        ({"LoadState": "masked"}, "fault: it is masked"),
        ({"UnitFileState": "disabled"}, "warning: it will not start at the next boot"),
        ({"NRestarts": "3"}, "warning: it has crashed or hung"),
    ],
)
def test_states_of_the_service(state, said):
    assert trouble(check_unit(unit(**state))).startswith(said)
    assert not trouble(check_unit(unit()))


def test_a_unit_copied_by_hand_without_its_user_is_explained():
    with pytest.raises(InputError, match="no-such-user does not exist"):
        Account.of(unit(User="no-such-user"))
