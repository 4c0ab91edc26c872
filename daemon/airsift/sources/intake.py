"""Reads a live source on a thread of its own, so that a busy pipeline never delays it."""

import threading
import time
from collections.abc import Generator
from contextlib import closing
from queue import SimpleQueue

from airsift.sources.pace import Block, Loss, Pace
from airsift.sources.source import Feed

_MAX_BLOCKS = 32  # 7 s, and 32 MB, at 2.4 MS/s


class Intake:
    """Yields blocks and losses until `stop` is set, then closes the feed.

    A failure of the feed is raised only after all that came before it.
    """

    def __init__(self, feed: Feed, sample_rate_hz: int, stop: threading.Event) -> None:
        self._feed, self._rate_hz, self._stop = feed, sample_rate_hz, stop
        self._queue: SimpleQueue[Block | Loss | Exception | None] = SimpleQueue()
        self._overrun_s = 0.0
        self._abandoned = False

    def __iter__(self) -> Generator[Block | Loss, None, None]:
        reader = threading.Thread(target=self._read, name="intake", daemon=True)
        reader.start()
        try:
            while (event := self._queue.get()) is not None:
                if isinstance(event, Exception):
                    raise event
                yield event
        finally:
            self._abandoned = True
            reader.join()

    def _read(self) -> None:
        pace, failure = Pace(self._rate_hz), None
        try:
            with closing(self._feed):
                while not (self._stop.is_set() or self._abandoned):
                    if (samples := self._feed.read()) is None:
                        break
                    self._offer(pace(samples, time.monotonic()))
        except Exception as error:
            failure = error
        self._offer(pace.flush())
        self._report_overrun()
        self._queue.put(failure)

    def _offer(self, events: list[Block | Loss]) -> None:
        for event in events:
            # Once full, wait for real room: one long gap costs fewer words than many short ones.
            limit = _MAX_BLOCKS // 4 if self._overrun_s else _MAX_BLOCKS
            if self._queue.qsize() < limit:
                self._report_overrun()
                self._queue.put(event)
            elif isinstance(event, Loss):
                self._overrun_s += event.duration_s
            else:
                self._overrun_s += len(event.samples) / self._rate_hz

    def _report_overrun(self) -> None:
        if self._overrun_s:
            self._queue.put(Loss(self._overrun_s, "the computer fell behind"))
            self._overrun_s = 0.0
