"""A recording's audio and waveform, and a range joined into one file."""

import errno
import functools
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import numpy as np
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response
from starlette.types import Receive, Scope, Send

from airsift.archive import layout
from airsift.archive.codecs import Pcm, read_audio
from airsift.archive.index import Selection
from airsift.archive.joining import joined_s, write_joined
from airsift.archive.kept import Kept, find_kept
from airsift.archive.layout import AudioFormat
from airsift.archive.storage import room_bytes
from airsift.errors import InputError
from airsift.health.forecast import BYTES_PER_HOUR
from airsift.web.api.recordings import Named
from airsift.web.endpoint import OfStation, Stretch, endpoint
from airsift.web.site import Site
from airsift_dsp.signals import AUDIO_RATE_HZ

_PEAKS = 1500
_MAX_EXPORT_HOURS = 24


class Range(Stretch, OfStation):
    def recordings(self, site: Site) -> list[Kept]:
        self.limit(62 * layout.DAY_S, "62 days")
        root = site.root.resolve()
        found = find_kept(site.root, self.selection())
        if not (found := [r for r in found if r.path(root).resolve().is_relative_to(root)]):
            raise HTTPException(404, "no recording lies in this range")
        return found

    def selection(self) -> Selection:
        return Selection([self.station], self.start, self.end)


class _Export(Range):
    format: AudioFormat = "flac"


def _audio(site: Site, given: Named) -> Response:
    audio, sidecar = given.open(site)
    kind = layout.MEDIA_TYPES[sidecar.codec]
    return FileResponse(
        audio, 200, None, kind, filename=audio.name, content_disposition_type="inline"
    )


def _peaks(site: Site, given: Named) -> object:
    audio, sidecar = given.open(site)
    return {"peaks": _read_peaks(audio, sidecar.duration_s, sidecar.sha256)}


@functools.lru_cache(16)
def _read_peaks(audio: Path, duration_s: float, sha256: str) -> list[float]:
    """Made here, so that a phone can draw a recording without downloading and decoding it."""
    return peaks_of(read_audio(audio), max(1, int(duration_s * AUDIO_RATE_HZ / _PEAKS)))


def peaks_of(blocks: Iterable[Pcm], width: int) -> list[float]:
    peaks, rest = list[float](), np.zeros(0, np.int16)
    for block in blocks:
        samples = np.concatenate([rest, block])
        whole, rest = np.split(samples, [len(samples) // width * width])
        peaks += (whole.reshape(-1, width).max(axis=1) / 32768).clip(0).round(3).tolist()
    return peaks


def _plan(site: Site, given: _Export) -> tuple[list[Kept], Path]:
    """What to join, and where there is room to do so."""
    recordings = given.recordings(site)
    hours = joined_s(recordings, given.selection()) / 3600
    if hours > _MAX_EXPORT_HOURS:
        raise InputError(
            f"this range holds {hours:,.1f} hours of audio, and a download may hold "
            f"{_MAX_EXPORT_HOURS}. Choose a shorter one, or use airsift export"
        )
    folder = layout.own_folder(site.root)  # the temporary folder may be in memory
    if not os.access(folder, os.W_OK):
        folder = Path(tempfile.gettempdir())
    room, _ = room_bytes(folder, site.config.storage.min_free_bytes if site.config else None)
    if hours * BYTES_PER_HOUR[given.format] > room / 2:
        raise OSError(errno.ENOSPC, "no room to join this much. Choose a shorter range")
    return recordings, folder


def _measure(site: Site, given: _Export) -> object:
    recordings, _ = _plan(site, given)
    return {
        "recordings": len(recordings),
        "duration_s": round(joined_s(recordings, given.selection()), 3),
    }


def _export(site: Site, given: _Export) -> Response:
    recordings, folder = _plan(site, given)
    name = f"{next(layout.stems(given.station, max(given.start, recordings[0].start)))}-joined"
    response = _Scratch(folder, f"{name}.{given.format}", layout.MEDIA_TYPES[given.format])
    write_joined(site.root, recordings, given.selection(), Path(response.path), given.format)
    return response


class _Scratch(FileResponse):
    """A file with no name on the disk, so that not even a power cut leaves it behind."""

    def __init__(self, folder: Path, name: str, media_type: str) -> None:
        self._file: IO[bytes] = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (closed when sent)
        path = f"/proc/self/fd/{self._file.fileno()}"
        super().__init__(path, media_type=media_type, filename=name)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._file:
            await super().__call__(scope, receive, send)


ROUTES = [
    endpoint("GET", "/api/audio", _audio),
    endpoint("GET", "/api/peaks", _peaks, slow=True),
    endpoint("GET", "/api/export/size", _measure),
    endpoint("GET", "/api/export", _export, slow=True),
]
