"""The console as an ASGI application."""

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
from airsift.web.api import audio, health, live, recordings, sounds, teach, timeline, unfinished
from airsift.web.endpoint import refusal
from airsift.web.guard import Guard, session_route
from airsift.web.site import Site

_STATIC = Path(__file__).with_name("static")
_MAX_BODY_BYTES = 100_000
TOPICS = (timeline, recordings, audio, unfinished, health, live, teach, sounds)


def build_app(site: Site, access: Access) -> ASGIApp:
    app = Starlette(
        routes=[
            *(route for topic in TOPICS for route in topic.ROUTES),
            session_route(access),
            Route("/", lambda _: FileResponse(_STATIC / "index.html")),
            Mount("/static", StaticFiles(directory=_STATIC)),
        ],
        exception_handlers=dict.fromkeys(
            [HTTPException, InputError, OSError, ClientDisconnect, Exception], _explain
        ),
        max_body_size=_MAX_BODY_BYTES,
    )
    app.state.site = site
    return Guard(app, access)


async def _explain(_: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            return refusal(error)
        case InputError() | ClientDisconnect():
            return refusal(HTTPException(400, str(error)))
        case OSError():
            where = Path(str(error.filename)).name if error.filename else "the archive's disk"
            return refusal(HTTPException(500, f"{where}: {error.strerror or error}"))
        case _:
            return refusal(HTTPException(500, "a fault in airsift. Its log has the details"))
