"""Every second of a station, accounted for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from airsift.archive import timeline
from airsift.archive.timeline import SEAM_S, Gap, Outline, State

NOT_RUNNING = "airsift was not running"
PENDING = "the last moments are not decided yet"
_PENDING_S = 120  # the gate's delay, or the interval at which an outage is written, and to spare


@dataclass(slots=True)
class Stretch:
    start: float
    end: float
    state: State
    reason: str | None = None


@dataclass(frozen=True)
class Coverage:
    seconds: dict[State, float]
    not_listening: dict[str, float]
    """Its seconds, by reason."""


def stretches(entries: Sequence[Outline | Gap], start: float, end: float) -> list[Stretch]:
    """Runs of one state, which tile the time from `start` to `end` exactly.

    Time that no entry explains was downtime. Where entries overlap, because the clock stepped
    back, what was heard counts before what was not, and then whichever starts first.
    """
    chunks = sorted([e for e in entries if isinstance(e, Outline)], key=attrgetter("start"))
    gaps = _runs(sorted([e for e in entries if type(e) is Gap], key=attrgetter("start")))
    heard = _runs(chunks)
    return [
        part
        for run in _tile(heard, start, end)
        for part in (_tile(gaps, run.start, run.end) if run.reason else [run])
    ]


def read_coverage(
    root: Path, station: str, start: float, end: float, *, live: bool = False
) -> Coverage:
    """`live` says that a daemon is at work on the last moments, which are then no downtime."""
    runs = stretches(timeline.read_outlines(root, station, start, end), start, end)
    if live and runs and runs[-1].reason == NOT_RUNNING and runs[-1].start > end - _PENDING_S:
        runs[-1].reason = PENDING
    seconds, reasons = dict.fromkeys(State, 0.0), defaultdict[str, float](float)
    for run in runs:
        seconds[run.state] += run.end - run.start
        if run.reason:
            reasons[run.reason] += run.end - run.start
    return Coverage(
        {state: round(total_s, 3) for state, total_s in seconds.items()},
        {reason: round(total_s, 3) for reason, total_s in reasons.items()},
    )


def _runs(entries: Iterable[Outline] | Iterable[Gap]) -> list[Stretch]:
    runs: list[Stretch] = []
    last = Stretch(0, 0, State.NOT_LISTENING)
    for entry in entries:  # a day of eight stations has 140,000
        start, end = entry.start, entry.start + entry.duration_s
        if isinstance(entry, Outline):
            state, reason = entry.state, None
        else:
            state, reason = State.NOT_LISTENING, entry.reason
        if state is not last.state or reason != last.reason or start > last.end + SEAM_S:
            runs.append(last := Stretch(start, end, state, reason))
        elif end > last.end:
            last.end = end
    return runs


def _tile(runs: list[Stretch], start: float, end: float) -> Iterator[Stretch]:
    for run in runs:
        if run.start >= end:
            break
        if run.start > start + SEAM_S:
            yield Stretch(start, run.start, State.NOT_LISTENING, NOT_RUNNING)
            start = run.start
        if (stop := end if run.end > end - SEAM_S else run.end) > start:
            yield Stretch(start, stop, run.state, run.reason)
            start = stop
    if start < end:
        yield Stretch(start, end, State.NOT_LISTENING, NOT_RUNNING)
