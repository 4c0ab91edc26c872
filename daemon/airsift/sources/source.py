"""What every source offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from numpy.typing import NDArray

Samples: TypeAlias = NDArray[Any]
"""(n, 2): I and Q, in the type in which the source holds them."""

BUFFER_SAMPLES = 131_072  # librtlsdr queues 15 of these: 0.8 s at 2.4 MS/s


class SourceError(Exception):
    """The source has stopped delivering. The message says why, and goes into the timeline."""


class Feed(Protocol):
    """An open source."""

    def read(self) -> Samples | None:
        """The next block, or None at the end of a file. A live feed fails rather than hang."""

    def close(self) -> None: ...


class TunerFeed(Feed, Protocol):
    """An open tuner. A change takes hold some blocks later, with no gap."""

    def read(self) -> Samples: ...

    def set_gain(self, gain_db: float) -> None: ...

    def set_center(self, center_hz: int) -> None: ...


class Source(Protocol):
    """Where to find samples. `str` describes it."""

    @property
    def center_hz(self) -> int: ...

    @property
    def sample_rate_hz(self) -> int: ...

    @property
    def start(self) -> float | None:
        """When a recorded source began, in seconds since 1970. None for a live one."""

    def open(self) -> Feed: ...


@dataclass(frozen=True)
class TunerSettings:
    center_hz: int
    sample_rate_hz: int
    gain_db: float | None = None
    """None leaves it to airsift."""
    ppm: int = 0
    bias_tee: bool = False
    block_s: float = 0.2
    """Waking up is costly, so a block is about as long as one of the receiver's own."""

    @property
    def block_samples(self) -> int:
        return BUFFER_SAMPLES * max(1, round(self.block_s * self.sample_rate_hz / BUFFER_SAMPLES))

    @property
    def first_gain_db(self) -> float:
        """Never the tuner's own AGC, which overloads on broadcast FM."""
        return 28.0 if self.gain_db is None else self.gain_db


@dataclass(frozen=True)
class Tuner(ABC):
    """A live source."""

    settings: TunerSettings

    @property
    def center_hz(self) -> int:
        return self.settings.center_hz

    @property
    def sample_rate_hz(self) -> int:
        return self.settings.sample_rate_hz

    @property
    def start(self) -> None:
        return None

    @abstractmethod
    def open(self) -> TunerFeed: ...
