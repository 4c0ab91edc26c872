import time
from types import SimpleNamespace

import msgspec
import pytest

from airsift.archive import layout, notes, timeline
from airsift.archive.age_clock import AgeClock
from airsift.archive.layout import DAY_S
from airsift.archive.retention import Now, Retention
from airsift.config.schema import Config
from airsift.health.forecast import TIMELINE_BYTES_PER_DAY, days_left, measured_days_left
from airsift.service import housekeeper
from tests.support.archives import NOON, decide, record, store
from tests.support.radio import pattern

YEAR_S = 365 * DAY_S


@pytest.fixture
def five_days(tmp_path):
    return [record(tmp_path, start=NOON + day * DAY_S)[0] for day in range(5)]


def left(paths):
    assert all(path.exists() == path.with_suffix(".json").exists() for path in paths)
    return "".join("k" if path.exists() else "." for path in paths)


def at(days, stepped_s=0):
    return Now(wall_clock=NOON + days * DAY_S + stepped_s, age_clock=NOON + days * DAY_S)


class Lacking:
    """A bucket that has everything but these days."""

    def __init__(self, *days):
        self._days = days

    def lacks(self, recording):
        return recording.day in self._days

    def lacks_timeline(self, station, day):
        return day in self._days


def test_age_takes_the_old(tmp_path, five_days):
    Retention(tmp_path).limit_age("news", 2.5 * DAY_S, at(4))
    assert left(five_days) == "..kkk"


def test_size_takes_the_oldest_and_no_more_than_it_must(tmp_path, five_days):
    other = record(tmp_path, station="other", start=NOON - DAY_S)
    size = five_days[0].stat().st_size
    Retention(tmp_path).limit_size(["news"], 3 * size)
    assert left(other + five_days) == "k..kkk"
    Retention(tmp_path).limit_size([], 3 * size - 1)
    assert left(other + five_days) == "....kk"


def test_starred_spared_and_foreign_files_stay(tmp_path, five_days):
    notes.write_note(five_days[0], notes.Note(starred=True))
    five_days[1].write_bytes(b"edited by the user")
    foreign = five_days[3].with_name("news_20260104T000000Z.flac")
    foreign.write_bytes(b"not ours")
    Retention(tmp_path, Lacking("2026-01-03")).free(10**12)
    assert left(five_days) == "kkk.."
    assert foreign.exists()


def test_no_limit_takes_what_is_not_uploaded(tmp_path, five_days):
    retention = Retention(tmp_path, Lacking("2026-01-01", "2026-01-04"))
    retention.limit_age("news", 2.5 * DAY_S, at(4))
    assert left(five_days) == "k.kkk"
    retention.limit_size([], 1)
    assert left(five_days) == "k..k."
    retention.limit_timeline("news", DAY_S, at(10))
    assert [path.with_name(layout.TIMELINE).exists() for path in five_days] == [1, 0, 0, 1, 0]


def test_a_full_disk_takes_what_is_not_uploaded_last_and_says_so(tmp_path, five_days, monkeypatch):
    size = five_days[0].stat().st_size
    archivist = SimpleNamespace(age_clock=AgeClock(tmp_path))
    keeper = housekeeper.Housekeeper(config(tmp_path, when_full="delete_oldest"), archivist)
    keeper.spare = Lacking("2026-01-01", "2026-01-02")
    monkeypatch.setattr(housekeeper, "room_bytes", lambda *_: (0, 4 * size))  # wants two gone
    keeper.worker.run_once()
    assert (left(five_days), keeper.faults()) == ("kk..k", {})
    keeper.worker.run_once()
    assert left(five_days) == ".k..."
    assert keeper.faults()["upload_lost", "storage"].endswith("before their upload: 1")


