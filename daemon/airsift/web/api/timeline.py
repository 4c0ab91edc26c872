"""What each station sent over a stretch of time: every chunk, or bins of whole minutes."""

import math
import time
from collections import defaultdict
from collections.abc import Iterable

import msgspec
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from airsift.archive import coverage, layout, timeline
from airsift.archive.layout import midnight_of
from airsift.archive.summary import HEARD, MINUTES_A_DAY, Column, Minutes, Summary
from airsift.archive.timeline import Label, Span
from airsift.errors import InputError
from airsift.training.labels import overlay
from airsift.web.endpoint import Stretch, endpoint
from airsift.web.site import Site

_LONGEST_S = 62 * layout.DAY_S
_MAX_STATIONS = 64
_LONGEST_IN_CHUNKS_S = 2 * 3600
_LONGEST_WITH_AIRINGS_S = 2 * layout.DAY_S
_PATIENCE_S = 0.05  # then days that have no summary yet are left for the next request
_BIN_MINUTES = (1, 2, 3, 5, 10, 15, 20, 30, 60, 120, 180, 360, 720, 1440)


class _Stations(Stretch):
    station: list[str] = Field([])

    def names(self, site: Site) -> list[str]:
        self.limit(_LONGEST_S, "62 days")
        if len(names := list(dict.fromkeys(self.station or site.stations()))) > _MAX_STATIONS:
            raise InputError(f"a view holds {_MAX_STATIONS} stations. Name some, as `station`")
        return names


class _View(_Stations):
    bins: int = Field(1500, ge=1, le=4000)


class _Days:
    """One station's summaries of the days that touch a stretch."""

    def __init__(self, site: Site, station: str, view: Stretch, deadline: float) -> None:
        self._view = view
        self.summaries: dict[float, Summary] = {}
        self.pending: list[float] = []
        for day in reversed(layout.days(site.root, station, view.start - 60, view.end)):
            summary = site.summaries.get(station, day, hurry=time.monotonic() > deadline)
            if summary:
                self.summaries[midnight_of(day)] = summary
            else:
                self.pending.append(midnight_of(day))

    def minutes(self, first: int, count: int) -> Minutes:
        """Rows from the minute `first`, counted since 1970."""
        rows = np.zeros((count, len(Column)), np.float32)
        for midnight, summary in self.summaries.items():
            at = round(midnight / 60) - first
            low, high = max(at, 0), min(at + MINUTES_A_DAY + 1, count)
            if low < high:
                rows[low:high] += summary.minutes[low - at : high - at]
        return rows

    def typical_scores(self) -> dict[str, float | None]:
        """Models differ in scale, so colours go by these means of whole days."""
        ones = np.ones(MINUTES_A_DAY + 1, np.float32)
        total = np.zeros(len(Column))
        for summary in self.summaries.values():
            total += ones @ summary.minutes
        return {
            "speech": _means(total, Column.SPEECH_SCORE, Column.SPEECH).item(),
            "garbage": _means(total, Column.GARBAGE_SCORE, Column.GARBAGE).item(),
        }

    def spans(self, kind: str) -> list[Span]:
        days = [getattr(summary, kind) for summary in reversed(self.summaries.values())]
        found = (e for day in days for e in (timeline.parse(day) if kind == "airings" else day))
        start, end = self._view.start, self._view.end
        return [e for e in found if isinstance(e, Span) and e.end > start and e.start < end]


def _timeline(site: Site, given: _View) -> object:
    span_s, deadline = given.end - given.start, time.monotonic() + _PATIENCE_S
    stations = []
    for name in given.names(site):
        days = _Days(site, name, given, deadline)
        in_chunks = span_s <= _LONGEST_IN_CHUNKS_S and not days.pending
        with_airings = span_s <= _LONGEST_WITH_AIRINGS_S
        stations.append(
            {
                "name": name,
                "chunks": _chunks(site, name, given) if in_chunks else None,
                "bins": None if in_chunks else _bins(days, given),
                "typical_scores": days.typical_scores(),
                "gaps": _objects(days.spans("gaps")),
                "labels": _objects(overlay(e for e in days.spans("labels") if type(e) is Label)),
                "airings": _objects(days.spans("airings")) if with_airings else None,
                "pending_days": days.pending,
            }
        )
    return {"start": given.start, "end": given.end, "stations": stations}


