"""One connection to an internet stream, decoded on a thread of its own."""

import atexit
import errno
import os
import re
import ssl
import threading
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from contextlib import suppress
from http.client import HTTPException
from queue import Empty, Full, Queue
from urllib.parse import urlsplit

import av
import numpy as np

from airsift.decoding import Decoding
from airsift.sources.source import SourceError
from airsift_dsp.signals import Audio

SOCKET_SILENCE_S = 10.0
AUDIO_SILENCE_S = 30.0  # an HLS playlist may rightly stand still for a segment or two
_POLL_S = 0.25
_THREAD = "stream"
_MAX_BLOCKS = 16  # when these are waiting, TCP holds the server back
_MAX_PLAYLIST_BYTES = 65_536
_ENTRY = re.compile(rb"^(?:File\d+=)?(https?://[!-~]+)", re.IGNORECASE | re.MULTILINE)

_OPTIONS = {
    # Whatever a playlist or a redirection names, FFmpeg opens no local file.
    "protocol_whitelist": "http,https,httpproxy,tcp,tls,crypto",
    "format_whitelist": "hls,mp3,aac,loas,ogg,flac,wav,mpegts,mov,matroska,ac3,eac3,webvtt",
    "user_agent": "airsift",
    "icy": "0",
    "tls_verify": "1",
    "analyzeduration": "500000",  # microseconds; by default it would wait for five seconds
    "formatprobesize": "65536",
}


class StreamFeed:
    def __init__(self, url: str) -> None:
        self._queue: Queue[tuple[Audio, float] | SourceError] = Queue(_MAX_BLOCKS)
        self._closed = False
        self._heard_at = time.monotonic()
        threading.Thread(target=self._read, args=(url,), name=_THREAD, daemon=True).start()

    def take(self) -> tuple[Audio, float]:
        """The next block and when it arrived, or after a moment no audio and the time now."""
        try:
            item = self._queue.get(timeout=_POLL_S)
        except Empty:
            if time.monotonic() - self._heard_at > AUDIO_SILENCE_S:
                raise SourceError("no audio arrives") from None
            return np.empty(0, np.float32), time.monotonic()
        if isinstance(item, SourceError):
            raise item
        self._heard_at = time.monotonic()
        return item

    def close(self) -> None:
        """FFmpeg cannot be interrupted: the thread ends at its next block, or at its timeout."""
        self._closed = True

    def _read(self, url: str) -> None:
        try:
            for audio in _decode(_resolve(url)):
                if self._closed:
                    return
                if len(audio):
                    self._put((audio, time.monotonic()))
            cause = "the stream ended"
        except Exception as error:
            cause = _cause(error)
        self._put(SourceError(cause))

    def _put(self, item: tuple[Audio, float] | SourceError) -> None:
        while not self._closed:
            with suppress(Full):
                return self._queue.put(item, timeout=_POLL_S)
        return None


@atexit.register
def _leave_quietly() -> None:
    """We do not wait for FFmpeg. Its thread holds a resampler, which soxr would call a leak."""
    if any(thread.name == _THREAD for thread in threading.enumerate()):
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _resolve(url: str) -> str:
    """Stations link to .m3u and .pls files, which FFmpeg does not read: take the first entry."""
    parts = urlsplit(url)
    if parts.username or not parts.path.lower().endswith((".m3u", ".pls")):
        return url
    with urllib.request.urlopen(url, timeout=SOCKET_SILENCE_S) as answer:
        playlist: bytes = answer.read(_MAX_PLAYLIST_BYTES)
    entry = _ENTRY.search(playlist.removeprefix(b"\xef\xbb\xbf"))
    return entry[1].decode() if entry and b"#EXT-X-" not in playlist else url


def _decode(url: str) -> Iterator[Audio]:
    options = _OPTIONS | {"rw_timeout": str(round(1e6 * SOCKET_SILENCE_S))}
    if authorities := ssl.get_default_verify_paths().cafile:  # PyAV's build looks elsewhere
        options["ca_file"] = authorities
    with av.open(
        url, container_options=options, timeout=AUDIO_SILENCE_S, metadata_errors="ignore"
    ) as container:
        if not container.streams.audio:
            raise SourceError("the stream holds no audio")
        for other in container.streams:  # else HLS downloads every variant
            if other is not container.streams.audio[0]:
                other.discard = av.stream.Discard.all
        yield from Decoding(container)


def _cause(error: Exception) -> str:
    """Never the text of another's error, which may hold the URL and its password."""
    if isinstance(error, SourceError):
        return str(error)
    if isinstance(error, urllib.error.HTTPError):
        return f"the server answers {error.code}"
    if isinstance(error, urllib.error.URLError) and isinstance(error.reason, OSError):
        error = error.reason
    if isinstance(error, av.ExitError | TimeoutError):
        return "the server sends nothing"
    if isinstance(error, av.EOFError | HTTPException):
        return "the connection was closed"
    if isinstance(error, ValueError):
        return "this is not an audio stream: give the address that a player would open"
    if getattr(error, "errno", None) == errno.EIO:
        return "the connection failed: check the host's name, the network and the certificate"
    return f"cannot get the stream: {getattr(error, 'strerror', None) or type(error).__name__}"
