"""A thread for the console's blocking work, which shares the interpreter with reception."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from starlette.exceptions import HTTPException

_T = TypeVar("_T")


class Lane:
    """Runs one job at a time, and refuses more than it can queue. Call it from the event loop."""

    def __init__(self, name: str, max_waiting: int) -> None:
        self._thread = ThreadPoolExecutor(1, name)
        self._places = max_waiting

    async def __call__(self, job: Callable[[], _T]) -> _T:
        if not self._places:
            raise HTTPException(503, "the console is busy. Try again", {"Retry-After": "2"})
        self._places -= 1
        try:
            return await asyncio.wrap_future(self._thread.submit(job))
        finally:
            self._places += 1

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
