"""The console inside the daemon. Whatever befalls it is an alarm, and is tried again."""

import logging
import sys
import threading

from airsift.config.schema import Config
from airsift.errors import InputError
from airsift.health.alarms import Faults
from airsift.service.daemon import Daemon
from airsift.service.worker import Worker
from airsift.web.console import Console
from airsift.web.site import Site

log = logging.getLogger(__name__)

_RETRY_S = 5.0
# Reception gives up the interpreter at every FFT, and must then wait this long for a busy thread
# to hand it back. Python's own 5 ms soon add up to the length of a block.
_SWITCH_INTERVAL_S = 0.0002


class ConsoleCompanion:
    def __init__(self, daemon: Daemon) -> None:
        """Raises InputError if the config would open the console without a password."""
        self._daemon = daemon
        self._config, self._applied = daemon.plan.config, False
        if self._config.web:
            self._config.web.password()
        self._console: Console | None = None
        self._keeper: Worker | None = None
        self._changing = threading.Lock()

    @property
    def url(self) -> str | None:
        return console.server.url if (console := self._console) else None

    def configure(self, config: Config) -> None:
        with self._changing:
            self._config, self._applied = config, False
        if self._keeper:
            self._keeper.wake()
        elif config.web:
            sys.setswitchinterval(min(sys.getswitchinterval(), _SWITCH_INTERVAL_S))
            self._keeper = Worker("console", self._keep_serving, _RETRY_S)
            self._keeper.start()

    def faults(self) -> Faults:
        problem = self._keeper and self._keeper.problem
        return {("console", "web"): f"{problem}. Recording goes on"} if problem else {}

    def close(self) -> None:
        if self._keeper:
            self._keeper.stop(patience_s=10)
        self._stop_serving()

    def _keep_serving(self) -> None:
        with self._changing:
            config, console = self._config, self._console
            web = config.web
            if console and not (
                web and console.server.is_running and console.server.address == web.listen
            ):
                self._stop_serving()
            if web and not self._console:
                try:
                    self._console = Console(Site(config.storage.path, config, self._daemon), web)
                except OSError as error:
                    host, port = web.listen
                    raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from None
                log.info("The console is at %s", self.url)
            elif web and console and not self._applied:
                console.site.config = config
                console.access.configure(web)
            self._applied = True

    def _stop_serving(self) -> None:
        console, self._console = self._console, None
        if console:
            console.close()
