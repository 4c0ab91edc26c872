"""Labelled stretches: laid over each other, kept in the timeline, and matched with chunks."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from airsift.archive import durable, layout, timeline
from airsift.archive.timeline import Label

Class: TypeAlias = Literal["speech", "garbage"]

# A chunk on a boundary holds some of both classes, and would teach neither.
_COVERED_SHARE = 0.75


def add_label(root: Path, station: str, start: float, end: float, label: Class | None) -> None:
    """None withdraws. It is cut at midnight, since only a day's own file says which came later."""
    for day, part_start, duration_s in timeline.by_day(start, end):
        durable.sync(timeline.append(root, station, day, [Label(part_start, duration_s, label)]))


def resolve_labels(
    root: Path, station: str, start: float = -math.inf, end: float = math.inf
) -> list[Label]:
    """The labels that hold within the given time, cut to it, in order and without overlaps."""
    days = layout.days(root, station, start - layout.DAY_S, end)
    written = (label for day in days for label in _written(root, station, day))
    cut = ((max(start, each.start), min(end, each.end), each.label) for each in overlay(written))
    return [Label(a, round(b - a, 3), label) for a, b, label in cut if b - a > timeline.SEAM_S]


def _written(root: Path, station: str, day: str) -> Iterator[Label]:
    data = timeline.read_bytes(root, station, day)
    if b'"label"' in data:  # most days have none, and searching is far quicker than parsing
        yield from (entry for entry in timeline.parse(data) if isinstance(entry, Label))


def overlay(labels: Iterable[Label]) -> list[Label]:
    """What shows when each is laid over those before it. Touching labels of one class join."""
    edges: list[float] = []
    classes: list[Class | None] = []  # from each edge to the next
    for each in labels:
        first, last = bisect_left(edges, each.start), bisect_right(edges, each.end)
        beneath = classes[last - 1] if last else None
        edges[first:last], classes[first:last] = [each.start, each.end], [each.label, beneath]
    shown: list[Label] = []
    for start, end, label in zip(edges, edges[1:], classes, strict=False):
        if label is None or end - start <= timeline.SEAM_S:
            continue
        if shown and shown[-1].label == label and start - shown[-1].end <= 2 * timeline.SEAM_S:
            start = shown.pop().start
        shown.append(Label(start, end - start, label))
    return shown


def covering(labels: Sequence[Label], start: float, duration_s: float) -> int | None:
    """Of labels in order and without overlaps, the index of one that gives a chunk its class."""
    end = start + duration_s
    first = bisect_right(labels, start, key=lambda each: each.end)
    touching = labels[first : bisect_left(labels, end, key=lambda each: each.start)]
    for index, candidate in enumerate(touching, first):
        alike = (each for each in touching if each.label == candidate.label)
        if sum(min(end, e.end) - max(start, e.start) for e in alike) >= _COVERED_SHARE * duration_s:
            return index
    return None
