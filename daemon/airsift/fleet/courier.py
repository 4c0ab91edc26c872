"""Keeps a sender at work through failures, trying at longer and longer intervals."""

import logging
import math
import random
import threading
import time
from collections.abc import Callable
from pathlib import Path

from airsift.config.upload import UploadConfig
from airsift.errors import cause_of
from airsift.fleet.access import Credentials, RefusedError, StoreError
from airsift.fleet.boxes import MISSED_REPORTS
from airsift.fleet.bucket import Bucket
from airsift.fleet.sender import Sender
from airsift.health.status import Status

log = logging.getLogger(__name__)

_FIRST_RETRY_S = 1.0
_MAX_RETRY_S = 300.0


class Courier:
    def __init__(
        self,
        root: Path,
        config: UploadConfig,
        credentials: Credentials,
        status: Callable[[], Status],
    ) -> None:
        self.config, self.credentials = config, credentials
        self.sender = Sender(root, config, Bucket(config, credentials), status)
        self.finished = threading.Event()
        self.problem: str | None = None
        self._alarm_at = self._retry_at = self._failed_at = -math.inf
        self._delay_s = 0.0

    @property
    def lasting_problem(self) -> str | None:
        """A link that comes and goes raises no alarm, so long as uploads advance."""
        stuck = self.sender.progressed_at <= self._failed_at and time.monotonic() >= self._alarm_at
        return self.problem if stuck else None

    def step(self) -> None:
        closing = self.sender.deadline < math.inf
        if self.finished.is_set() or not (closing or time.monotonic() >= self._retry_at):
            return
        try:
            self.sender.finish() if closing else self.sender.send()
        except Exception as error:
            self._fail(error)
        else:
            if self.problem:
                log.info("Uploading again")
            self.problem = None
        if closing:
            self.finished.set()

    def _fail(self, error: Exception) -> None:
        now, interval_s = time.monotonic(), self.config.report_every_s
        why = cause_of(error)
        if not self.problem or self.sender.progressed_at > self._failed_at:
            self._delay_s, self._alarm_at = _FIRST_RETRY_S, now + MISSED_REPORTS * interval_s
        problem, refused = f"not uploading: {why}", isinstance(error, RefusedError)
        if refused:
            self._alarm_at = now
        if not self.problem or (refused and problem != self.problem):
            expected = isinstance(error, StoreError | OSError)
            log.warning("Uploads wait: %s", why, exc_info=not expected)
        self.problem, self._failed_at = problem, now
        # At random, so that a fleet does not come back all at once after the store's outage.
        self._retry_at = now + self._delay_s * random.uniform(0.5, 1)
        self._delay_s = min(2 * self._delay_s, interval_s, _MAX_RETRY_S)
