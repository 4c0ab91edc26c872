"""The dongles that are plugged in, and whether each receiver gets samples."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import closing

from airsift.doctor.finding import Finding, fault, ok, warning
from airsift.doctor.kernel import TV_DRIVER, Kernel, UsbDongle
from airsift.doctor.unit import Account
from airsift.health.status import ReceiverStatus
from airsift.sources.dongle import Dongle, plugged_in_serials
from airsift.sources.source import BUFFER_SAMPLES, Source, SourceError

_USB_BYTES_PER_DONGLE = 15 * 2 * BUFFER_SAMPLES  # librtlsdr's queue
_SET_SERIAL = (
    "stop airsift, plug in one dongle alone, run `rtl_eeprom -s NEW_SERIAL`, and plug it in again"
)
_REPLUG = "plug the dongle in again, on a powered hub if you have one"


def check_bus(kernel: Kernel, account: Account, *, running: bool) -> Iterator[Finding]:
    """What keeps a dongle from us, as the kernel sees it."""
    for dongle in kernel.dongles():
        yield from _check_access(dongle, account)
        # The holder may have a dongle that we do not want. If we do, its receiver has a fault.
        for holder in kernel.holders(str(dongle.node)):
            if not (running and holder.is_airsift):
                cure = "if this config is to use it, stop that program, and disable its service"
                yield warning("dongle", f"{holder} holds {dongle}", cure)


def _check_access(dongle: UsbDongle, account: Account) -> Iterator[Finding]:
    if dongle.driver == TV_DRIVER:
        yield fault(
            "dongle",
            f"the kernel's TV driver holds {dongle}",
            "copy deploy/airsift-blacklist.conf to /etc/modprobe.d/, as the installer does, "
            "and reboot",
        )
    if account.is_denied(dongle.node, "w"):
        yield fault(
            "dongle",
            f"the user {account.name} may not use {dongle} ({dongle.node})",
            "copy deploy/60-airsift.rules to /etc/udev/rules.d/, as the installer does; "
            f"sudo usermod -aG plugdev {account.name}; and reboot",
        )
    if dongle.speed_mbit in ("1.5", "12"):
        yield fault("dongle", f"{dongle} runs at USB 1 speed", "use another port, hub or cable")


def check_serials(
    kernel: Kernel, wanted: Mapping[str, Dongle], *, needed: bool
) -> Iterator[Finding]:
    """Reading a serial does not claim the dongle, so this works while another process has it."""
    try:
        serials = plugged_in_serials()
    except SourceError as error:
        if not (serials := [dongle.serial for dongle in kernel.dongles()]):
            yield fault("dongle", str(error))
            return
    listed = ", ".join(serial or "(no serial)" for serial in serials)
    if serials:
        yield ok("dongle", f"plugged in: {listed}")
    elif needed:
        yield fault("dongle", "none is plugged in", "plug one in, or try another port or cable")
        return
    named = {dongle.serial for dongle in wanted.values()}
    for serial, count in Counter(serials).items():
        if not serial and len(serials) > 1:
            yield warning("dongle", "one has no serial, so no config can name it", _SET_SERIAL)
        elif count > 1:
            level = fault if serial in named else warning
            yield level("dongle", f"{count} dongles share the serial {serial}", _SET_SERIAL)
    for name, dongle in wanted.items():
        key = f"receivers.{name}.serial"
        if dongle.serial is None and len(serials) > 1:
            cause = f"receiver {name} names no serial, so it takes whichever dongle comes first"
            yield warning("dongle", cause, f"set {key}")
        elif dongle.serial is not None and dongle.serial not in serials:
            cause = f"none has the serial {dongle.serial}"
            yield fault("dongle", cause, f"plug it in, or set {key} to one of: {listed}")


def check_usb_memory(kernel: Kernel, dongles: int) -> Iterator[Finding]:
    for text in kernel.read("sys/module/usbcore/parameters/usbfs_memory_mb"):
        if 0 < int(text) * 2**20 < dongles * _USB_BYTES_PER_DONGLE:  # 0 means no limit
            yield fault(
                "dongle",
                f"the kernel's {text} MB of USB memory is too little for {dongles} dongles",
                "add usbcore.usbfs_memory_mb=256 to the kernel's command line "
                "(/boot/firmware/cmdline.txt on a Raspberry Pi), and reboot",
            )


def try_receiver(name: str, source: Source) -> Finding:
    """Reads one block. Only for when no daemon runs: it would lose the dongle, or we would."""
    try:
        with closing(source.open()) as feed:
            feed.read()
    except SourceError as error:
        return _down(name, str(error))
    return ok(f"receiver {name}", f"{source} delivers samples")


def report_receiver(receiver: ReceiverStatus) -> Finding:
    """The running daemon's own word."""
    subject = f"receiver {receiver.name}"
    if receiver.problem:
        return _down(receiver.name, receiver.problem)
    return ok(subject, f"{receiver.source} is {receiver.state}")


def _down(name: str, problem: str) -> Finding:
    if "busy" in problem:
        cure = "stop the program that has it: `sudo airsift doctor` names it"
    elif "rtl_tcp" in problem or "connection" in problem:
        cure = "check that rtl_tcp runs there with `-a` set to that address, and has no client"
    else:
        cure = _REPLUG
    explained = any(word in problem for word in ("serial", "plugged in", "permission", "memory"))
    return fault(f"receiver {name}", problem, None if explained else cure)
