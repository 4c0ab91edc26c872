"""A made-up /sys, /proc and /dev, laid out as Linux does."""

from airsift.doctor.kernel import Kernel
from airsift.doctor.unit import Unit


class Machine:
    def __init__(self, root):
        self.root, self.kernel = root, Kernel(root)

    def write(self, path, text=""):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(f"{text}\n")

    def link(self, path, target):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).symlink_to(target)

    def plug(self, serial="00000001", *, number=4, driver=None, speed=480, product="2838"):
        """Returns the device node."""
        port = f"1-1.{number}"
        device = f"sys/bus/usb/devices/{port}"
        ids = {"idVendor": "0bda", "idProduct": product, "busnum": 1, "devnum": number}
        for name, value in {**ids, "serial": serial, "speed": speed}.items():
            self.write(f"{device}/{name}", value)
        if driver:
            self.link(f"{device}/{port}:1.0/driver", f"../../../drivers/{driver}")
        self.write(node := f"dev/bus/usb/001/{number:03}")
        return self.root / node

    def start(self, pid, command, *, holding):
        self.write(f"proc/{pid}/comm", command.split()[0])
        self.write(f"proc/{pid}/cmdline", command.replace(" ", "\0"))
        self.link(f"proc/{pid}/fd/3", holding)


def unit(**changes):
    """As `systemctl show` describes a healthy service, with `changes`."""
    healthy = {"LoadState": "loaded", "ActiveState": "active", "SubState": "running"}
    return Unit(healthy | {"UnitFileState": "enabled", "NRestarts": "0"} | changes)
