"""What Linux tells of dongles and processes. It needs no driver, and disturbs no dongle."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

TV_DRIVER = "dvb_usb_rtl28xxu"
_DONGLE_IDS = {("0bda", "2832"), ("0bda", "2838")}


@dataclass(frozen=True)
class UsbDongle:
    port: str
    serial: str
    node: Path
    driver: str | None
    """`usbfs` stands for any program."""
    speed_mbit: str

    def __str__(self) -> str:
        return f"{self.serial or 'the dongle'} at USB port {self.port}"


@dataclass(frozen=True)
class Process:
    pid: int
    name: str
    arguments: list[str]

    @property
    def is_airsift(self) -> bool:
        return self.name == "airsift" or any(
            before == "-m" and module.partition(".")[0] == "airsift"
            for before, module in zip(self.arguments, self.arguments[1:], strict=False)
        )

    def __str__(self) -> str:
        return f"{'airsift' if self.is_airsift else self.name} (process {self.pid})"


@dataclass(frozen=True)
class Kernel:
    root: Path = Path("/")

    def read(self, pattern: str) -> list[str]:
        """The text of each readable file that matches."""
        return [text for path in sorted(self.root.glob(pattern)) if (text := read_text(path))]

    def dongles(self) -> list[UsbDongle]:
        found = []
        for device in sorted(self.root.glob("sys/bus/usb/devices/*")):
            link = device / f"{device.name}:1.0/driver"
            driver = link.resolve().name if link.is_symlink() else None
            ids = read_text(device / "idVendor"), read_text(device / "idProduct")
            if ids in _DONGLE_IDS or driver == TV_DRIVER:
                bus, number, serial, speed = (
                    read_text(device / name) for name in ("busnum", "devnum", "serial", "speed")
                )
                node = self.root / f"dev/bus/usb/{bus:0>3}/{number:0>3}"
                found.append(UsbDongle(device.name, serial, node, driver, speed))
        return found

    def holders(self, *targets: str) -> list[Process]:
        """Those that have one of these open. Only root sees other users' processes."""
        found = []
        for process in self.root.glob("proc/[0-9]*"):
            with suppress(OSError):
                if any(_target(link) in targets for link in (process / "fd").iterdir()):
                    name, arguments = read_text(process / "comm"), read_text(process / "cmdline")
                    found.append(Process(int(process.name), name, arguments.split("\0")))
        return found

    def listeners(self, port: int) -> list[Process]:
        rows = [line.split() for table in self.read("proc/net/tcp*") for line in table.splitlines()]
        listening = [row for row in rows if row[1].endswith(f":{port:04X}") and row[3] == "0A"]
        return self.holders(*(f"socket:[{row[9]}]" for row in listening))


def read_text(path: Path) -> str:
    """Empty if the file is absent: hardware differs, and processes and dongles come and go."""
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def _target(link: Path) -> str | None:
    try:
        return os.fspath(link.readlink())
    except OSError:
        return None
