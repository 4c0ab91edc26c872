import numpy as np
import pytest

from airsift_dsp.fm.gain import GAINS_DB, AutoGain
from tests.support.fm import cu8, stereo_station, times

BLOCK = 4096  # with the rate below, a second: the rule looks at no more


class Tuner:
    """Gain raises station and antenna noise alike; the converter adds its own noise, and clips."""

    def __init__(self, station_lsb, noise_lsb, steepness=1.0):
        self.station_lsb, self.noise_lsb, self._steepness = station_lsb, noise_lsb, steepness
        self._station = stereo_station(times(2.4e6, 0.01), 400e3)[:BLOCK]
        self._rng = np.random.default_rng(0)

    def samples(self, gain_db):
        """The levels are those at 28 dB."""
        noise = self._rng.normal(size=2 * BLOCK).view(complex) * self.noise_lsb
        scale = 10 ** (self._steepness * (gain_db - 28) / 20)
        return cu8(scale * (self.station_lsb * self._station + noise), seed=self._rng.integers(99))


def run(control, tuner, seconds):
    """The gain after each second. A change takes a second to show."""
    gains = [control.gain_db] * 2
    for _ in range(seconds):
        gains.append(control(tuner.samples(gains[-2])))
    return gains[2:]


@pytest.mark.parametrize("steepness", [0.7, 1.0, 1.3])
@pytest.mark.parametrize("station_lsb", [3, 40, 150, 1000])
def test_the_gain_settles_within_20_s_where_nothing_clips(station_lsb, steepness):
    tuner = Tuner(station_lsb, 0.2, steepness)
    gains = run(AutoGain(BLOCK, 28.0), tuner, 60)
    assert set(gains[20:]) == {gains[-1]} <= set(GAINS_DB)
    samples = tuner.samples(gains[-1])
    assert np.isin(samples, (0, 255)).mean() < 0.003
    assert np.abs(samples - 127.5).max() > 25 or gains[-1] > 46  # within 14 dB of full


def test_gain_is_not_raised_once_the_antennas_noise_covers_the_converters():
    assert set(run(AutoGain(BLOCK, 28.0), Tuner(10, 3.0), 30)) == {28.0}
    assert 33 < run(AutoGain(BLOCK, 28.0), Tuner(5, 0.8), 30)[-1] < 39


def test_it_yields_to_an_overload_at_once_and_comes_back_slowly():
    tuner, control = Tuner(60, 0.2), AutoGain(BLOCK, 28.0)
    assert set(run(control, tuner, 5)) == {28.0}
    tuner.station_lsb = 600
    assert run(control, tuner, 12)[-1] < 15
    tuner.station_lsb = 60
    gains = run(control, tuner, 330)
    assert len(set(gains[:280])) == 1
    assert gains[-1] > 25


def test_one_clipped_moment_changes_nothing():
    tuner, control = Tuner(60, 0.2), AutoGain(BLOCK, 28.0)
    assert {control(tuner.samples(gain_db)) for gain_db in (28, 28, 49, 28, 49, 28)} == {28.0}


@pytest.mark.parametrize("station_lsb", [0, 12, 49, 60, 126, 400])
def test_samples_that_do_not_react_cause_no_hunting(station_lsb):
    gains = run(AutoGain(BLOCK, 28.0), Tuner(station_lsb, 0.1, steepness=0), 400)
    assert gains in (sorted(gains), sorted(gains, reverse=True))
    assert len(set(gains[40:])) == 1
