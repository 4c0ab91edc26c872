"""A USB dongle, read by a child process, since its driver can hang or crash."""

import dataclasses
import json
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass

from airsift.sources.socket_feed import SocketFeed
from airsift.sources.source import BLOCK_SAMPLES, Samples, SourceError, Tuner

_CAPTURE = [sys.executable, "-P", "-m", "airsift.sources.capture"]
_START_S = 30.0  # for Python to load from a busy SD card; the dongle's own limit starts after it


@dataclass(frozen=True)
class Dongle(Tuner):
    serial: str | None = None

    def open(self) -> "DongleFeed":
        return DongleFeed(self)

    def __str__(self) -> str:
        return "rtlsdr" if self.serial is None else f"rtlsdr {self.serial}"


class DongleFeed(SocketFeed):
    def __init__(self, dongle: Dongle) -> None:
        request = dataclasses.asdict(dongle.settings) | {
            "gain_db": dongle.settings.first_gain_db,
            "serial": dongle.serial,
            "block_bytes": 2 * BLOCK_SAMPLES,
        }
        ours, theirs = socket.socketpair()
        super().__init__(ours)
        with theirs:
            # In its own session, so that Ctrl-C reaches the daemon alone.
            self._process = subprocess.Popen(
                [*_CAPTURE, json.dumps(request)],
                stdin=theirs.fileno(),
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._started = False

    def read(self) -> Samples:
        if not self._started:
            self._receive(1, _START_S)
            self._started = True
        return super().read()

    def set_gain(self, gain_db: float) -> None:
        self._set("gain", gain_db)

    def set_center(self, center_hz: int) -> None:
        self._set("center_freq", center_hz)

    def close(self) -> None:
        super().close()
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):  # stuck in the kernel: reaped when it lets go
            self._process.communicate(timeout=2)

    def _set(self, name: str, value: float) -> None:
        with suppress(OSError):  # the next read reports a dead process
            self._socket.send(f"{json.dumps([name, value])}\n".encode(), socket.MSG_DONTWAIT)

    def _explain(self, failure: str) -> str:
        try:
            said, _ = self._process.communicate(timeout=0.2)
        except subprocess.TimeoutExpired:
            return failure
        if (code := self._process.returncode) < 0:
            return f"the driver crashed ({signal.strsignal(-code)})"
        return said.decode(errors="replace").strip() or "the dongle stopped delivering"


def plugged_in_serials() -> list[str]:
    """The serial of each dongle on the bus."""
    try:
        done = subprocess.run(_CAPTURE, capture_output=True, text=True, timeout=10, check=False)
    except subprocess.TimeoutExpired:
        raise SourceError("the driver hangs: unplug the dongle and plug it in again") from None
    if done.returncode:
        raise SourceError(done.stdout.strip() or "the driver crashed")
    return list(json.loads(done.stdout))
