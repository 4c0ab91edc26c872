"""How a running daemon is doing, and how another process asks it.

The answer comes over a Unix socket in Linux's abstract namespace, named after the storage folder.
A file would fail just when it is needed, on a full disk, and would wear the card.
"""

import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import msgspec

from airsift.archive.sidecar import Rds
from airsift.archive.storage import fingerprint
from airsift.archive.timeline import Signal, State

log = logging.getLogger(__name__)

_PATIENCE_S = 3.0


class Alarm(msgspec.Struct, frozen=True):
    kind: str
    subject: str
    """The station or receiver, or "storage"."""
    message: str
    since: float


class ReceiverStatus(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    source: str
    center_hz: int | None
    sample_rate_hz: int
    state: Literal["starting", "listening", "down", "ended"]
    problem: str | None
    gain_db: float | None = None
    lag_s: float
    dropped_s: float
    restarts: int


class StationStatus(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    frequency_hz: int | None
    receiver: str
    state: State | None
    """None until the first chunk is decided."""
    signal: Signal | None
    rds: Rds | None = None
    model: str | None
    problem: str | None
    speech_s: float
    """Since the daemon started, as is `kept_s`."""
    kept_s: float


class DiskStatus(msgspec.Struct, frozen=True, kw_only=True):
    problem: str | None = None
    room_bytes: int | None = None
    """Free space above the floor."""
    days_left: float | None = None
    """None if it will not fill, or if it is too early to say."""


class Status(msgspec.Struct, frozen=True, kw_only=True):
    started: float
    clock_synchronised: bool
    receivers: list[ReceiverStatus]
    stations: list[StationStatus]
    disk: DiskStatus
    alarms: list[Alarm]

    @property
    def healthy(self) -> bool:
        problems = [*(r.problem for r in self.receivers), *(s.problem for s in self.stations)]
        return not (self.alarms or self.disk.problem or any(problems))


def ask_status(root: Path) -> Status | None:
    """None if no daemon answers for this storage folder."""
    try:
        with socket.socket(socket.AF_UNIX) as client:
            client.settimeout(_PATIENCE_S)
            client.connect(_address(root))
            with client.makefile("rb") as answer:
                return msgspec.json.decode(answer.read(), type=Status)
    except (OSError, msgspec.DecodeError):
        return None


@contextmanager
def answering(root: Path, status: Callable[[], Status]) -> Iterator[None]:
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.bind(_address(root))
            server.listen()
        except OSError as error:
            log.warning("`airsift status` will not find this daemon: %s", error.strerror)
        else:
            threading.Thread(target=_answer, args=(server, status), daemon=True).start()
        try:
            yield
        finally:
            with suppress(OSError):
                server.shutdown(socket.SHUT_RDWR)


def _answer(server: socket.socket, status: Callable[[], Status]) -> None:
    with suppress(OSError):  # the server was shut down
        while True:
            client, _ = server.accept()
            with client, suppress(OSError):
                client.settimeout(_PATIENCE_S)
                client.sendall(msgspec.json.encode(status()))


def _address(root: Path) -> str:
    return f"\0airsift/{fingerprint(root)}"
