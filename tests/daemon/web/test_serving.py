"""The console as the commands start it."""

import signal
import socket
import subprocess

import numpy as np

from airsift.health.status import ask_status
from tests.support.cli import AIRSIFT, Running, airsift, wait_for
from tests.support.console import client_of, get
from tests.support.radio import pattern, write_capture, write_config


def test_the_daemon_records_through_a_taken_port_and_serves_once_it_is_free(tmp_path, fake_dongle):
    env = fake_dongle.play(write_capture(tmp_path / "talk.cu8", {0: pattern("S")}))
    (tmp_path / "password").write_text("first-secret")
    taken = socket.create_server(("127.0.0.1", 0))
    address = f"127.0.0.1:{taken.getsockname()[1]}"
    config = write_config(tmp_path, {}, web={"listen": address, "password_file": "password"})
    with taken, Running(config, env) as daemon, client_of(f"http://{address}") as client:
        status = daemon.wait_until(lambda s: s.alarms and s.receivers[0].state == "listening")
        assert "already in use" in status.alarms[0].message
        taken.close()
        wait_for(lambda: "The console is at" in daemon.log)
        client.post("/api/session", json={"password": "first-secret"}).raise_for_status()
        assert 'airsift_receiver_up{receiver="roof"} 1.0' in client.get("/metrics").text

        with client.stream("GET", "/api/live", params={"station": "news"}) as live:
            heard = next(live.iter_bytes(44 + 2 * 11_025))
        assert heard.startswith(b"RIFF")
        assert 0.1 < np.frombuffer(heard[44:], "<i2").std() / 32768 < 0.3  # the tone's is 0.21

        (tmp_path / "password").write_text("second-secret")
        daemon.process.send_signal(signal.SIGHUP)
        wait_for(lambda: client.get("/api/status").status_code == 401)
        assert ask_status(daemon.root).receivers[0].restarts == 0
        client.auth = ("", "second-secret")
        with client.stream("GET", "/api/live", params={"station": "news"}):
            daemon.stop()
    assert "secret" not in daemon.log


def test_the_daemon_refuses_to_start_open_and_without_a_password(tmp_path):
    capture = write_capture(tmp_path / "talk.cu8", {0: pattern("S")[:22_050]})
    web = {"listen": "127.0.0.1:0", "hosts": ["radio.test"]}
    config = write_config(tmp_path, {"source": str(capture)}, web=web)
    assert "needs a password" in airsift("run", config, code=2).stderr
    assert not (tmp_path / "archive").exists()


def test_any_archive_opens_with_no_daemon(root):
    command = [*AIRSIFT, "console", root, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as console:
        try:
            with client_of(url := console.stdout.readline().split()[-1]) as client:
                assert len(get(client, "recordings")["recordings"]) == 2
                assert get(client, "status")["daemon"] is None
                assert client.get("/api/live", params={"station": "news"}).status_code == 409
            second = airsift("console", root, "--listen", url.split("/")[2], code=2)
            assert "--listen" in second.stderr
        finally:
            console.terminate()
    assert console.returncode == 0
