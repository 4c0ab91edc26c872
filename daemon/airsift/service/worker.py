"""A thread that repeats a step, and outlives whatever goes wrong in it."""

import logging
import threading
import time
from collections.abc import Callable

from airsift.errors import InputError, cause_of

log = logging.getLogger(__name__)


class Worker:
    """Runs `step` at once, after each `wake`, and otherwise every `interval_s`."""

    def __init__(self, name: str, step: Callable[[], None], interval_s: float) -> None:
        self._step, self._interval_s = step, interval_s
        self._woken = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self.turned_at = time.monotonic()
        self.problem: str | None = None
        """Why the last step failed."""

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self, patience_s: float | None = None) -> None:
        """Lets the step under way finish."""
        self._stopping = True
        self.wake()
        if self._thread.is_alive():
            self._thread.join(patience_s)

    def run_once(self) -> None:
        try:
            self._step()
        except Exception as error:
            expected = isinstance(error, OSError | InputError)
            problem = cause_of(error)
            if problem != self.problem:
                log.error("The %s failed: %s", self._thread.name, problem, exc_info=not expected)
            self.problem = problem
        else:
            self.problem = None
        self.turned_at = time.monotonic()

    def _run(self) -> None:
        while not self._stopping:
            self._woken.clear()
            self.run_once()
            if not self._stopping:
                self._woken.wait(self._interval_s)
