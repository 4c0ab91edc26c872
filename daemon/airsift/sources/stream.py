"""An internet stream: Icecast, Shoutcast or HLS."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from airsift_dsp.signals import AUDIO_RATE_HZ

if TYPE_CHECKING:
    from airsift.sources.stream_feed import StreamFeed


@dataclass(frozen=True)
class Stream:
    """A source of `Audio`, which needs no receiver."""

    url: str = field(repr=False)

    center_hz = None
    sample_rate_hz = AUDIO_RATE_HZ
    start = None

    def open(self) -> "StreamFeed":
        from airsift.sources.stream_feed import StreamFeed  # PyAV is large, and slow to import

        return StreamFeed(self.url)

    def __str__(self) -> str:
        """The URL without its user, password and query, where keys are passed."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
