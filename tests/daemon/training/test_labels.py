import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from airsift.archive.timeline import Label
from airsift.training.labels import add_label, covering, overlay, resolve_labels
from tests.support.archives import NOON

MIDNIGHT = NOON + 12 * 3600
LABELS = st.builds(
    Label, st.integers(0, 30), st.integers(0, 10), st.sampled_from(["speech", "garbage", None])
)


def painted(labels):
    seconds = np.full(40, None)
    for each in labels:
        seconds[each.start : each.end] = each.label
    return seconds.tolist()


@given(st.lists(LABELS))
def test_later_labels_paint_over_earlier_ones(labels):
    shown = overlay(labels)
    assert painted(shown) == painted(labels)
    for before, after in itertools.pairwise(shown):
        assert before.end < after.start or (
            before.end == after.start and before.label != after.label
        )


def test_a_label_across_midnight_overrides_the_next_days_and_can_be_withdrawn(tmp_path):
    add_label(tmp_path, "news", MIDNIGHT + 10, MIDNIGHT + 90, "garbage")
    add_label(tmp_path, "news", MIDNIGHT - 60, MIDNIGHT + 60, "speech")
    add_label(tmp_path, "news", MIDNIGHT + 70, MIDNIGHT + 80, None)
    assert resolve_labels(tmp_path, "news", MIDNIGHT - 30, MIDNIGHT + 85) == [
        Label(MIDNIGHT - 30, 90, "speech"),
        Label(MIDNIGHT + 60, 10, "garbage"),
        Label(MIDNIGHT + 80, 5, "garbage"),
    ]


@pytest.mark.parametrize(("start", "index"), [(0, 0), (3, 0), (8, None), (9, 2), (19, None)])
def test_a_chunk_takes_a_class_that_covers_most_of_it(start, index):
    labels = [Label(0, 5, "speech"), Label(5.5, 4.5, "speech"), Label(10, 10, "garbage")]
    assert covering(labels, start, 5) == index