@pytest.mark.parametrize("stepped_s", [YEAR_S, -YEAR_S])
def test_a_clock_step_deletes_nothing(tmp_path, five_days, stepped_s):
    Retention(tmp_path).limit_age("news", 10 * DAY_S, at(5, stepped_s))
    Retention(tmp_path).limit_timeline("news", 10 * DAY_S, at(5, stepped_s))
    assert left(five_days) == "kkkkk"
    assert len(list(tmp_path.glob("news/*/timeline.jsonl"))) == 5


def test_what_was_recorded_while_the_clock_said_1970_is_not_old(tmp_path, five_days):
    (decided,) = decide(pattern("S"), start=60)
    recent = store(tmp_path, [msgspec.structs.replace(decided, age_clock=NOON + 5 * DAY_S)])
    retention = Retention(tmp_path)
    retention.limit_age("news", 10 * DAY_S, at(6))
    retention.limit_timeline("news", 10 * DAY_S, at(6))
    retention.free(1)
    assert left(five_days + recent) == ".kkkkk"
    assert timeline.path_of(tmp_path, "news", "1970-01-01").exists()


@pytest.mark.parametrize(("stopped_s", "counted_s"), [(600, 600), (YEAR_S, DAY_S), (-YEAR_S, 0)])
def test_the_age_clock_counts_at_most_a_day_of_a_stop(tmp_path, monkeypatch, stopped_s, counted_s):
    layout.own_folder(tmp_path).mkdir()
    running, now = AgeClock(tmp_path), time.time()
    running.save()
    monkeypatch.setattr(time, "time", lambda: now + stopped_s)
    assert running.now() == pytest.approx(now, abs=30)
    assert AgeClock(tmp_path).now() == pytest.approx(now + counted_s, abs=30)


def test_the_timeline_has_its_own_limit_and_keeps_labels(tmp_path, five_days):
    timeline.append(tmp_path, "news", "2026-01-01", [timeline.Label(NOON, 5, "speech")])
    Retention(tmp_path).limit_timeline("news", 1.5 * DAY_S, at(4))
    assert [path.with_name(layout.TIMELINE).exists() for path in five_days] == [1, 0, 0, 1, 1]
    assert left(five_days) == "kkkkk"


def config(path="a", **storage):
    stations = {"news": {"frequency": 100}}
    return Config.model_validate({"storage": {"path": path, **storage}, "stations": stations})


@pytest.mark.parametrize(
    ("storage", "days"),
    [
        ({}, 10),
        ({"max_age": "30 days"}, 10),
        ({"max_age": "8 days", "timeline_max_age": "30 days"}, None),
        ({"max_size": "9 GB", "timeline_max_age": "30 days"}, None),
        ({"when_full": "delete_oldest"}, None),
    ],
)
def test_the_forecast_knows_which_limits_save_the_disk(storage, days):
    per_day = {"news": 1e9 - TIMELINE_BYTES_PER_DAY}
    forecast = days_left(config(**storage), 10**10, per_day, {"news": 10**9})
    assert forecast == (days and pytest.approx(days, abs=0.02))


def test_the_forecast_measures_the_recent_rate(tmp_path):
    (audio,) = record(tmp_path, start=time.time() - DAY_S)
    room = 5 * (audio.stat().st_size + TIMELINE_BYTES_PER_DAY)
    assert measured_days_left(config(tmp_path), room) == pytest.approx(5, abs=0.02)


def test_a_limit_that_waits_for_uploads_does_not_save_the_disk(tmp_path):
    (audio,) = record(tmp_path, start=time.time() - 2 * DAY_S)
    limited = config(tmp_path, max_age="1 day", timeline_max_age="1 day")
    room = 5 * audio.stat().st_size + TIMELINE_BYTES_PER_DAY
    retention = Retention(tmp_path, Lacking(audio.parent.name))
    assert not retention.limit_age("news", DAY_S, Now(time.time(), time.time()))
    assert retention.held_back
    assert measured_days_left(limited, room) is None
    assert measured_days_left(limited, room, limits_hold=False) == pytest.approx(10, abs=0.02)
