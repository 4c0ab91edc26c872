"""A real S3 server on loopback, and a link to it that can be watched and broken."""

import json
import os
import re
import secrets
import socket
import subprocess
import threading
from contextlib import ExitStack, suppress
from urllib.parse import unquote

from tests.support import needs
from tests.support.cli import wait_for

KEY_ID, SECRET = "AKIAFLEETTESTKEY", "a-secret/that+must-never-show"
CREDENTIALS = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}
_PORTS = [
    f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
]


class Store:
    """SeaweedFS, with a client of its own for the test to look through."""

    def __init__(self, folder):
        self._folder, self._program = folder, needs.program("weed")
        session = needs.module("botocore.session").Session()
        with ExitStack() as held:
            sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in _PORTS]
            self._ports = {n: s.getsockname()[1] for n, s in zip(_PORTS, sockets, strict=True)}
        self.port = self._ports["s3.port"]
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.client = session.create_client(
            "s3",
            endpoint_url=self.endpoint,
            region_name="us-east-1",
            aws_access_key_id=KEY_ID,
            aws_secret_access_key=SECRET,
            config=needs.module("botocore.config").Config(
                proxies={},
                defaults_mode="legacy",
                retries={"total_max_attempts": 1},
                request_checksum_calculation="when_required",
            ),
        )

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        user = {"accessKey": KEY_ID, "secretKey": SECRET}
        identity = {"name": "fleet", "credentials": [user], "actions": ["Admin"]}
        (self._folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        options = self._ports | {
            "dir": ".",
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "s3.ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 2000,
            "volume.max": 100,
            "volume.minFreeSpace": 0,
            "s3.config": "s3.json",
            "s3.port.iceberg": 0,
        }
        command = [self._program, "server", "-s3", *(f"-{k}={v}" for k, v in options.items())]
        env = {k: v for k, v in os.environ.items() if k in ("PATH", "HOME")}
        with (self._folder / "weed.log").open("ab") as log:
            self._process = subprocess.Popen(
                command, cwd=self._folder, env=env, stdout=log, stderr=log
            )
        try:
            wait_for(self._takes_writes, 120)
        except BaseException:
            self.kill()
            raise

    def kill(self):
        self._process.kill()
        self._process.wait()

    def new_bucket(self):
        """A folder of the one bucket, since SeaweedFS sets volumes aside for each."""
        return f"radio/{secrets.token_hex(4)}"

    def keys(self, bucket):
        name, folder = bucket.split("/")
        pages = self.client.get_paginator("list_objects_v2").paginate(
            Bucket=name, Prefix=f"{folder}/"
        )
        return [o["Key"].split("/", 1)[1] for page in pages for o in page.get("Contents", ())]

    def get(self, bucket, key):
        return self.client.get_object(**_address(bucket, key))["Body"].read()

    def put(self, bucket, key, data):
        self.client.put_object(**_address(bucket, key), Body=data)

    def delete(self, bucket, key):
        self.client.delete_object(**_address(bucket, key))

    def _takes_writes(self):
        assert self._process.poll() is None, (self._folder / "weed.log").read_text()
        errors = needs.module("botocore.exceptions")
        with suppress(errors.BotoCoreError, errors.ClientError):
            with suppress(errors.ClientError):
                self.client.create_bucket(Bucket="radio")
            self.put("radio/probe", "probe", bytes(5000))
            return True
        return False


def _address(bucket, key):
    name, folder = bucket.split("/")
    return {"Bucket": name, "Key": f"{folder}/{key}"}


class Link:
    """Passes bytes to the store. `meddle(request, offset, data)` may change those on their way up.

    If it returns None, the connection breaks.
    """

    def __init__(self, store):
        self._port = store.port
        self._server = socket.create_server(("127.0.0.1", 0))
        self.endpoint = f"http://127.0.0.1:{self._server.getsockname()[1]}"
        self.meddle = lambda request, offset, data: data
        self.requests = []
        """Each as its method and target, such as `PUT /radio/...`."""
        self.bytes_up = self.bytes_down = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()

    def take(self, pattern=""):
        """The requests since the last call that match."""
        requests, self.requests = self.requests, []
        return [request for request in requests if re.search(pattern, request)]

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._server.accept()
                threading.Thread(target=self._connect, args=[near], daemon=True).start()

    def _connect(self, near):
        with near, suppress(OSError), socket.create_connection(("127.0.0.1", self._port)) as far:
            for end in near, far:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._pass_down, args=[far, near], daemon=True).start()
            try:
                self._pass_up(near, far)
            finally:
                far.shutdown(socket.SHUT_RDWR)

    def _pass_up(self, near, far):
        request, offset = "", 0
        while data := near.recv(65536):
            if line := re.match(rb"([A-Z]+ \S+) HTTP/1.1\r\n", data):
                request, offset = unquote(line[1].decode()), 0
                self.requests.append(request)
            if (data := self.meddle(request, offset, data)) is None:
                return
            offset += len(data)
            self.bytes_up += len(data)
            far.sendall(data)

    def _pass_down(self, far, near):
        with suppress(OSError):
            while data := far.recv(65536):
                self.bytes_down += len(data)
                near.sendall(data)
        with suppress(OSError):
            near.shutdown(socket.SHUT_RDWR)
