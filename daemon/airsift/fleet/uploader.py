"""The daemon's companion that uploads. Without an `upload` section it starts nothing."""

import logging
import math
import time
from pathlib import Path
from typing import TYPE_CHECKING

from airsift.archive.sidecar import Sidecar
from airsift.config.schema import Config
from airsift.config.upload import UploadConfig
from airsift.fleet.access import check_access
from airsift.fleet.ledger import Ledger, Place
from airsift.health.alarms import Faults
from airsift.service.daemon import Daemon
from airsift.service.worker import Worker

if TYPE_CHECKING:
    from airsift.fleet.courier import Courier

log = logging.getLogger(__name__)

_TICK_S = 1.0
_LAST_UPLOADS_S = 10.0  # at a stop; whatever is left goes at the next start
_LAST_REPORT_S = 5.0


class Uploader:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._worker: Worker | None = None
        self._courier: Courier | None = None
        self._obstacle: str | None = None
        daemon.on_published.append(self._published)

    def configure(self, config: Config) -> None:
        root, upload, old = config.storage.path, config.upload, self._courier
        # What cannot be uploaded for now is spared all the same.
        self._daemon.housekeeper.spare = Ledger(root, upload) if upload else None
        try:
            self._courier = self._courier_for(root, upload) if upload else None
            self._obstacle = None
        except Exception as error:  # a broken install, too, must not stop the recording
            self._courier, self._obstacle = None, f"not uploading: {error}"
        if old and old is not self._courier:
            old.sender.deadline = -math.inf
        if self._courier and not self._worker:
            self._worker = Worker("uploader", self._step, _TICK_S)
            self._worker.start()

    def faults(self) -> Faults:
        faults = dict(self._daemon.housekeeper.faults())
        courier = self._courier
        if problem := self._obstacle or (courier and courier.lasting_problem):
            faults["upload", "bucket"] = problem
        if courier and (set_aside := courier.sender.outbox.set_aside.copy()):
            path, why = min(set_aside.items())
            others = f" (and {len(set_aside) - 1} more)" * (len(set_aside) > 1)
            faults["upload_skipped", "storage"] = f"cannot upload {path.stem}{others}: {why}"
        return faults

    def close(self) -> None:
        if not self._worker:
            return
        if courier := self._courier:
            courier.sender.deadline = time.monotonic() + _LAST_UPLOADS_S
            self._worker.wake()
            finished = courier.finished.wait(_LAST_UPLOADS_S + _LAST_REPORT_S)
            if not finished or courier.problem or courier.sender.waiting:
                log.info("Not everything is uploaded. The rest goes at the next start")
        self._worker.stop(patience_s=0)

    def _courier_for(self, root: Path, config: UploadConfig) -> "Courier":
        credentials = check_access()
        if (old := self._courier) and (old.config, old.credentials) == (config, credentials):
            return old
        from airsift.fleet.courier import Courier  # and with it the client

        return Courier(root, config, credentials, self._daemon.status)

    def _published(self, audio: Path, sidecar: Sidecar) -> None:
        if (courier := self._courier) and self._worker:
            courier.sender.published.add(Place(audio.parent.name, sidecar.station))
            self._worker.wake()

    def _step(self) -> None:
        if courier := self._courier:
            courier.step()
