"""Keeps up with the library, for the price of one `stat` a call."""

import logging
import os
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from airsift.archive import caches
from airsift.archive.layout import own_folder
from airsift.sounds import library

if TYPE_CHECKING:
    from airsift.sounds.known import KnownSounds

log = logging.getLogger(__name__)


class Follower:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._modified_ns: int | None = None
        self._failing = False
        self._sounds: list[library.Sound] = []
        self._known: KnownSounds | None = None
        self._stations: dict[str, KnownSounds | None] = {}

    def for_station(self, station: str) -> "KnownSounds | None":
        """As of the last `refresh`. None if the station has no sounds to listen for."""
        with self._lock:
            if station not in self._stations:
                self._stations[station] = self._known and self._known.for_station(station)
            return self._stations[station]

    def refresh(self) -> None:
        """Never raises. While the disk is away, the sounds stay as they were."""
        try:
            modified_ns = library.folder(self._root).stat().st_mtime_ns
        except OSError:
            if not self._sounds or not os.path.isdir(own_folder(self._root)):  # noqa: PTH112 (never raises)
                return
            modified_ns = 0  # the disk is there, and the user has deleted the library
        if modified_ns != self._modified_ns:
            settled = caches.has_settled(modified_ns)
            try:
                with self._lock:
                    self._load(library.list_sounds(self._root))
                self._modified_ns, self._failing = modified_ns if settled else None, False
            except Exception:
                if not self._failing:
                    log.exception("The known sounds could not be loaded")
                self._failing = True

    def _load(self, sounds: list[library.Sound]) -> None:
        if sounds != self._sounds:
            from airsift.sounds.known import load_kernels, load_sounds  # not without a sound

            if not self._known:
                load_kernels()
            self._known = load_sounds(self._root, sounds, self._known)
            self._sounds, self._stations = sounds, {}
            log.info("Known sounds to listen for: %d", len(self._known.sounds))
