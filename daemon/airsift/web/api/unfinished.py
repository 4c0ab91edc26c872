"""The recording in the making, straight from its spool, so that what just aired can be heard."""

import itertools
import re
from collections.abc import Iterable, Iterator

import numpy as np
from pydantic import Field
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from airsift.archive.spool import Decided, unpublished
from airsift.web.api.audio import peaks_of
from airsift.web.endpoint import Moment, OfStation, endpoint
from airsift.web.site import Site
from airsift.web.wav import wav_header
from airsift_dsp.signals import AUDIO_RATE_HZ

_PEAK_WIDTH = AUDIO_RATE_HZ // 10
_RANGE = re.compile(r"bytes=([0-9]{1,12})-([0-9]{0,12})")


class _From(OfStation):
    start: Moment = 0


class _Part(OfStation):
    id: str
    samples: int = Field(gt=0, le=2**30)
    """A spool grows, and a file must not."""


def _spools(site: Site, station: str) -> Iterator[tuple[str, Decided, Iterator[Decided]]]:
    """Each one's id, its first chunk, and all its chunks."""
    found = unpublished(site.root)
    return ((path.stem, first, rest) for path, first, rest in found if first.station == station)


def _describe(site: Site, given: _From) -> object:
    for name, first, chunks in _spools(site, given.station):
        scores, peaks, samples = [], [], 0
        for decided in chunks:
            samples += len(block := np.frombuffer(decided.pcm, "<i2"))
            scores.append(decided.chunk.score)
            peaks += peaks_of([block], _PEAK_WIDTH)
        if first.chunk.start + samples / AUDIO_RATE_HZ > given.start:
            recording = {
                "station": given.station,
                "id": name,
                "start": first.chunk.start,
                "duration_s": samples / AUDIO_RATE_HZ,
                "samples": samples,
                "scores": scores,
                "rds": decided.rds,
                "peaks": peaks,
            }
            return {"recording": recording}
    return {"recording": None}


def _audio(site: Site, given: _Part) -> Response:
    for name, _, chunks in _spools(site, given.station):
        if name == given.id:
            header = wav_header(2 * given.samples)
            pieces = itertools.chain([header], (decided.pcm for decided in chunks))
            return _Seekable(pieces, len(header) + 2 * given.samples)
    raise HTTPException(404, "that recording is finished now. Ask for it among the recordings")


class _Seekable(Response):
    """Answers the one kind of range that players ask for."""

    def __init__(self, pieces: Iterable[bytes], size: int) -> None:
        self._pieces, self._size = pieces, size

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        first, end, headers = 0, self._size, {"Accept-Ranges": "bytes"}
        if asked := _RANGE.fullmatch(Headers(scope=scope).get("range", "")):
            first, end = int(asked[1]), min(int(asked[2] or end) + 1, end)
            headers["Content-Range"] = f"bytes {first}-{end - 1}/{self._size}"
        if first >= end:
            raise HTTPException(416, headers={"Content-Range": f"bytes */{self._size}"})
        headers["Content-Length"] = str(end - first)
        body = self._cut(first, end)
        await StreamingResponse(body, 206 if asked else 200, headers, "audio/wav")(
            scope, receive, send
        )

    def _cut(self, first: int, end: int) -> Iterator[bytes]:
        position = 0
        for piece in self._pieces:
            if part := piece[max(0, first - position) : end - position]:
                yield part
            if (position := position + len(piece)) >= end:
                return


ROUTES = [
    endpoint("GET", "/api/unfinished", _describe),
    endpoint("GET", "/api/unfinished/audio", _audio),
]
