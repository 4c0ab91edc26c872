"""Where the client goes, and what it lets out, whatever the server and the environment say."""

import logging
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from pydantic import ValidationError

from airsift.config.upload import UploadConfig
from airsift.errors import InputError
from airsift.fleet import access
from airsift.fleet.access import RefusedError, StoreError, check_access
from tests.support import needs
from tests.support.fleet import open_bucket
from tests.support.s3 import CREDENTIALS, KEY_ID, SECRET


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests += 1
        status, headers, body = self.server.answer
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "Connection": "close", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    do_GET = do_PUT = do_HEAD = answer  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """Gives one answer to everything. A look-up of any other address is stopped, and fails."""
    needs.module("botocore")
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.endpoint = 0, f"http://127.0.0.1:{server.server_port}"
        strays, look_up = [], socket.getaddrinfo

        def only_ours(host, port, *rest, **more):
            if (host, port) != server.server_address:
                strays.append((host, port))
                raise OSError("not the endpoint")
            return look_up(host, port, *rest, **more)

        monkeypatch.setattr(socket, "getaddrinfo", only_ours)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
    assert not strays


@pytest.fixture
def elsewhere():
    with socket.create_server(("127.0.0.1", 0)) as other:
        yield f"http://127.0.0.1:{other.getsockname()[1]}"


@pytest.fixture
def bare(monkeypatch):
    monkeypatch.setattr(access, "find_spec", lambda _: True)
    for name in (*CREDENTIALS, "AWS_SESSION_TOKEN", "CREDENTIALS_DIRECTORY"):
        monkeypatch.delenv(name, raising=False)


def test_the_environment_cannot_lead_the_client_elsewhere(server, elsewhere, monkeypatch):
    for name in ("AWS_ENDPOINT_URL", "AWS_EC2_METADATA_SERVICE_ENDPOINT", "http_proxy"):
        monkeypatch.setenv(name, elsewhere)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("AWS_DEFAULTS_MODE", "auto")  # which asks the metadata service
    monkeypatch.setenv("AWS_PROFILE", "another program's")
    server.answer = 200, {}, "hello"
    assert open_bucket(server.endpoint, "radio").get("key", 10) == b"hello"


@pytest.mark.parametrize("status", [301, 307])
def test_a_redirect_is_not_followed(server, elsewhere, status):
    server.answer = status, {"Location": elsewhere, "x-amz-bucket-region": "eu-west-1"}, ""
    with pytest.raises(RefusedError, match="redirects"):
        open_bucket(server.endpoint, "radio").put("key", b"audio")
    assert server.requests == 1


def test_a_server_that_quotes_the_credentials_is_not_quoted(server, caplog):
    caplog.set_level(logging.DEBUG)
    bucket = open_bucket(server.endpoint, "radio")
    for code in ("InvalidAccessKeyId", KEY_ID, SECRET):
        server.answer = 403, {}, f"<Error><Code>{code}</Code><Message>{KEY_ID}</Message></Error>"
        with pytest.raises(RefusedError) as caught:
            bucket.put("key", b"audio")
        assert KEY_ID not in str(caught.value) + caplog.text
        assert SECRET not in str(caught.value) + caplog.text


@pytest.mark.parametrize("headers", [{}, {"ETag": f'"{"0" * 32}"'}], ids=["portal", "damaged"])
def test_a_yes_without_our_checksum_is_no_upload(server, headers):
    server.answer = 200, headers, "<html>Please log in"
    with pytest.raises(StoreError):
        open_bucket(server.endpoint, "radio").put("key", b"audio")


def test_systemd_credentials_are_read_as_editors_save_them(tmp_path, monkeypatch, bare):
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    with pytest.raises(InputError, match="no credentials"):
        check_access()
    for name, value in CREDENTIALS.items():
        (tmp_path / name).write_text(f"{value}\r\n", "utf-8-sig")
    found = check_access()
    assert (found.key_id, found.secret, found.token) == (KEY_ID, SECRET, None)
    assert KEY_ID not in repr(found)
    (tmp_path / "AWS_ACCESS_KEY_ID").write_text(f"{KEY_ID}\n{SECRET}")
    with pytest.raises(InputError, match=r"^AWS_ACCESS_KEY_ID is not one line"):
        check_access()


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(access, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"airsift\[s3\]"):
        check_access()


def upload_config(**given):
    return UploadConfig(**{"endpoint": "s3.example.org", "bucket": "radio", "box": "a"} | given)


def test_the_destination_is_read_as_people_write_it():
    typed = upload_config(endpoint="HTTPS://S3.example.org/", bucket="s3://radio/")
    assert typed == upload_config()
    assert typed.endpoint == "https://s3.example.org"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"endpoint": f"https://{KEY_ID}:{SECRET}@s3.example.org"}, "credentials"),
        ({"endpoint": "https://s3.example.org/radio"}, "server alone"),
        ({"endpoint": "s3.example.org:99999"}, "port"),
        ({"bucket": "arn:aws:s3:eu-west-1:1:accesspoint/radio"}, "bucket's name"),
        ({"bucket": "radio/../other"}, "bucket's name"),
        ({"box": "a/b"}, "slash"),
        ({"report_every": "0 s"}, "out of range"),
    ],
)
def test_a_bad_destination_names_its_cause(given, cause):
    with pytest.raises(ValidationError) as caught:
        upload_config(**given)
    assert cause in (message := caught.value.errors()[0]["msg"])
    assert SECRET not in message
