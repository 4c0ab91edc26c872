"""Unsigned 8-bit IQ from a socket, watched for silence and for constant samples."""

import socket
import struct
import time

import numpy as np

from airsift.sources.source import Samples, SourceError

SILENCE_S = 3.5  # with the poll, a fault shows within 5 s
_POLL = struct.pack("ll", 0, 250_000)  # struct timeval
_CONSTANT_S = 2.0


class SocketFeed:
    """The part of a feed that a capture process and an rtl_tcp server have in common."""

    def __init__(self, connection: socket.socket, block_samples: int) -> None:
        # A kernel timeout, unlike Python's, works with MSG_WAITALL: one wake-up a block.
        connection.settimeout(None)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, _POLL)
        self._socket, self._block_samples = connection, block_samples
        self._failure: str | None = None

    def read(self) -> Samples:
        deadline = time.monotonic() + _CONSTANT_S
        while True:
            data = self._receive(2 * self._block_samples)
            block = data[: len(data) // 2 * 2].reshape(-1, 2)
            # Looking at a sparse comb first spares a live signal the full pass.
            if (block[::997] != block[:1]).any() or (block != block[:1]).any():
                return block
            if not self._failure and time.monotonic() > deadline:
                raise SourceError("the dongle delivers constant samples")

    def close(self) -> None:
        self._socket.close()

    def _explain(self, failure: str) -> str:
        return failure

    def _receive(self, size: int, patience_s: float = SILENCE_S) -> Samples:
        """`size` bytes. At a failure, it returns those that came, and raises the next time."""
        if self._failure:
            raise SourceError(self._explain(self._failure))
        data, filled = np.empty(size, np.uint8), 0
        deadline = time.monotonic() + patience_s
        while filled < size and not self._failure:
            try:
                count = self._socket.recv_into(data[filled:].data, 0, socket.MSG_WAITALL)
            except BlockingIOError:
                if time.monotonic() > deadline:
                    self._failure = "no samples arrive"
            except OSError as error:
                self._failure = f"the connection broke: {error.strerror}"
            else:
                filled, deadline = filled + count, time.monotonic() + patience_s
                self._failure = None if count else "the connection was closed"
        return data[:filled]
