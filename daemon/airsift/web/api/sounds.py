"""Known sounds, their airings, and suggestions for more."""

import io

from pydantic import Field
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response

from airsift.archive.layout import DAY_S
from airsift.sounds import library, report
from airsift.sounds.library import Action
from airsift.web.api.audio import Range
from airsift.web.endpoint import Parameters, Stretch, csv_response, endpoint
from airsift.web.search import Progress, Search
from airsift.web.site import Site


class _Name(Parameters):
    name: str


class _New(Range):
    name: str
    action: Action
    record_s: float | None = None
    stations: list[str] = Field([])


class _Period(Stretch):
    station: list[str] = Field([])


class _Airings(_Period):
    name: list[str] = Field([])


def _list(site: Site, given: Parameters) -> object:
    return {"sounds": library.list_sounds(site.root)}


def _add(site: Site, given: _New) -> object:
    from airsift.sounds.adding import add_sound, read_range  # not without a sound

    site.check_stations(*given.stations)
    given.recordings(site)
    audio = read_range(site.root, given.station, given.start, given.end)
    return add_sound(
        site.root, given.name, audio, given.action, stations=given.stations, record_s=given.record_s
    )


def _remove(site: Site, given: _Name) -> object:
    return library.remove_sound(site.root, given.name)


def _clip(site: Site, given: _Name) -> Response:
    path = library.clip_path(site.root, library.find_sound(site.root, given.name))
    if not (path.is_file() and path.resolve().is_relative_to(site.root.resolve())):
        raise HTTPException(404, "this sound's clip is gone")
    return FileResponse(path, media_type="audio/flac")


def _airings(site: Site, given: _Airings) -> Response:
    given.limit(62 * DAY_S, "62 days")
    airings = report.read_airings(site.root, given.station, given.start, given.end, given.name)
    report.write_report(text := io.StringIO(), airings)
    return csv_response("airings", text.getvalue())


def _start_search(site: Site, given: _Period) -> object:
    if site.search and site.search.progress.running:
        raise HTTPException(409, "a search is under way. Wait for it, or stop it")
    site.search = Search(site.root, list(set(given.station)), given.start, given.end)
    return site.search.progress


def _progress(site: Site, given: Parameters) -> object:
    return site.search.progress if site.search else Progress(running=False)


def _stop_search(site: Site, given: Parameters) -> object:
    if site.search:
        site.search.stop()
    site.search = None
    return _progress(site, given)


ROUTES = [
    endpoint("GET", "/api/sounds", _list),
    endpoint("POST", "/api/sounds", _add, slow=True),
    endpoint("DELETE", "/api/sounds", _remove),
    endpoint("GET", "/api/sounds/clip", _clip),
    endpoint("GET", "/api/airings.csv", _airings, slow=True),
    endpoint("POST", "/api/suggestions", _start_search),
    endpoint("GET", "/api/suggestions", _progress),
    endpoint("DELETE", "/api/suggestions", _stop_search),
]
