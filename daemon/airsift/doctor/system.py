"""The machine: word size, power and clock."""

import struct
from collections.abc import Iterator

from airsift.doctor.finding import Finding, fault, ok, warning
from airsift.doctor.kernel import Kernel, read_text
from airsift.pipeline.clock import clock_is_synchronised

_POWER_CURE = "use the board's own power supply, and put dongles and disks on a powered hub"
# In the Raspberry Pi firmware's `get_throttled`.
_UNDER_VOLTAGE, _THROTTLED, _PAST_UNDER_VOLTAGE = 1 << 0, 1 << 2, 1 << 16


def check_word_size(bits: int = 8 * struct.calcsize("P")) -> Iterator[Finding]:
    """Python's, not the kernel's: the 32-bit Raspberry Pi OS boots a 64-bit kernel."""
    if bits < 64:
        yield fault("system", f"it is {bits}-bit", "install the 64-bit Raspberry Pi OS or Debian")
    else:
        yield ok("system", "64-bit")


def check_power(kernel: Kernel) -> Iterator[Finding]:
    """Only a Raspberry Pi reports on its supply."""
    words = kernel.read("sys/devices/platform/soc*/*firmware/get_throttled")
    flags = int(words[0], 16) if words else 0
    alarms = [
        read_text(sensor / "in0_lcrit_alarm")
        for sensor in kernel.root.glob("sys/class/hwmon/*")
        if read_text(sensor / "name") == "rpi_volt"
    ]
    if flags & _UNDER_VOLTAGE or "1" in alarms:
        yield fault("power", "under-voltage now, which makes dongles drop out", _POWER_CURE)
    elif flags & _PAST_UNDER_VOLTAGE:
        yield warning("power", "there has been under-voltage since boot", _POWER_CURE)
    elif flags & _THROTTLED:
        yield warning("power", "heat is slowing the processor", "add a heat sink or a fan")
    elif words or alarms:
        yield ok("power", "no under-voltage")


def check_clock() -> Iterator[Finding]:
    if clock_is_synchronised():
        yield ok("clock", "synchronised")
    else:
        yield warning(
            "clock",
            "not synchronised, so recordings may carry wrong times",
            "sudo timedatectl set-ntp true. With no network, fit a real-time clock",
        )
