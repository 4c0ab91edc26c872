import threading

import numpy as np
import pytest

from airsift.sources.intake import Intake
from airsift.sources.pace import Block, Loss, Pace
from airsift.sources.source import SourceError
from tests.support.cli import wait_for

RATE_HZ, SIZE = 2_400_000, 131_072
BLOCK_S = SIZE / RATE_HZ
BLOCK = np.empty((SIZE, 0))


def paced(arrivals, block=BLOCK):
    pace = Pace(RATE_HZ)
    return [event for at in arrivals for event in pace(block, 1000 + at)] + pace.flush()


def losses(events):
    return [(k, event.duration_s) for k, event in enumerate(events) if isinstance(event, Loss)]


def on_time(count):
    return (1 + np.arange(count)) * BLOCK_S + np.random.default_rng(0).exponential(0.005, count)


def test_a_delay_that_passes_is_no_loss():
    arrivals = on_time(400)
    arrivals[100:150] = np.maximum(arrivals[100:150], arrivals[150])  # a burst, 2.7 s late
    events = paced(arrivals)
    assert len(events) == 400
    assert not losses(events)


def test_a_link_that_slows_and_catches_up_is_no_loss():
    arrivals = on_time(400) + np.interp(np.arange(400), [100, 190, 280], [0, 2, 0])
    assert not losses(paced(arrivals))


@pytest.mark.parametrize("lost_s", [0.15, 1.0, 3.0])
def test_a_loss_is_found_with_its_place_and_length(lost_s):
    arrivals = on_time(400)
    arrivals[200:] += lost_s
    assert losses(paced(arrivals)) == [(200, pytest.approx(lost_s, abs=0.01))]


def test_buffers_from_before_a_loss_come_before_it():
    arrivals = on_time(400)
    arrivals[215:] += 1.2
    arrivals[200:215] = arrivals[215] - BLOCK_S  # librtlsdr's 15 buffers, all at once
    ((place, lost_s),) = losses(paced(arrivals))
    assert place in (214, 215)
    assert lost_s == pytest.approx(1.2, abs=0.01)


def test_samples_that_come_early_are_no_loss():
    assert not losses(paced(on_time(2000) / 10))


@pytest.mark.parametrize("ppm", [100, -100])
def test_time_holds_for_a_month_with_a_poor_crystal(ppm):
    block_s, count = 10, 31 * 8640
    true_ends = (1 + np.arange(count)) * block_s * (1 + ppm / 1e6)
    arrivals = true_ends + np.random.default_rng(0).exponential(0.005, count)
    events = paced(arrivals.tolist(), np.empty((block_s * RATE_HZ, 0)))
    stamped_ends = np.array([event.origin for event in events]) + (1 + np.arange(count)) * block_s
    assert np.abs(stamped_ends - 1000 - true_ends).max() < 0.05


def test_a_source_that_outruns_the_pipeline_loses_counted_samples_and_then_its_error_comes():
    class Feed:
        count, closed = 0, False

        def read(self):
            if self.count == 1000:
                raise SourceError("unplugged")
            self.count += 1
            return BLOCK

        def close(self):
            self.closed = True

    feed, events = Feed(), []

    def consume():
        for event in Intake(feed, RATE_HZ, threading.Event()):
            wait_for(lambda: feed.closed)
            events.append(event)

    with pytest.raises(SourceError, match="unplugged"):
        consume()
    received = sum(isinstance(event, Block) for event in events)
    assert received <= 130
    assert sum(lost_s for _, lost_s in losses(events)) == pytest.approx((1000 - received) * BLOCK_S)
