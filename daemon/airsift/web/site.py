"""What one console serves: an archive, and the daemon that records into it if there is one."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Protocol

from starlette.exceptions import HTTPException

from airsift.archive import layout
from airsift.archive.summaries import Summaries
from airsift.config.schema import Config
from airsift.health.status import Status, ask_status
from airsift.web.lane import Lane
from airsift.web.search import Search
from airsift_dsp.signals import Audio
from airsift_dsp.speech.model import Model


class Running(Protocol):
    """The part of the daemon that the console uses."""

    def status(self) -> Status: ...

    def listening_to(
        self, station: str, tap: Callable[[Audio], None]
    ) -> AbstractContextManager[None]: ...


class Site:
    def __init__(self, root: Path, config: Config | None, daemon: Running | None = None) -> None:
        self.root, self.config, self.daemon = root, config, daemon
        self.summaries = Summaries(root)
        self.quick = Lane("console", max_waiting=64)
        self.slow = Lane("console, slow", max_waiting=12)
        """For whatever decodes audio or reads many days, so that the timeline never waits."""
        self.live_places = threading.Semaphore(12)
        self.candidates: dict[str, Model] = {}
        """For each station, the model that was last trained and is not applied yet."""
        self.search: Search | None = None
        self.closing = threading.Event()

    def status(self) -> Status | None:
        return self.daemon.status() if self.daemon else ask_status(self.root)

    def stations(self) -> list[str]:
        """Those of the config in its order, and then any others that the archive holds."""
        configured = self.config.stations if self.config else ()
        return list(dict.fromkeys([*configured, *layout.stations(self.root)]))

    def check_stations(self, *names: str) -> None:
        """Only a name that passes here may become part of a path."""
        for name in set(names) - set(self.config.stations if self.config else ()):
            with suppress(ValueError):
                if layout.days(self.root, layout.check_station_name(name)):
                    continue
            raise HTTPException(404, f"there is no station '{name}'")

    def close(self) -> None:
        self.quick.close()
        self.slow.close()
        if self.search:
            self.search.stop()
