"""Raw IQ on standard input or a named pipe. Like a file, it waits for the pipeline, and ends."""

import os
import select
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from airsift.sources.iq_file import IqFile, require, sample_bytes, to_samples
from airsift.sources.source import BUFFER_SAMPLES, Samples, SourceError
from airsift.sources.stated import COMPONENT_TYPES, STANDARD_INPUT, Stated, stated_by_name

_POLL_S = 0.25  # a silent pipe must not keep the daemon from stopping


@dataclass(frozen=True)
class Pipe:
    path: Path
    component: str
    center_hz: int
    sample_rate_hz: int
    start: float = field(compare=False)  # else every reload would interrupt it

    def open(self) -> "PipeFeed":
        try:
            if self.path != STANDARD_INPUT:
                return PipeFeed(self, os.open(self.path, os.O_RDONLY | os.O_NONBLOCK))
            if os.isatty(0):
                raise SourceError("standard input is a terminal: pipe samples into airsift")
            return PipeFeed(self, os.dup(0))
        except OSError as error:
            raise SourceError(f"cannot open {self}: {error.strerror}") from None

    def __str__(self) -> str:
        return "standard input" if self.path == STANDARD_INPUT else str(self.path)


def describe_capture(path: Path, given: Stated) -> IqFile | Pipe:
    if path != STANDARD_INPUT and not path.is_fifo():
        return IqFile.describe(path, given)
    stated = given | stated_by_name(path) | Stated(COMPONENT_TYPES["cu8"])  # as rtl_sdr writes
    start = time.time() if given.start is None else given.start
    return Pipe(path, *require("standard input" if path == STANDARD_INPUT else path, stated), start)


class PipeFeed:
    def __init__(self, source: Pipe, descriptor: int) -> None:
        self._source, self._descriptor = source, descriptor
        self._sample_bytes = sample_bytes(source.component)
        self._poll = select.poll()
        self._poll.register(descriptor, select.POLLIN)
        self._rest = np.empty(0, np.uint8)  # of a sample that a read has cut in two

    def read(self) -> Samples | None:
        """Returns no samples while the writer is silent."""
        data, filled = np.empty(BUFFER_SAMPLES * self._sample_bytes, np.uint8), len(self._rest)
        data[:filled] = self._rest
        deadline, ended = time.monotonic() + _POLL_S, False
        while filled < len(data) and not ended and (left_s := deadline - time.monotonic()) > 0:
            if self._poll.poll(1000 * left_s):
                try:
                    count = os.readv(self._descriptor, [data[filled:].data])
                except OSError as error:
                    raise SourceError(f"cannot read {self._source}: {error.strerror}") from None
                filled, ended = filled + count, not count
        self._rest = data[filled - filled % self._sample_bytes : filled]
        samples = to_samples(data[:filled], self._source.component)
        return None if ended and not len(samples) else samples

    def close(self) -> None:
        os.close(self._descriptor)
