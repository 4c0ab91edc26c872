"""A station as it is received, to aim an antenna by."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import ExitStack

from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from airsift.archive.codecs import to_pcm
from airsift.web.endpoint import OfStation, endpoint
from airsift.web.site import Site
from airsift.web.wav import wav_header
from airsift_dsp.signals import Audio

_MAX_WAITING_BLOCKS = 10  # two seconds; a slow client misses the oldest
_POLL_S = 0.1
_PATIENCE_S = 30.0


class _Live(StreamingResponse):
    def __init__(self, site: Site, station: str) -> None:
        assert site.daemon
        self._site, self._blocks = site, deque[Audio](maxlen=_MAX_WAITING_BLOCKS)
        self._listening = site.daemon.listening_to(station, self._blocks.append)
        super().__init__(self._stream(), media_type="audio/wav")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self._site.live_places.acquire(blocking=False):
            raise HTTPException(503, "too many are listening live. Try again later")
        with ExitStack() as stack:
            stack.callback(self._site.live_places.release)
            stack.enter_context(self._listening)
            await super().__call__(scope, receive, send)

    async def _stream(self) -> AsyncIterator[bytes]:
        yield wav_header()
        heard_at = time.monotonic()
        while not self._site.closing.is_set() and time.monotonic() - heard_at < _PATIENCE_S:
            await asyncio.sleep(_POLL_S)
            while self._blocks:
                yield to_pcm(self._blocks.popleft()).astype("<i2").tobytes()
                heard_at = time.monotonic()


def _live(site: Site, given: OfStation) -> Response:
    if not site.daemon or given.station not in (s.name for s in site.daemon.status().stations):
        raise HTTPException(409, "live audio comes from the console of the daemon that receives it")
    return _Live(site, given.station)


ROUTES = [endpoint("GET", "/api/live", _live)]
