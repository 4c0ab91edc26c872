"""Pairs of stretches in a long recording that are the same audio, checked cell by cell."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from airsift_dsp.signals import AUDIO_RATE_HZ, Audio
from airsift_dsp.sounds.comparison import align, compare, judge
from airsift_dsp.sounds.echoes import SHORTEST_REPEAT_S, Echo
from airsift_dsp.sounds.fingerprint import ROW_SAMPLES, fingerprint
from airsift_dsp.sounds.spectrogram import HOP_SAMPLES, Spectrogram

SHORTEST_SAMPLES = round(SHORTEST_REPEAT_S * AUDIO_RATE_HZ)
LONGEST_SAMPLES = 91 * AUDIO_RATE_HZ

_NEEDED_S = 6.0
_MARGINS = (6 * AUDIO_RATE_HZ, 24 * AUDIO_RATE_HZ, LONGEST_SAMPLES + AUDIO_RATE_HZ)
_EDGE_ROWS = 40  # a match that comes this near to the end of what was read may go on beyond it
_SLACK = 3 * HOP_SAMPLES
_ENOUGH_LINKS = 2  # so that one spoilt airing does not break the chain of them
_SHELF_SAMPLES = 60 * AUDIO_RATE_HZ

_T = TypeVar("_T")


@dataclass(frozen=True, slots=True)
class Link:
    """The samples from `start` to `end` are the same as those that lie `shift` further on."""

    start: int
    end: int
    shift: int
    similarity: float


class Stretches(Generic[_T]):
    """Items that each lie somewhere in a long recording, found by place in constant time."""

    def __init__(self) -> None:
        self._shelves = defaultdict[int, list[tuple[int, int, _T]]](list)

    def add(self, start: int, end: int, item: _T) -> None:
        for shelf in range(start // _SHELF_SAMPLES, end // _SHELF_SAMPLES + 1):
            self._shelves[shelf].append((start, end, item))

    def within(self, start: int, end: int) -> Iterator[_T]:
        """Each item that overlaps the stretch, once."""
        for shelf in range(start // _SHELF_SAMPLES, end // _SHELF_SAMPLES + 1):
            for first, last, item in self._shelves.get(shelf, ()):
                if first < end and last > start and max(first, start) // _SHELF_SAMPLES == shelf:
                    yield item


class Links:
    def __init__(self, read: Callable[[int, int], Audio]) -> None:
        """`read` gives the samples between two positions, with zeros where there are none."""
        self._read = read
        self.found: list[Link] = []
        self.by_place = Stretches[Link]()
        """Each link is here twice: once from either end."""

    def check(self, echo: Echo) -> None:
        start, end = echo.start + AUDIO_RATE_HZ, echo.end - AUDIO_RATE_HZ
        shifts = [
            link.shift
            for link in self.by_place.within(start, end)
            if link.start <= start and end <= link.end
        ]
        if len(shifts) >= _ENOUGH_LINKS or any(abs(s - echo.shift) <= _SLACK for s in shifts):
            return
        if link := self._measure(echo):
            self.found.append(link)
            back = Link(
                link.start + link.shift, link.end + link.shift, -link.shift, link.similarity
            )
            for each in (link, back):
                self.by_place.add(each.start, each.end, each)

    def _measure(self, echo: Echo) -> Link | None:
        """Reads further around the echo until both ends of the match are in view."""
        for margin in _MARGINS:
            start, end = echo.start - margin, echo.end + margin
            clip = fingerprint(self._read(start, end))
            frames = Spectrogram()(self._read(start + echo.shift, end + echo.shift))
            rows = range(len(clip.shapes))
            at = align(clip, rows, frames, 0, reach=2)
            judged = judge(compare(clip, rows, frames, at), clip.loudness)
            agreeing = judged.first + np.flatnonzero(judged.agrees[judged.first : judged.stop])
            if not len(agreeing):
                return None
            first, stop = int(agreeing[0]), int(agreeing[-1]) + 1
            if first > _EDGE_ROWS and stop < len(rows) - _EDGE_ROWS:
                break
        if judged.evidence_s < _NEEDED_S:
            return None
        shift = echo.shift + round(at * HOP_SAMPLES)
        return Link(
            start + first * ROW_SAMPLES, start + stop * ROW_SAMPLES, shift, judged.similarity
        )
