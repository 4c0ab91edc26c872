"""The capture process: it sets a dongle up, and copies its bytes to the daemon.

    python -m airsift.sources.capture REQUEST   copy, as `DongleFeed` asks in JSON
    python -m airsift.sources.capture           print the serials on the bus, in JSON

To the socket that the request names, we send one byte when ready to open the dongle, then samples.
Changes of setting come on standard input, one a line; when that closes, for whatever reason, we
exit. The cause of a failure goes to standard output. Closing a dongle can hang, so that is left to
the kernel.
"""

import ctypes
import json
import os
import socket
import sys
import threading
from contextlib import suppress
from types import SimpleNamespace
from typing import Any, NoReturn

_CAUSES = {  # by libusb's error code
    -3: "no permission to use the dongle: install the udev rule",
    -4: "the dongle was unplugged",
    -5: "the dongle was unplugged",
    -6: "the dongle is busy: another program or the kernel's TV driver holds it",
    -11: "the kernel has too little USB memory: raise usbcore.usbfs_memory_mb",
}


def _fail(cause: str) -> NoReturn:
    with suppress(OSError):
        print(cause, flush=True)
    os._exit(1)


def _load_driver() -> Any:
    modules: dict[str, Any] = sys.modules
    modules["numpy"] = None  # pyrtlsdr does without, and so saves a third of our memory
    if path := os.environ.get("AIRSIFT_LIBRTLSDR"):
        # pyrtlsdr asks this package for its library before it looks anywhere else.
        modules["pyrtlsdrlib"] = SimpleNamespace(load_librtlsdr=lambda: ctypes.CDLL(path))
    try:
        from rtlsdr.rtlsdr import RtlSdr
    except (ImportError, AttributeError, OSError) as error:
        _fail(f"cannot load the driver: {error}")
    return RtlSdr


def _find(driver: Any, serial: str | None) -> int:
    """Not pyrtlsdr's own look-up, which calls an unknown serial "access denied"."""
    serials: list[str] = driver.get_device_serial_addresses()
    if not serials:
        _fail("no dongle is plugged in")
    if serial is None:
        return 0
    if serial not in serials:
        _fail(f"no dongle has the serial {serial} (plugged in: {', '.join(serials)})")
    if serials.count(serial) > 1:
        _fail(f"two dongles have the serial {serial}: change one with rtl_eeprom -s")
    return serials.index(serial)


def _obey(opened: list[Any]) -> NoReturn:
    try:
        for line in sys.stdin:
            for dongle in opened:
                setattr(dongle, *json.loads(line))
    finally:
        os._exit(0)


def _capture(driver: Any, request: dict[str, Any]) -> None:
    link = socket.socket(fileno=request["link"])
    link.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 * request["buffer_bytes"])
    opened: list[Any] = []
    threading.Thread(target=_obey, args=[opened], daemon=True).start()
    link.sendall(b"\0")

    dongle = driver(_find(driver, request["serial"]))
    dongle.sample_rate = request["sample_rate_hz"]
    if request["ppm"]:  # setting the value that it already has raises, and closes the device
        dongle.freq_correction = request["ppm"]
    dongle.center_freq = request["center_hz"]
    dongle.gain = request["gain_db"]
    dongle.set_bias_tee(request["bias_tee"])
    opened.append(dongle)
    dongle.read_bytes_async(lambda block, _: link.sendall(block), request["buffer_bytes"])


def main() -> None:
    driver = _load_driver()
    try:
        if len(sys.argv) > 1:
            _capture(driver, json.loads(sys.argv[1]))
        else:
            print(json.dumps(driver.get_device_serial_addresses()), flush=True)
    except OSError as error:
        _fail(_CAUSES.get(error.errno or 0, f"the driver failed: {error}"))
    os._exit(0)


if __name__ == "__main__":
    main()
