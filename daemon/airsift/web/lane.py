"""A thread for the console's blocking work, which shares the interpreter with reception."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

from starlette.exceptions import HTTPException

_REST_RATIO = 2  # however many clients there are, a lane works a third of the time
_LONGEST_REST_S = 1.0

_T = TypeVar("_T")


class Lane:
    """Runs one job at a time, and refuses more than it can queue. Call it from the event loop.

    An executor would do, but that Python waits for one at exit, however long its export takes.
    """

    def __init__(self, name: str, max_waiting: int) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._places = max_waiting

    async def __call__(self, job: Callable[[], _T]) -> _T:
        if not self._places:
            raise HTTPException(503, "the console is busy. Try again", {"Retry-After": "2"})
        if not self._thread.ident:
            self._thread.start()
        self._places -= 1
        try:
            self._jobs.put((job, future := Future[_T]()))
            return await asyncio.wrap_future(future)
        finally:
            self._places += 1

    def close(self) -> None:
        self._jobs.put(None)

    def _run(self) -> None:
        while self._run_next():  # in a call of its own, so that no answer outlives its request
            continue

    def _run_next(self) -> bool:
        if not (queued := self._jobs.get()):
            return False
        (job, future), began = queued, time.monotonic()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)
        if not self._jobs.empty():
            # By the wall clock, so that it rests longer on a computer that is short of CPU.
            time.sleep(min(_REST_RATIO * (time.monotonic() - began), _LONGEST_REST_S))
        return True
