"""Summaries agree with the timelines that they stand for, whatever happens to either."""

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airsift.archive import coverage, layout, timeline
from airsift.archive.layout import DAY_S
from airsift.archive.summaries import Summaries
from airsift.archive.summary import HEARD, Column
from airsift.archive.timeline import Chunk, Gap, Signal, State
from airsift.web.api import timeline as api
from tests.support.archives import NOON
from tests.support.console import get, serving

DAY = layout.day_of(NOON)


def chunks(start, count, state=State.SPEECH, score=3.0):
    signal = Signal(-20, 30, 0, True)
    return [
        Chunk(
            round(start + 5 * n, 3),
            5,
            state,
            state is State.SPEECH,
            False,
            score,
            (0.1,) * 9,
            signal,
        )
        for n in range(count)
    ]


def write(root, entries):
    layout.own_folder(root).mkdir(parents=True, exist_ok=True)
    for day in sorted({layout.day_of(entry.start) for entry in entries}):
        timeline.append(root, "news", day, [e for e in entries if layout.day_of(e.start) == day])


def speech_s(summaries):
    return summaries.get("news", DAY).minutes[:, Column.SPEECH].sum()


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.sampled_from(HEARD), st.integers(1, 500), st.booleans()),
        min_size=1,
        max_size=5,
    ),
    st.lists(st.floats(0, 1), max_size=4),
)
def test_how_a_file_grew_never_changes_its_summary(runs, cuts):
    entries, at = [], NOON + 0.7
    for state, count, hole in runs:
        entries += chunks(at, count, state)
        at += 5 * count + 33.3 * hole
    with tempfile.TemporaryDirectory() as folder:
        write(root := Path(folder), entries)
        data, summaries = (
            (path := timeline.path_of(root, "news", DAY)).read_bytes(),
            Summaries(root),
        )
        for cut in [*sorted(cuts), 1]:  # most tear a line
            path.write_bytes(data[: round(cut * len(data))])
            summary = summaries.get("news", DAY)
        expected = coverage.read_coverage(root, "news", NOON, NOON + DAY_S / 2).seconds
        found = summary.minutes.sum(axis=0)[: len(HEARD)]
        assert found == pytest.approx([expected[state] for state in HEARD], abs=0.05)
        wanted = [c for c in entries if c.end > NOON + 1000 and c.start < NOON + 4000]
        assert list(summaries.chunks("news", NOON + 1000, NOON + 4000)) == wanted


def test_a_replaced_timeline_and_a_damaged_cache_are_noticed(tmp_path):
    write(tmp_path, chunks(NOON, 10))
    assert speech_s(Summaries(tmp_path)) == 50
    timeline.path_of(tmp_path, "news", DAY).unlink()
    write(tmp_path, chunks(NOON, 20, State.GARBAGE) + chunks(NOON + 100, 3))
    assert speech_s(Summaries(tmp_path)) == 15
    (cache,) = layout.own_folder(tmp_path).glob("summaries*/news/*")
    data = cache.read_bytes()
    cache.write_bytes(data[:1000] + b"\x42" * 40 + data[1040:])
    assert speech_s(Summaries(tmp_path)) == 15


def test_warming_leaves_nothing_slow_and_drops_what_has_no_timeline(tmp_path):
    write(tmp_path, chunks(NOON, 5000) + chunks(NOON + DAY_S, 1))
    assert Summaries(tmp_path).get("news", DAY, hurry=True) is None
    Summaries(tmp_path).warm(lambda _: False)
    assert Summaries(tmp_path).get("news", DAY, hurry=True).blocks
    shutil.rmtree(layout.day_folder(tmp_path, "news", DAY))
    Summaries(tmp_path).warm(lambda _: False)
    assert [p.name for p in tmp_path.glob(".airsift/*/news/*")] == [layout.day_of(NOON + DAY_S)]


def test_bins_and_coverage_agree_with_the_files_across_midnight(tmp_path):
    midnight = NOON + DAY_S / 2
    gap = Gap(midnight + 98, 500, "the dongle left")
    write(tmp_path, [*chunks(midnight - 102, 40), gap, *chunks(gap.end, 30, State.GARBAGE, -2)])
    stretch = {"start": midnight - 4 * 3600, "end": midnight + 3600}
    with serving(tmp_path) as client:
        (seen,) = get(client, "timeline", **stretch, bins=5)["stations"]
        (covered,) = get(client, "coverage", **stretch)["stations"]
    assert seen["bins"]["speech_s"] == [0, 0, 0, 102, 98]
    assert seen["bins"]["garbage_score"] == [None] * 4 + [-2]
    assert seen["typical_scores"] == {"speech": 3, "garbage": -2}
    assert [gap["reason"] for gap in seen["gaps"]] == ["the dongle left"]
    expected = coverage.read_coverage(tmp_path, "news", **stretch)
    assert (covered["seconds"], covered["not_listening"]) == (
        expected.seconds,
        expected.not_listening,
    )


def test_days_that_would_take_too_long_are_named_and_not_shown_as_downtime(tmp_path, monkeypatch):
    write(tmp_path, chunks(NOON, 5000))
    layout.own_folder(tmp_path).rmdir()  # as on a copy, where nothing warms or saves a cache
    with serving(tmp_path) as client:
        for patience_s, pending in (-1, [NOON - DAY_S / 2]), (60, []), (-1, []):
            monkeypatch.setattr(api, "_PATIENCE_S", patience_s)
            (seen,) = get(client, "timeline", start=NOON, end=NOON + 60)["stations"]
            assert seen["pending_days"] == pending
    assert len(seen["chunks"]["start"]) == 12
    assert not layout.own_folder(tmp_path).exists()
