"""Real daemons, a real S3 server, the mirror and the central console."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from airsift.archive.timeline import Chunk, Gap
from tests.support import needs
from tests.support.archives import entries, sidecars
from tests.support.cli import AIRSIFT, Running, airsift, wait_for
from tests.support.radio import pattern, write_capture, write_config
from tests.support.s3 import CREDENTIALS, KEY_ID, SECRET


@pytest.fixture
def on_air(tmp_path, fake_dongle):
    return fake_dongle.play(write_capture(tmp_path / "talk.cu8", {0: pattern("S")}), speed=8)


def box_config(folder, endpoint, bucket, limits=(), **sections):
    folder.mkdir(exist_ok=True)
    upload = {"endpoint": endpoint, "bucket": bucket, "box": folder.name, "report_every": "2 s"}
    storage = {"split_after": "15 s", **dict(limits)}
    return write_config(folder, {}, storage=storage, upload=upload, **sections)


@contextmanager
def background(*arguments):
    command = [*AIRSIFT, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | CREDENTIALS) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def mid_upload(link, box):
    """Runs its block while the store has a part of one of the box's recordings."""
    caught, over = threading.Event(), threading.Event()

    def hold(request, offset, data):
        if offset > 60_000 and re.search(rf"^PUT .*/{box}/.*flac", request) and not over.is_set():
            caught.set()
            over.wait()
            return None
        return data

    link.meddle = hold
    try:
        assert caught.wait(120)
        yield
    finally:
        over.set()


@pytest.mark.timeout(600)  # seven processes, on a machine that may be busy
def test_every_recording_arrives_once_and_whole_through_kills(
    tmp_path, store, link, bucket, central, on_air
):
    configs = {box: box_config(tmp_path / box, link.endpoint, bucket) for box in ("north", "south")}
    with ExitStack() as stack:
        daemons = {
            box: stack.enter_context(Running(config, on_air | CREDENTIALS))
            for box, config in configs.items()
        }
        mirroring = ["mirror", bucket, central, "--endpoint", store.endpoint]
        mirror = stack.enter_context(background(*mirroring, "--every", "1s"))
        console = stack.enter_context(background("console", central, "--listen", "127.0.0.1:0"))
        url = console.stdout.readline().decode().split()[-1]
        web = stack.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=60))

        def quiet():
            return {box["name"]: box["quiet"] for box in web.get("/api/status").json()["boxes"]}

        def arrived(box):
            return len(list(central.glob(f"{box}%2Fnews/*/*.json")))

        wait_for(lambda: arrived("north") and arrived("south"), 120)
        with mid_upload(link, "south"):
            store.kill()
        try:
            recorded = daemons["south"].log.count("Recorded")
            wait_for(lambda: daemons["south"].log.count("Recorded") > recorded)
        finally:
            store.start()

        with mid_upload(link, "north"):
            daemons["north"].process.kill()
        wait_for(lambda: quiet() == {"north": True, "south": False})
        daemons["south"].stop()
        daemons["north"] = stack.enter_context(Running(configs["north"], on_air | CREDENTIALS))
        recorded = len(list(daemons["north"].root.glob("news/*/*.json")))
        wait_for(lambda: arrived("north") > recorded and not quiet()["north"], 120)
        daemons["north"].stop()
        mirror.send_signal(signal.SIGTERM)
        assert mirror.wait(60) == 0
        assert len(re.findall(r"\bstopped\b", airsift(*mirroring, env=CREDENTIALS).stdout)) == 2

        made = {
            (f"{box}/news", s["id"], s["sha256"])
            for box, daemon in daemons.items()
            for s in sidecars(daemon.root)
        }
        found = [(s["station"], s["id"], s["sha256"]) for s in sidecars(central)]
        assert sorted(found) == sorted(made)
        assert len([key for key in store.keys(bucket) if "/news/" in key]) == 2 * len(made)
        assert len(list(central.glob("*/*/*.flac"))) == len(made)
        for box, daemon in daemons.items():
            assert entries(central, Chunk | Gap, f"{box}/news") == entries(daemon.root, Chunk | Gap)
        listed = web.get("/api/recordings", params={"limit": 1000}).json()["recordings"]
        assert sorted(r["station"] for r in listed) == sorted(station for station, *_ in made)


def test_recording_goes_on_without_credentials_and_with_wrong_ones(tmp_path, store, bucket, on_air):
    heard, keys = tmp_path / "hook.log", tmp_path / "keys"
    script = f"import os; print(input(), dict(os.environ), file=open({str(heard)!r}, 'a'))"
    hook = {"command": [sys.executable, "-c", script]}
    config = box_config(tmp_path / "north", store.endpoint, bucket, {"max_size": "1 kB"}, hook=hook)
    keys.mkdir()
    env = on_air | dict.fromkeys(CREDENTIALS, "") | {"CREDENTIALS_DIRECTORY": str(keys)}
    statuses = []
    with Running(config, env) as daemon:

        def alarmed(cause):
            status = daemon.wait_until(lambda s: any(cause in a.message for a in s.alarms))
            statuses.append(repr(status))

        def give(secret):
            (keys / "AWS_ACCESS_KEY_ID").write_text(KEY_ID)
            (keys / "AWS_SECRET_ACCESS_KEY").write_text(secret)
            daemon.process.send_signal(signal.SIGHUP)

        alarmed("there are no credentials")
        wait_for(lambda: "Recorded" in daemon.log)
        assert daemon.log.count("credentials for the bucket") == 1
        give(f"{SECRET}-mistyped")
        alarmed("SignatureDoesNotMatch. Check the credentials")
        give(SECRET)
        wait_for(lambda: any(key.endswith("Z.json") for key in store.keys(bucket)))
        daemon.stop()
    report = store.get(bucket, ".reports/north.json").decode()
    assert json.loads(report)["waiting"] == 0
    uploaded = [key for key in store.keys(bucket) if key.endswith(".flac")]
    assert len(uploaded) == daemon.log.count("Recorded")  # each reload applied `max_size`
    assert '"upload"' in heard.read_text()
    for text in (daemon.log, heard.read_text(), report, *statuses):
        assert not any(secret in text for secret in (KEY_ID, SECRET, str(keys)))


def test_the_daemon_and_the_console_import_no_client():
    needs.module("botocore")
    imports = "import sys, airsift.fleet.uploader, airsift.fleet.boxes"
    subprocess.run(
        [sys.executable, "-c", f"{imports}; exit('botocore' in sys.modules)"], check=True
    )
