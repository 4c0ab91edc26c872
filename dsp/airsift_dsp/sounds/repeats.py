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


def find_repeats(links: Links) -> list[Repeat]:
    """Those that explain most airtime come first."""
    queue: list[tuple[int, int, tuple[int, ...]]] = []
    proposed: set[tuple[int, int]] = set()

    def propose(start: int, end: int) -> None:
        if SHORTEST_SAMPLES <= end - start <= LONGEST_SAMPLES and (
            repeat := _gather(links, start, end)
        ):
            proposed.update(_roughly(s, s + end - start) for s in (start, *repeat.starts))
            airtime = (len(repeat.starts) - 1) * repeat.samples
            heapq.heappush(queue, (-airtime, repeat.samples, repeat.starts))

    for link in links.found:
        start, end = _roughly(link.start, link.end)
        near = itertools.product(range(start - 1, start + 2), range(end - 1, end + 2))
        if proposed.isdisjoint(near):
            propose(link.start, link.end)
    repeats, taken = [], Stretches[tuple[int, int]]()
    while queue:
        _, samples, starts = heapq.heappop(queue)
        left = [_longest_free(taken, start, start + samples) for start in starts]
        free = [
            s for s, (a, b) in zip(starts, left, strict=True) if b - a > samples - 4 * _BLUR_SAMPLES
        ]
        if len(free) > max(1, len(starts) / 2):
            repeats.append(Repeat(samples, tuple(free)))
            for start in free:
                taken.add(start, start + samples, (start, start + samples))
        else:
            start, end = max(
                (part for s, part in zip(starts, left, strict=True) if s not in free),
                key=lambda part: part[1] - part[0],
            )
            if _roughly(start, end) not in proposed:
                propose(start, end)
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
    airings.sort(
        key=lambda a: (
            a.first > first + _BLUR_SAMPLES or a.stop < stop - _BLUR_SAMPLES,
            -a.similarity,
        )
    )
    return Repeat(stop - first, tuple(airing.start + first for airing in airings))


def _longest_free(taken: Stretches[tuple[int, int]], start: int, end: int) -> tuple[int, int]:
    edges = [start, *itertools.chain(*sorted(taken.within(start, end))), end]
    return max(zip(edges[::2], edges[1::2], strict=True), key=lambda part: part[1] - part[0])


def _roughly(start: int, end: int) -> tuple[int, int]:
    return start // _BLUR_SAMPLES, end // _BLUR_SAMPLES
