"""Wall time of the API's routes, on a usual archive and on one ten times as large.

    python -m benchmarks.routes FOLDER

The archives are built in FOLDER, which must not exist: 36 days and a year of eight stations, and
beside them a station that kept one recording of 6 or of 60 minutes. A route's first answer fills
the caches that it needs; the other figure is the best of three more. The peer is a static file.
Live audio, the recording under way and the metrics need a daemon: `benchmarks.console` has one.
"""

import subprocess
import sys
import time
from pathlib import Path

import httpx
import soundfile

from airsift.archive import index
from airsift.archive.layout import DAY_S
from airsift.archive.summaries import Summaries
from airsift.cli.output import print_table
from airsift.models.store import load_model
from airsift.training.labels import add_label
from benchmarks.commands import ITEM_S, write_programme
from benchmarks.year import STATIONS, build
from tests.support.archives import decide, store
from tests.support.cli import AIRSIFT
from tests.support.dongle import free_port


def prepare(root, scale):
    """Returns the start of the long recording, whose every item is labelled."""
    build(root, 36 * scale)
    write_programme(path := root.with_suffix(".flac"), 6 * scale)
    audio, start = soundfile.read(path, dtype="float32")[0], time.time() // 1 - 2 * 3600
    settings = {"model": load_model(), "keep_all_until": float("inf")}
    store(root, decide(audio, "news", start, **settings), split_after_s=6 * 3600)
    for n in range(2, 360 * scale // ITEM_S):
        at = start + n * ITEM_S
        add_label(root, "news", at, at + ITEM_S, ("speech", "garbage")[n % 2])
    Summaries(root).warm(lambda _: False)  # as a console does in its first minutes
    index.warm(root, lambda _: False)
    return start


def requests(client, start, scale):
    """Each one's method, path and parameters, in an order in which all succeed."""
    now, news, old = time.time(), {"station": "news"}, {"station": STATIONS[0]}
    days = {"start": now - 6 * scale * DAY_S, "end": now}
    whole = news | {"start": start, "end": start + 360 * scale}
    clip = news | {"start": start, "end": start + 3 * scale}
    listed = client.get("/api/recordings", params=news).json()["recordings"]
    named = news | {"id": listed[0]["id"]}
    yield "GET", "/static/icon.svg", {}
    for path in ("session", "status", "stations", "recordings"):
        yield "GET", f"/api/{path}", {}
    yield "GET", "/api/recordings?starred", {"starred": True}
    for path in ("timeline", "coverage", "recordings.csv", "airings.csv"):
        yield "GET", f"/api/{path}", days
    for path in ("recording", "audio", "peaks"):
        yield "GET", f"/api/{path}", named
    yield "PUT", "/api/note", named | {"note": "the budget"}
    yield "GET", "/api/export/size", whole
    yield "GET", "/api/export", whole
    yield "POST", "/api/labels", clip | {"label": "speech"}
    for path in ("labels", "unsure", "model"):
        yield "GET", f"/api/{path}", old
    yield "POST", "/api/keep-all", news | {"duration_s": 0}
    yield "POST", "/api/model/train", news
    model = send(client, "POST", "/api/model/train", news).json()["model"]
    yield "POST", "/api/model/apply", news | {"model": model}
    yield "POST", "/api/model/undo", news
    yield "POST", "/api/sounds", clip | {"name": "jingle", "action": "mark"}
    yield "GET", "/api/sounds", {}
    yield "GET", "/api/sounds/clip", {"name": "jingle"}
    yield "DELETE", "/api/sounds", {"name": "jingle"}
    yield "POST", "/api/suggestions", whole | {"station": ["news"]}
    yield "GET", "/api/suggestions", {}
    yield "DELETE", "/api/suggestions", {}


def send(client, method, path, parameters):
    where = "json" if method in ("POST", "PUT") else "params"
    return client.request(method, path.partition("?")[0], **{where: parameters}).raise_for_status()


def times(root, scale):
    start, address, found = prepare(root, scale), f"127.0.0.1:{free_port()}", {}
    command = [*AIRSIFT, "console", root, "--listen", address]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE) as console,
        httpx.Client(base_url=f"http://{address}", timeout=300, trust_env=False) as client,
    ):
        try:
            console.stdout.readline()
            for method, path, parameters in requests(client, start, scale):
                times_ms = []
                for _ in range(4 if method == "GET" else 1):
                    began = time.monotonic()
                    send(client, method, path, parameters)
                    times_ms.append(round(1e3 * (time.monotonic() - began)))
                found[f"{method} {path}"] = times_ms[0], min(times_ms[1:], default="")
        finally:
            console.terminate()
    return found


def main(folder):
    folder.mkdir()
    usual, large = (times(folder / str(scale), scale) for scale in (1, 10))
    rows = ([route, *usual[route], *large[route]] for route in usual)
    print_table(["ms", "First", "Again", "Ten times, first", "Again"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
