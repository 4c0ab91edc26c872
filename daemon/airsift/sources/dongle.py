"""A USB dongle, read by a child process, since its driver can hang or crash."""

import dataclasses
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass

from airsift.sources.socket_feed import SocketFeed
from airsift.sources.source import BUFFER_SAMPLES, Samples, SourceError, Tuner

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
        ours, theirs = socket.socketpair()
        super().__init__(ours, dongle.settings.block_samples)
        request = dataclasses.asdict(dongle.settings) | {
            "gain_db": dongle.settings.first_gain_db,
            "serial": dongle.serial,
            "buffer_bytes": 2 * BUFFER_SAMPLES,
            "link": theirs.fileno(),
        }
        with theirs:
            # In its own session, so that Ctrl-C reaches the daemon alone.
            self._process = subprocess.Popen(
                [*_CAPTURE, json.dumps(request)],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        assert self._process.stdin
        self._commands = self._process.stdin
        os.set_blocking(self._commands.fileno(), False)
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
        with suppress(OSError, ValueError):  # the next read reports a dead process
            self._commands.write(f"{json.dumps([name, value])}\n".encode())

    def _explain(self, failure: str) -> str:
        try:
            self._process.wait(0.2)
        except subprocess.TimeoutExpired:
            return failure
        said, _ = self._process.communicate()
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
