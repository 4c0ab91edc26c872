"""The fake librtlsdr, under the real pyrtlsdr and under the real rtl_tcp."""

import os
import socket
import subprocess
from pathlib import Path

from tests.support import needs


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class FakeDongle:
    def __init__(self, folder, build_folder):
        self._folder, self._servers = folder, []
        library = build_folder / "librtlsdr.so.0"
        if not library.exists():
            source = Path(__file__).with_name("fake_librtlsdr.c")
            flags = ["-O2", "-shared", "-fPIC", "-Wl,-soname,librtlsdr.so.0"]
            subprocess.run([needs.program("cc"), *flags, "-o", library, source], check=True)
        self.env = {
            "AIRSIFT_LIBRTLSDR": str(library),
            "FAKE_RTLSDR_LOG": str(folder / "dongle.log"),
            "FAKE_RTLSDR_FAULT_FILE": str(folder / "fault"),
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill_rtl_tcp()

    def play(self, capture, *, speed=1, loop=True):
        """Returns the environment in which a program finds the dongle."""
        self.env |= {
            "FAKE_RTLSDR_FILE": str(capture),
            "FAKE_RTLSDR_SPEED": str(speed),
            "FAKE_RTLSDR_LOOP": str(int(loop)),
        }
        return self.env

    def fault(self, kind):
        (self._folder / "fault").write_text(kind or "")

    @property
    def calls(self):
        log = self._folder / "dongle.log"
        return log.read_text() if log.exists() else ""

    def serve_rtl_tcp(self, port=None):
        """Returns the source to configure."""
        port = port or free_port()
        env = self.env | {"LD_LIBRARY_PATH": str(Path(self.env["AIRSIFT_LIBRTLSDR"]).parent)}
        command = [needs.program("rtl_tcp"), "-a", "127.0.0.1", "-p", str(port)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._servers.append(subprocess.Popen(command, env=os.environ | env, **quiet))
        return f"rtl_tcp://127.0.0.1:{port}"

    def kill_rtl_tcp(self):
        while self._servers:
            server = self._servers.pop()
            server.kill()
            server.wait()
