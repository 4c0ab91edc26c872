"""Driving a stage that gives its results in lists."""

from collections.abc import Iterable, Iterator
from typing import Protocol, TypeVar

from airsift_dsp.signals import Audio

_T = TypeVar("_T")


class AudioStage(Protocol[_T]):
    def __call__(self, audio: Audio, /) -> list[_T]: ...

    def flush(self) -> list[_T]: ...


def through(stage: AudioStage[_T], blocks: Iterable[Audio]) -> Iterator[_T]:
    """Every result for a whole stream, as soon as it is ready."""
    for block in blocks:
        yield from stage(block)
    yield from stage.flush()
