"""From pairs of equal stretches to clips, each with all its airings.

A link says little about where a clip ends: two adverts may run together twice, and one may be cut
short. So every link proposes a clip, whose airings are those that a chain of links reaches. The
clip that explains most airtime is taken first, and the others make do with what it leaves.
"""

import heapq
import itertools
import statistics
from dataclasses import dataclass

from airsift_dsp.signals import AUDIO_RATE_HZ
from airsift_dsp.sounds.links import LONGEST_SAMPLES, SHORTEST_SAMPLES, Links, Stretches

# An airing may lack this much of its clip; never as much as a clip of its own.
_MISSING_SHARE = 0.2
_MISSING_SAMPLES = 8 * AUDIO_RATE_HZ
_BLUR_SAMPLES = AUDIO_RATE_HZ // 2  # of a link's ends
_OVERLAP_SAMPLES = 4 * _BLUR_SAMPLES  # that neighbouring clips may seem to have


@dataclass(frozen=True, slots=True)
class Repeat:
    samples: int
    starts: tuple[int, ...]
    """Of its airings. The clearest whole one is first."""


@dataclass(slots=True)
class _Airing:
    start: int
    first: int
    stop: int
    """With `first`, the part of the clip that its links vouch for."""
    similarity: float = 0.0


class _Proposals:
    """Clips, by the airtime that they explain. Each stretch is gathered only once."""

    def __init__(self, links: Links) -> None:
        self._links = links
        self._queue: list[tuple[int, int, tuple[int, ...]]] = []
        self._tried: set[tuple[int, int]] = set()

    def add(self, start: int, end: int) -> None:
        near = itertools.product(*(range(edge - 1, edge + 2) for edge in _roughly(start, end)))
        if not SHORTEST_SAMPLES <= end - start <= LONGEST_SAMPLES or self._tried.intersection(near):
            return
        if repeat := _gather(self._links, start, end):
            self._tried.update(_roughly(s, s + end - start) for s in (start, *repeat.starts))
            airtime = (len(repeat.starts) - 1) * repeat.samples
            heapq.heappush(self._queue, (-airtime, repeat.samples, repeat.starts))

    def take(self) -> Repeat | None:
        return Repeat(*heapq.heappop(self._queue)[1:]) if self._queue else None


def find_repeats(links: Links) -> list[Repeat]:
    """Those that explain most airtime come first."""
    proposals, repeats, taken = _Proposals(links), [], Stretches[tuple[int, int]]()
    for link in links.found:
        proposals.add(link.start, link.end)
    while repeat := proposals.take():
        left = {s: _longest_free(taken, s, s + repeat.samples) for s in repeat.starts}
        free = [s for s, part in left.items() if _length(part) > repeat.samples - _OVERLAP_SAMPLES]
        if len(free) > max(1, len(left) / 2):
            repeats.append(Repeat(repeat.samples, tuple(free)))
            for start in free:
                taken.add(start, end := start + repeat.samples, (start, end))
        else:
            proposals.add(*max((left[s] for s in left.keys() - free), key=_length))
    return repeats


def _gather(links: Links, start: int, end: int) -> Repeat | None:
    """The airings of a stretch, cut down to the part that most of them share."""
    samples = end - start
    needed = samples - min(_MISSING_SAMPLES, _MISSING_SHARE * samples)
    airings, seen = [_Airing(start, samples, 0)], Stretches[int]()
    seen.add(start, end, start)
    for airing in airings:  # it grows on the way
        for link in links.by_place.within(airing.start, airing.start + samples):
            first, stop = max(0, link.start - airing.start), min(samples, link.end - airing.start)
            if stop - first < needed:
                continue
            airing.first, airing.stop = min(airing.first, first), max(airing.stop, stop)
            airing.similarity = max(airing.similarity, link.similarity)
            other = airing.start + link.shift
            if all(abs(other - known) > needed for known in seen.within(other, other + samples)):
                seen.add(other, other + samples, other)
                airings.append(_Airing(other, samples, 0))
    first = statistics.median_high(airing.first for airing in airings)
    stop = statistics.median_low(airing.stop for airing in airings)
    if len(airings) < 2 or stop - first < SHORTEST_SAMPLES:
        return None
    head, tail = first + _BLUR_SAMPLES, stop - _BLUR_SAMPLES
    airings.sort(key=lambda a: (a.first <= head and a.stop >= tail, a.similarity), reverse=True)
    return Repeat(stop - first, tuple(airing.start + first for airing in airings))


def _longest_free(taken: Stretches[tuple[int, int]], start: int, end: int) -> tuple[int, int]:
    edges = [start, *itertools.chain(*sorted(taken.within(start, end))), end]
    return max(zip(edges[::2], edges[1::2], strict=True), key=_length)


def _length(stretch: tuple[int, int]) -> int:
    return stretch[1] - stretch[0]


def _roughly(start: int, end: int) -> tuple[int, int]:
    return start // _BLUR_SAMPLES, end // _BLUR_SAMPLES
