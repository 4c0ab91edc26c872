"""The checks that every request passes, and logging in."""

import base64
from contextlib import suppress

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from airsift.config.web import host_of
from airsift.web.access import SESSION_S, Access
from airsift.web.endpoint import Parameters, json_response, parameters_of, refusal

_LOGIN = "/api/session"
_HEADERS = {
    # The waveform library styles itself inline. Scripts come from our own files alone.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        try:
            self._check(Request(scope))
        except HTTPException as error:
            app = refusal(error)
        await app(scope, receive, send_with_headers)

    def _check(self, request: Request) -> None:
        headers, path = request.headers, request.scope["path"]
        if not self._access.answers_to(host_of(host := headers.get("host", "")) or ""):
            raise HTTPException(403, f"this console is not '{host}'. Add that name to web.hosts")
        if path == "/" or path.startswith("/static/"):  # the same for everyone, and hold no data
            return
        origins = (None, f"http://{host}", f"https://{host}")
        if headers.get("origin") not in origins or headers.get("sec-fetch-site") in (
            "cross-site",
            "same-site",  # another port of this computer
        ):
            raise HTTPException(403, "another site's page may not use this console")
        if path == _LOGIN or not self._access.has_password:
            return
        if not self._access.has_session(request.cookies.get(_cookie(request), "")):
            if (given := _authorization(request)) is None:
                raise HTTPException(401, "log in first", {"WWW-Authenticate": "Bearer"})
            self._access.check_password(_client(request), given)


class _Login(Parameters):
    password: str


def session_route(access: Access) -> Route:
    async def session(request: Request) -> Response:
        response = json_response({})
        if request.method in ("GET", "HEAD"):
            return json_response({"has_password": access.has_password})
        if request.method == "DELETE":
            access.end_session(request.cookies.get(_cookie(request), ""))
            response.delete_cookie(_cookie(request))
        else:
            access.check_password(_client(request), (await parameters_of(request, _Login)).password)
            response.set_cookie(
                _cookie(request),
                access.open_session(),
                SESSION_S,
                secure=request.headers.get("origin", "").startswith("https:"),
                httponly=True,
                samesite="strict",
            )
        return response

    return Route(_LOGIN, session, methods=["GET", "POST", "DELETE"])


def _cookie(request: Request) -> str:
    """Browsers share cookies between ports, and each tunnelled box needs its own."""
    port = request.headers["host"].rpartition(":")[2]
    return f"airsift{port if port.isdigit() else ''}"


def _client(request: Request) -> str:
    return request.client.host if request.client else ""


def _authorization(request: Request) -> str | None:
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    with suppress(ValueError):
        if scheme.lower() == "basic":
            return base64.b64decode(value).decode().partition(":")[2]
        if scheme.lower() == "bearer":
            return value.encode("latin-1").decode()
    return None
