"""A dongle behind an `rtl_tcp` server."""

import socket
import struct
from dataclasses import dataclass
from enum import IntEnum

from airsift.sources.socket_feed import SILENCE_S, SocketFeed
from airsift.sources.source import SourceError, Tuner, TunerSettings

_GREETING_BYTES = 12  # "RTL0", the tuner type and its number of gains
_SETTLE_S = 0.5  # the server streams at once, with the previous client's settings


class _Command(IntEnum):
    FREQUENCY = 1
    SAMPLE_RATE = 2
    MANUAL_GAIN = 3
    GAIN_TENTHS_DB = 4
    PPM = 5
    DIGITAL_AGC = 8
    BIAS_TEE = 14


@dataclass(frozen=True)
class RtlTcp(Tuner):
    host: str
    port: int

    def open(self) -> "RtlTcpFeed":
        try:
            connection = socket.create_connection((self.host, self.port), SILENCE_S)
        except OSError as error:
            raise SourceError(f"cannot reach {self}: {error.strerror or error}") from None
        feed = RtlTcpFeed(connection, self.settings.block_samples)
        try:
            feed.set_up(self.settings)
        except SourceError:
            feed.close()
            raise
        return feed

    def __str__(self) -> str:
        return f"rtl_tcp://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"


class RtlTcpFeed(SocketFeed):
    def set_up(self, settings: TunerSettings) -> None:
        greeting = self._receive(_GREETING_BYTES).tobytes()
        if not greeting:
            raise SourceError("rtl_tcp does not answer: another client may be using it")
        if not greeting.startswith(b"RTL0"):
            raise SourceError("the server is not rtl_tcp: check the port")
        self._send(_Command.SAMPLE_RATE, settings.sample_rate_hz)
        self._send(_Command.PPM, settings.ppm)
        self.set_center(settings.center_hz)
        self._send(_Command.DIGITAL_AGC, 0)
        self._send(_Command.MANUAL_GAIN, 1)
        self.set_gain(settings.first_gain_db)
        self._send(_Command.BIAS_TEE, settings.bias_tee)
        self._receive(2 * round(_SETTLE_S * settings.sample_rate_hz))

    def set_gain(self, gain_db: float) -> None:
        self._send(_Command.GAIN_TENTHS_DB, round(10 * gain_db))

    def set_center(self, center_hz: int) -> None:
        self._send(_Command.FREQUENCY, center_hz)

    def _send(self, command: _Command, value: int) -> None:
        try:
            self._socket.sendall(struct.pack(">Bi", command, value), socket.MSG_DONTWAIT)
        except OSError as error:
            raise SourceError(f"the connection broke: {error.strerror}") from None
