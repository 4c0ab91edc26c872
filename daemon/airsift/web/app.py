"""The console as an ASGI application."""

from importlib.metadata import distribution
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from airsift.errors import InputError
from airsift.web.access import Access
from airsift.web.api import audio, health, live, recordings, teach, timeline
from airsift.web.endpoint import refusal
from airsift.web.guard import Guard, session_route
from airsift.web.site import Site

_STATIC = Path(__file__).with_name("static")
_MAX_BODY_BYTES = 100_000
_TOPICS = (timeline, recordings, audio, health, live, teach)
# wavesurfer.js and its licence, as the Python distribution of that name ships them.
_WAVESURFER = {
    "wavesurfer.js": "wavesurfer/js/wavesurfer.min.js",
    "wavesurfer.txt": "wavesurfer/js/vendor-licenses/wavesurfer.js.LICENSE",
}


def build_app(site: Site, access: Access) -> ASGIApp:
    app = Starlette(
        routes=[
            *(route for topic in _TOPICS for route in topic.ROUTES),
            session_route(access),
            Route("/", lambda _: FileResponse(_STATIC / "index.html")),
            Route("/static/vendor/{name}", _vendor),
            Mount("/static", StaticFiles(directory=_STATIC)),
        ],
        exception_handlers=dict.fromkeys(
            [HTTPException, InputError, OSError, ClientDisconnect, Exception], _explain
        ),
        max_body_size=_MAX_BODY_BYTES,
    )
    app.state.site = site
    return Guard(app, access)


def _vendor(request: Request) -> Response:
    if (name := request.path_params["name"]) not in _WAVESURFER:
        raise HTTPException(404)
    return FileResponse(
        str(distribution("wavesurfer").locate_file(_WAVESURFER[name])),
        filename=name,
        content_disposition_type="inline",
    )


async def _explain(_: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            return refusal(error)
        case InputError() | ClientDisconnect():
            return refusal(HTTPException(400, str(error)))
        case OSError():
            return refusal(HTTPException(500, f"the archive's disk: {error.strerror or error}"))
        case _:
            return refusal(HTTPException(500, "a fault in airsift. Its log has the details"))
