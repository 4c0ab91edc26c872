"""How a live source becomes timed blocks, and blocks become audio: the part of listening that
differs between a tuner and an internet stream. An input outlives its connections."""

import dataclasses
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np

from airsift.sources.auto_gain import AutoGainFeed
from airsift.sources.intake import Intake
from airsift.sources.pace import Block, Loss
from airsift.sources.source import Samples, Source, SourceError, Tuner
from airsift.sources.stream import Stream
from airsift.sources.stream_pace import StreamPace
from airsift_dsp.fm.channel import Channel
from airsift_dsp.fm.gain import AutoGain
from airsift_dsp.fm.receiver import Heard, Receiver

_PAUSE_S = 2.0  # before each block of a second, while a stream is ahead of the clock


class IqInput:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._auto: AutoGain | None = None
        if isinstance(source, Tuner) and source.settings.gain_db is None:
            self._auto = AutoGain(source.sample_rate_hz, source.settings.first_gain_db)

    @property
    def gain_db(self) -> float | None:
        if self._auto:
            return self._auto.gain_db
        return self._source.settings.gain_db if isinstance(self._source, Tuner) else None

    def events(self, stop: threading.Event) -> Iterator[Block | Loss]:
        source = self._source
        if self._auto and isinstance(source, Tuner):
            settings = dataclasses.replace(source.settings, gain_db=self._auto.gain_db)
            feed = AutoGainFeed(dataclasses.replace(source, settings=settings).open(), self._auto)
            return iter(Intake(feed, source.sample_rate_hz, stop))
        return iter(Intake(source.open(), source.sample_rate_hz, stop))

    def receiver(self, channels: Sequence[Channel]) -> Receiver:
        return Receiver(self._source.sample_rate_hz, channels)

    def warm_up(self, channels: Sequence[Channel]) -> None:
        shape = (self._source.sample_rate_hz // 2, 2)
        self.receiver(channels)(np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8))


class Relay:
    """Stands in for the receiver where the source is audio already."""

    def __call__(self, samples: Samples) -> list[Heard]:
        return [Heard(samples, [])]

    def flush(self) -> list[Heard]:
        return self(np.empty(0, np.float32))


class StreamInput:
    gain_db = None

    def __init__(self, source: Stream) -> None:
        self._source = source
        self._pace = StreamPace()

    def events(self, stop: threading.Event) -> Iterator[Block | Loss]:
        """A failure is raised only after all that came before it."""
        self._pace.connect()
        try:
            with closing(self._source.open()) as feed:
                while not stop.wait(_PAUSE_S * self._pace.is_ahead(time.monotonic())):
                    yield from self._pace(*feed.take())
        except SourceError:
            yield from self._pace.flush()
            raise
        yield from self._pace.flush()

    def receiver(self, _: Sequence[Channel]) -> Relay:
        return Relay()

    def warm_up(self, _: Sequence[Channel]) -> None:
        """A relay has nothing to compile."""


def input_of(source: Source | Stream) -> IqInput | StreamInput:
    return StreamInput(source) if isinstance(source, Stream) else IqInput(source)
