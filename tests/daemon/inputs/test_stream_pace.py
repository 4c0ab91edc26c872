import numpy as np
import pytest

from airsift.sources.pace import Block, Loss
from airsift.sources.stream_pace import StreamPace
from airsift_dsp.overlap import repeated_samples
from airsift_dsp.signals import AUDIO_RATE_HZ

AIR = np.random.default_rng(0).standard_normal((400, AUDIO_RATE_HZ), np.float32)
"""Row k is on the air from second k to k + 1."""


def connect(pace, seconds, arrival):
    """Delivers these seconds, and between them lets the pace see time pass."""
    pace.connect()
    events = []
    for second in seconds:
        events += pace(AIR[0, :0], arrival(second) - 0.001) + pace(AIR[second], arrival(second))
    return events + pace.flush()


def audio_of(events):
    return np.concatenate([event.samples for event in events if isinstance(event, Block)])


def end_of(events):
    lost_s = sum(event.duration_s for event in events if isinstance(event, Loss))
    return events[-1].origin + lost_s + len(audio_of(events)) / AUDIO_RATE_HZ


def test_a_burst_is_dated_back_from_the_present():
    events = connect(StreamPace(), range(30), lambda second: max(16, second + 1) + second / 1e3)
    assert {round(event.origin, 1) for event in events} == {0}
    np.testing.assert_array_equal(audio_of(events), AIR[:30].ravel())


def test_segments_are_no_loss():
    events = connect(StreamPace(), range(200), lambda second: max(30, second // 10 * 10 + 10))
    assert all(isinstance(event, Block) and abs(event.origin) < 0.5 for event in events)


def test_a_second_burst_is_not_recorded_twice():
    pace = StreamPace()
    first = connect(pace, range(20), lambda second: second + 1)
    second = connect(pace, range(8, 30), lambda second: max(24, second + 1))
    np.testing.assert_array_equal(audio_of(first + second), AIR[:30].ravel())
    assert second[0].origin == 20


def test_a_burst_that_is_new_is_kept_whole_and_dated_after_the_old():
    pace = StreamPace()
    connect(pace, range(20), lambda second: second + 1)
    events = connect(pace, range(100, 110), lambda second: max(22, second - 85))
    assert (len(audio_of(events)), events[0].origin) == (10 * AUDIO_RATE_HZ, 20)


@pytest.mark.parametrize("speed", [0.995, 1.005])
def test_an_encoders_clock_is_followed(speed):
    events = connect(StreamPace(), range(400), lambda second: (second + 1) / speed)
    assert end_of(events) == pytest.approx(400 / speed, abs=0.5)


@pytest.mark.parametrize(("stall_s", "losses"), [(4, 0), (25, 1)])
def test_time_that_the_server_never_makes_up_is_accounted_for(stall_s, losses):
    events = connect(StreamPace(), range(400), lambda second: second + 1 + stall_s * (second > 50))
    assert end_of(events) == pytest.approx(400 + stall_s, abs=0.1)
    assert sum(isinstance(event, Loss) for event in events) == losses


def test_a_server_that_is_faster_than_real_time_is_held_back():
    pace = StreamPace()
    ahead = [bool(pace(AIR[second], 1000.0)) and pace.is_ahead(1000.0) for second in range(80)]
    assert ahead.index(True) == 70


def test_silence_is_no_repeat():
    assert repeated_samples(0 * AIR[:5].ravel(), 0 * AIR[:5].ravel()) == 0
