"""Which stations there are, and how they, the daemon and any other boxes are doing."""

import time

from starlette.exceptions import HTTPException
from starlette.responses import Response

from airsift.archive import layout
from airsift.archive.layout import midnight_of
from airsift.archive.sidecar import Sidecar, read_sidecar
from airsift.archive.storage import room_bytes
from airsift.fleet.boxes import read_boxes
from airsift.health import metrics
from airsift.web.endpoint import Parameters, endpoint
from airsift.web.site import Site


def _status(site: Site, given: Parameters) -> object:
    floor = site.config.storage.min_free_bytes if site.config else None
    return {
        "now": time.time(),
        "daemon": site.status(),
        "live_audio": site.daemon is not None,
        "room_bytes": max(0, room_bytes(site.root, floor)[0]),
        "boxes": read_boxes(site.root),
    }


def _stations(site: Site, given: Parameters) -> object:
    return {"stations": [_station(site, name) for name in site.stations()]}


def _station(site: Site, name: str) -> object:
    days = layout.days(site.root, name)
    latest = _latest_sidecar(site, name, days[-1]) if days else None
    tuned = (site.config and site.config.stations.get(name)) or latest
    return {
        "name": name,
        "frequency_hz": tuned and tuned.frequency_hz,
        "rds": latest and latest.rds,
        "start": _extent(site, name, days[0])[0] if days else None,
        "end": _extent(site, name, days[-1])[1] if days else None,
    }


def _latest_sidecar(site: Site, station: str, day: str) -> Sidecar | None:
    path = max(layout.day_folder(site.root, station, day).glob("*.json"), default=None)
    return read_sidecar(path) if path else None


def _extent(site: Site, station: str, day: str) -> tuple[float, float]:
    """What was heard of a day; all of it, where finding out would be slow."""
    summary = site.summaries.get(station, day, hurry=True)
    if summary and summary.blocks:
        return min(b.start for b in summary.blocks), max(b.end for b in summary.blocks)
    return midnight_of(day), min(midnight_of(day) + layout.DAY_S, time.time())


def _metrics(site: Site, given: Parameters) -> Response:
    if not (status := site.status()):
        raise HTTPException(503, "no daemon is recording into this archive")
    return Response(metrics.render(status), headers={"Content-Type": metrics.CONTENT_TYPE})


ROUTES = [
    endpoint("GET", "/api/status", _status),
    endpoint("GET", "/api/stations", _stations),
    endpoint("GET", "/metrics", _metrics),
]
