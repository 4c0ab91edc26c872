"""An rtl_tcp server on a simulated band. Unlike the fake dongle, it answers tuning and gain."""

import socket
import struct
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from airsift.demo.band import clip
from airsift_dsp.fm.rds.station import StationInfo
from airsift_dsp.fm.transmitter import Transmitter, to_cu8
from airsift_dsp.signals import AUDIO_RATE_HZ

_PIECE = AUDIO_RATE_HZ // 20
_CENTER, _RATE, _GAIN = 1, 2, 4
_ALIAS_REACH = 0.7  # of the rate: the tuner's filter lets this much through, 30 dB down


@dataclass(frozen=True)
class Broadcast:
    frequency_hz: int
    amplitude: float
    """At a gain of 28 dB; 1 fills the converter."""
    info: StationInfo | None = None


class Airwaves:
    def __init__(self, broadcasts, ppm=0.0):
        self._broadcasts, self._ppm, self._audio = broadcasts, ppm, clip("music-1")
        self._server = socket.create_server(("127.0.0.1", 0))
        self.source = f"rtl_tcp://127.0.0.1:{self._server.getsockname()[1]}"
        self._render({_CENTER: 1e8, _RATE: 1e6, _GAIN: 0}, [], 0)  # compiles the kernels
        threading.Thread(target=self._serve, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()

    def _serve(self):
        with suppress(OSError):
            while True:
                client, _ = self._server.accept()
                with client, suppress(OSError, struct.error):
                    client.sendall(b"RTL0" + struct.pack(">II", 5, 29))
                    self._play(client)

    def _play(self, client):
        settings, began, on_air = {_CENTER: 1e8, _RATE: 1e6, _GAIN: 0}, time.monotonic(), []
        for number in range(10**9):
            time.sleep(max(0, began + number * _PIECE / AUDIO_RATE_HZ - time.monotonic()))
            with suppress(BlockingIOError):
                while True:
                    command, value = struct.unpack(">Bi", client.recv(5, socket.MSG_DONTWAIT))
                    settings[command] = value
                    if command in (_CENTER, _RATE):
                        on_air = list(self._tune(settings[_CENTER], settings[_RATE]))
            client.sendall(self._render(settings, on_air, number).tobytes())

    def _tune(self, center_hz, rate_hz):
        for each in self._broadcasts:
            offset_hz = each.frequency_hz - center_hz * (1 + self._ppm / 1e6)
            if abs(offset_hz) < _ALIAS_REACH * rate_hz:
                amplitude = each.amplitude * (1 if abs(offset_hz) < rate_hz / 2 else 0.03)
                start = each.frequency_hz % 499_979
                yield Transmitter(rate_hz, offset_hz, station_info=each.info), amplitude, start

    def _render(self, settings, on_air, number):
        pieces = [
            np.float32(amplitude * 10 ** ((settings[_GAIN] / 10 - 28) / 20))
            * send(self._audio.take(range(at := start + number * _PIECE, at + _PIECE), mode="wrap"))
            for send, amplitude, start in on_air
        ] or [np.zeros(round(settings[_RATE] * _PIECE / AUDIO_RATE_HZ), np.complex64)]
        return to_cu8(sum(pieces), noise_lsb=0.7, rng=np.random.default_rng(number))
