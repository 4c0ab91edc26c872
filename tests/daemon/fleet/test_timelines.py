"""Timelines, cut into pieces and joined again."""

from hypothesis import given, settings
from hypothesis import strategies as st

from airsift.archive import timeline
from airsift.archive.timeline import Chunk, Label, Scorer
from airsift.fleet import timelines
from airsift.fleet.timelines import Cursor, cut, join
from tests.support.archives import NOON, entries
from tests.support.fleet import chunk

DAY = "2026-01-01"
STEPS = ["chunk", "chunk", "model", "tear", "send", "send", "unheard of", "forget", "label"]


def tear(root, station):
    with timeline.path_of(root, station, DAY).open("ab") as file:
        file.write(b'["chunk",17\0\0\xff')


@settings(max_examples=40)
@given(st.lists(st.sampled_from(STEPS), max_size=30))
def test_the_mirror_ends_with_every_line_once_and_in_order(tmp_path_factory, steps):
    box, central = tmp_path_factory.mktemp("box"), tmp_path_factory.mktemp("central")
    timeline.append(box, "news", DAY, [Scorer("a", None), chunk(NOON)])
    cursor, labels = Cursor(), []
    for number, step in enumerate(["send", *steps, "send"], 1):
        now = NOON + 5 * number
        if step in ("chunk", "model"):
            lead = [Scorer("ab"[number % 2], None)] * (step == "model")
            timeline.append(box, "news", DAY, [*lead, chunk(now)])
        elif step == "tear":
            tear(box, "news")
            tear(central, "north/news")
        elif step == "forget":
            cursor = Cursor()
        elif step == "label":
            labels.append(Label(now, 5, "speech"))
            timeline.append(central, "north/news", DAY, labels[-1:])
        else:  # a piece whose arrival the box never hears of is sent again, with more
            piece, advanced = cut(box, "news", DAY, cursor)
            join(central, "north/news", piece)
            cursor = advanced if step == "send" else cursor
    assert entries(central, Chunk | Scorer, "north/news") == entries(box, Chunk | Scorer)
    assert entries(central, Label, "north/news") == labels
    assert [h.station for h in entries(central, timeline.Header, "north/news")] == ["north/news"]


def test_lines_that_a_power_cut_took_back_do_not_shift_the_rest(tmp_path):
    path = timeline.append(tmp_path, "news", DAY, [chunk(NOON)])
    synced = path.read_bytes()
    timeline.append(tmp_path, "news", DAY, [chunk(NOON + 5)])
    piece, cursor = cut(tmp_path, "news", DAY, Cursor())
    join(tmp_path, "north/news", piece)
    path.write_bytes(synced)
    timeline.append(tmp_path, "news", DAY, [chunk(NOON + 60), chunk(NOON + 65)])
    join(tmp_path, "north/news", cut(tmp_path, "news", DAY, cursor)[0])
    assert [c.start - NOON for c in entries(tmp_path, Chunk, "north/news")] == [0, 5, 60, 65]


def test_junk_longer_than_a_piece_is_passed_over(tmp_path):
    path = timeline.append(tmp_path, "news", DAY, [chunk(NOON)])
    path.write_bytes(path.read_bytes() + bytes(2 * timelines.PIECE_BYTES))
    timeline.append(tmp_path, "news", DAY, [chunk(NOON + 5)])
    cursor = Cursor()
    for _ in range(4):
        piece, cursor = cut(tmp_path, "news", DAY, cursor)
        join(tmp_path, "north/news", piece)
    assert not cursor.has_more
    assert entries(tmp_path, Chunk, "north/news") == [chunk(NOON), chunk(NOON + 5)]