def _chunks(site: Site, station: str, view: _View) -> object:
    chunks = list(site.summaries.chunks(station, view.start, view.end))
    return {
        "start": [chunk.start for chunk in chunks],
        "duration_s": [chunk.duration_s for chunk in chunks],
        "state": [chunk.state for chunk in chunks],
        "kept": [chunk.kept for chunk in chunks],
        "overruled": [chunk.overruled for chunk in chunks],
        "score": [chunk.score for chunk in chunks],
        "snr_db": [chunk.signal and chunk.signal.snr_db for chunk in chunks],
    }


def _bins(days: _Days, view: _View) -> object:
    """Bins lie on a fixed grid, so that the picture holds still while the view moves."""
    wanted = (view.end - view.start) / 60 / view.bins
    step = next((minutes for minutes in _BIN_MINUTES if minutes >= wanted), _BIN_MINUTES[-1])
    first = math.floor(view.start / 60 / step) * step
    count = math.ceil((view.end / 60 - first) / step)
    rows = days.minutes(first, count * step).reshape(count, step, len(Column))
    sums = (np.ones(step, np.float32) @ rows).T.astype(np.float64)
    return {
        "start": first * 60,
        "step_s": step * 60,
        **{f"{state}_s": sums[column].round(1).tolist() for column, state in enumerate(HEARD)},
        "kept_s": sums[Column.KEPT].round(1).tolist(),
        "speech_score": _means(sums, Column.SPEECH_SCORE, Column.SPEECH).tolist(),
        "garbage_score": _means(sums, Column.GARBAGE_SCORE, Column.GARBAGE).tolist(),
        "snr_db": _means(sums, Column.SNR, Column.MEASURED).tolist(),
    }


def _coverage(site: Site, given: _Stations) -> object:
    """In whole minutes."""
    first, deadline = math.floor(given.start / 60), time.monotonic() + _PATIENCE_S
    count = math.ceil(given.end / 60) - first
    stations = []
    for name in given.names(site):
        days = _Days(site, name, given, deadline)
        total = days.minutes(first, count).sum(axis=0, dtype=np.float64).round(1).tolist()
        seconds = {state: total[column] for column, state in enumerate(HEARD)}
        unheard_s = max(0.0, round(60 * count - sum(seconds.values()), 1))
        reasons = defaultdict[str, float](float)
        gaps = [gap for gap in days.spans("gaps") if isinstance(gap, timeline.Gap)]
        for run in coverage.stretches(gaps, 60 * first, 60 * (first + count)):
            if run.reason and run.reason != coverage.NOT_RUNNING:
                reasons[run.reason] += run.end - run.start
        reasons[coverage.NOT_RUNNING] = unheard_s - sum(reasons.values())
        stations.append(
            {
                "name": name,
                "seconds": seconds | {timeline.State.NOT_LISTENING: unheard_s},
                "kept_s": total[Column.KEPT],
                "not_listening": {why: round(s, 1) for why, s in reasons.items() if s >= 0.5},
                "pending_days": days.pending,
            }
        )
    return {"start": 60 * first, "end": 60 * (first + count), "stations": stations}


def _means(sums: NDArray[np.float64], value: Column, seconds: Column) -> NDArray[np.float64]:
    """NaN, which JSON gives as null, where there were no such seconds."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.round(np.divide(sums[value], sums[seconds]), 2)  # type: ignore[no-any-return]


def _objects(spans: Iterable[Span]) -> list[dict[str, object]]:
    return [msgspec.structs.asdict(span) for span in spans]


ROUTES = [endpoint("GET", "/api/timeline", _timeline), endpoint("GET", "/api/coverage", _coverage)]
