import numpy as np
import pytest

from airsift_dsp.fm.survey import survey
from tests.support.bands import KINDS, OnAir, band

RATE_HZ = 1_200_000


def found_khz(signals, seed=0, **faults):
    samples = band(signals, RATE_HZ, 0.5, np.random.default_rng(seed), **faults)
    return [round(r.offset_hz / 10e3) * 10 for r in survey(samples, RATE_HZ).stations]


@pytest.mark.parametrize("kind", sorted(set(KINDS)))
def test_a_strong_station_is_found_without_its_skirts_its_image_or_the_dc_spike(kind):
    assert found_khz([OnAir(300e3, 50, kind)], image_db=-25, dc_db=40) == [300]


def test_a_spur_is_no_station_but_a_silent_station_is():
    signals = [OnAir(-400e3, 8, "spur"), OnAir(-200e3, 45, "spur"), OnAir(300e3, 12, "silent")]
    assert found_khz(signals) == [300]


def test_a_spur_is_no_station_when_an_image_lies_on_it():
    assert found_khz([OnAir(-350e3, 49, "loud"), OnAir(400e3, 30, "spur")]) == [-350]


def test_a_weak_station_is_found_between_strong_ones():
    signals = [OnAir(-450e3, 45), OnAir(-250e3, 15), OnAir(-50e3, 45)]
    assert found_khz(signals, image_db=-60, dc_db=0) == [-450, -250, -50]


def test_two_stations_that_mirror_each_other_are_both_real():
    assert found_khz([OnAir(-300e3, 45), OnAir(300e3, 20)], image_db=-45) == [-300, 300]


@pytest.mark.parametrize(("kind", "dc_db"), [("silent", 0), ("loud", 45)])
def test_a_station_on_the_centre_is_found_with_or_without_a_spike(kind, dc_db):
    assert found_khz([OnAir(0, 30, kind)], dc_db=dc_db) == [0]


@pytest.mark.parametrize("seed", range(4))
def test_a_weak_station_is_placed_on_its_own_channel(seed):
    assert found_khz([OnAir(310e3, 8.5)], seed) == [310]


@pytest.mark.parametrize("value", [0, 0.3, np.nan, np.inf])
def test_constant_samples_hold_nothing(value):
    found = survey(np.full((100_000, 2), value, np.float32), 250_000)
    assert not found.stations
    assert np.isfinite(found.levels_dbfs).all()
