"""The user's own commands. They run with no shell, and can never hold the daemon up."""

import logging
import os
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from queue import Full, Queue

import msgspec

from airsift.config.schema import HookConfig

log = logging.getLogger(__name__)

_MAX_WAITING = 1000
# Our line to systemd, and what would lead a command to our secrets.
_WITHHELD = ("NOTIFY_SOCKET", "WATCHDOG_", "CREDENTIALS_DIRECTORY", "AIRSIFT_PASSWORD", "AWS_")


def run_command(command: Sequence[str], event: Mapping[str, object], timeout_s: float) -> None:
    """Gives `event` to the command as a line of JSON on its standard input."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(_WITHHELD)}
    try:
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, env=environment, start_new_session=True
        )
    except OSError as error:
        log.warning("Cannot run %s: %s", command[0], error.strerror)
        return
    try:
        process.communicate(msgspec.json.encode(event) + b"\n", timeout_s)
    except subprocess.TimeoutExpired:
        with suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGKILL)  # with whatever it has started
            process.communicate(timeout=2)
        log.warning("Killed %s after %g s", command[0], timeout_s)
    else:
        if process.returncode:
            log.warning("%s exited with %d", command[0], process.returncode)


class Hook:
    """Runs the hook command for each event, one at a time and in order."""

    def __init__(self, config: HookConfig | None) -> None:
        self.config = config
        self._events: Queue[Mapping[str, object] | None] = Queue(_MAX_WAITING)
        self._thread = threading.Thread(target=self._run, name="hook", daemon=True)
        self._thread.start()

    def send(self, event: Mapping[str, object]) -> None:
        if self.config:
            try:
                self._events.put_nowait(event)
            except Full:
                log.warning("The hook is %d events behind, and misses one", _MAX_WAITING)

    def close(self) -> None:
        """Gives the waiting events as long as one run of the command may take."""
        with suppress(Full):
            self._events.put_nowait(None)
        self._thread.join(self.config.timeout_s + 1 if self.config else 0)

    def _run(self) -> None:
        while (event := self._events.get()) is not None:
            if config := self.config:
                run_command(config.command, event, config.timeout_s)
