"""From a plain function to a route: checked parameters in, JSON out, run off the event loop."""

import gzip
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, Self, TypeVar, get_origin, get_type_hints

import msgspec
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from airsift.config.fields import first_fault
from airsift.config.quantities import parse_time
from airsift.errors import InputError
from airsift.web.site import Site

_PACKET_BYTES = 1400


def _moment(value: object) -> float:
    with suppress(ValueError):
        return float(str(value))
    return parse_time(value)


Moment = Annotated[float, BeforeValidator(_moment), Field(ge=0, le=2**35)]
"""Seconds since 1970, or ISO 8601."""


class Parameters(BaseModel):
    """A query string, or a JSON body. Any `station` in it is checked to exist."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @property
    def is_slow(self) -> bool:
        return False


class Stretch(Parameters):
    start: Moment
    end: Moment

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.start >= self.end:
            raise ValueError("end must be after start")
        return self

    def limit(self, longest_s: float, in_words: str) -> None:
        if self.end - self.start > longest_s:
            raise InputError(f"this range is longer than {in_words}. Choose a shorter one")


class OfStation(Parameters):
    station: str


_P = TypeVar("_P", bound=Parameters)


def endpoint(
    method: str, path: str, handle: Callable[[Site, Any], object], *, slow: bool = False
) -> Route:
    """`handle(site, given)` names its parameters by the annotation of `given`."""
    kind = get_type_hints(handle)["given"]

    async def respond(request: Request) -> Response:
        site: Site = request.app.state.site
        given = await parameters_of(request, kind)

        def job() -> Response:
            if (station := getattr(given, "station", [])) != []:
                site.check_stations(*([station] if isinstance(station, str) else station))
            answer = handle(site, given)
            return answer if isinstance(answer, Response) else _packed(answer, request)

        return await (site.slow if slow or given.is_slow else site.quick)(job)

    return Route(path, respond, methods=[method])


async def parameters_of(request: Request, kind: type[_P]) -> _P:
    try:
        if request.method in ("POST", "PUT"):
            # A form on another site can post anything but JSON.
            if not request.headers.get("content-type", "").startswith("application/json"):
                raise HTTPException(415, "send JSON, with Content-Type: application/json")
            return kind.model_validate_json(await request.body())
        query = request.query_params
        lists = [n for n, f in kind.model_fields.items() if get_origin(f.annotation) is list]
        return kind.model_validate({k: query.getlist(k) if k in lists else query[k] for k in query})
    except ValidationError as error:
        raise InputError(": ".join(filter(None, first_fault(error)))) from None


def json_response(answer: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(answer), status, media_type="application/json")


def _packed(answer: object, request: Request) -> Response:
    """Boxes are often on slow links. Here, unlike in a middleware, it holds up no event loop."""
    body, headers = msgspec.json.encode(answer), {"Vary": "Accept-Encoding"}
    if len(body) > _PACKET_BYTES and "gzip" in request.headers.get("accept-encoding", ""):
        body, headers["Content-Encoding"] = gzip.compress(body, 1), "gzip"
    return Response(body, 200, headers, "application/json")


def csv_response(name: str, text: str) -> Response:
    attachment = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    # Excel takes a CSV file for UTF-8 only if it has the byte-order mark.
    return Response(text.encode("utf-8-sig"), 200, attachment, "text/csv")


def refusal(error: HTTPException) -> Response:
    response = json_response({"error": error.detail}, error.status_code)
    response.headers.update(error.headers or {})
    return response
