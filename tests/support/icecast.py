"""A real Icecast server on loopback, fed in real time."""

import base64
import os
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from tests.support import needs
from tests.support.cli import wait_for
from tests.support.dongle import free_port

_CONFIG = """<icecast>
  <limits><burst-size>{burst_bytes}</burst-size></limits>
  <authentication><source-password>feed</source-password></authentication>
  <listen-socket><port>{port}</port><bind-address>127.0.0.1</bind-address></listen-socket>
  <paths><logdir>{folder}</logdir><webroot>{folder}</webroot><adminroot>{folder}</adminroot></paths>
  <logging><accesslog>-</accesslog><errorlog>-</errorlog></logging>
  <security><chroot>0</chroot>{owner}</security>
</icecast>"""
_OWNER = "<changeowner><user>nobody</user><group>nogroup</group></changeowner>"


class Icecast:
    def __init__(self, burst_bytes=65_536):
        self._folder, self._process = tempfile.TemporaryDirectory(), None
        self.port, folder = free_port(), Path(self._folder.name)
        self._config = folder / "icecast.xml"
        owner = _OWNER if os.geteuid() == 0 else ""  # it refuses to run as root
        fields = {"burst_bytes": burst_bytes, "port": self.port, "folder": folder, "owner": owner}
        self._config.write_text(_CONFIG.format(**fields))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()

    def start(self, data, content_type, bytes_per_s, lead_s=0):
        """Plays `data` at /live, as if it had begun `lead_s` ago."""
        command = [needs.program("icecast2"), "-c", self._config]
        self._process = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        source = wait_for(self._connect)
        key = base64.b64encode(b"source:feed").decode()
        headers = f"Authorization: Basic {key}\r\nContent-Type: {content_type}\r\n"
        source.sendall(f"PUT /live HTTP/1.1\r\n{headers}\r\n".encode())
        assert b"200" in source.recv(1024)
        began = time.monotonic() - lead_s
        threading.Thread(target=_feed, args=(source, data, bytes_per_s, began), daemon=True).start()

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def _connect(self):
        with suppress(OSError):
            return socket.create_connection(("127.0.0.1", self.port))


def _feed(source, data, bytes_per_s, began):
    with source, suppress(OSError):
        for start in range(0, len(data), 1400):
            time.sleep(max(0, began + (start + 1400) / bytes_per_s - time.monotonic()))
            source.sendall(data[start : start + 1400])
