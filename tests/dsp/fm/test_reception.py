from dataclasses import astuple

import numpy as np
import pytest

from airsift_dsp.signals import CHUNK_S
from tests.support import fm

RATE_HZ = 960e3
OFFSET_HZ = 150e3
TIME_S = fm.times(RATE_HZ, 0.6)
NOISE_LSB = 2.0


def amplitude(snr_db):
    noise = 2 * (NOISE_LSB**2 + 1 / 12) * 180e3 / RATE_HZ
    return np.sqrt(noise * 10 ** (snr_db / 10))


def measure(iq_lsb, offset_hz=OFFSET_HZ):
    (reception,) = fm.receive(fm.cu8(iq_lsb, NOISE_LSB), RATE_HZ, offset_hz).receptions
    assert np.isfinite(astuple(reception)).all()
    return reception


@pytest.mark.parametrize("snr_db", [2, 6, 12, 20, 30])
@pytest.mark.parametrize("error_hz", [0, -30e3])
def test_level_snr_offset_and_pilot_are_measured(snr_db, error_hz):
    reception = measure(amplitude(snr_db) * fm.stereo_station(TIME_S, OFFSET_HZ + error_hz))
    level_dbfs = 20 * np.log10(np.hypot(amplitude(snr_db), amplitude(0)) / 127.5)
    assert reception.level_dbfs == pytest.approx(level_dbfs, abs=0.3)
    assert reception.snr_db == pytest.approx(snr_db, abs=1)
    assert reception.offset_hz == pytest.approx(error_hz, abs=300 if snr_db > 10 else 3000)
    assert reception.carrier
    assert reception.pilot


@pytest.mark.parametrize("deviation_hz", [0, 75e3])
@pytest.mark.parametrize("snr_db", [1, 35])
def test_a_mono_or_silent_station_has_a_carrier_and_no_pilot(snr_db, deviation_hz):
    reception = measure(amplitude(snr_db) * fm.tone(TIME_S, OFFSET_HZ, 1000, deviation_hz))
    assert (reception.carrier, reception.pilot) == (True, False)


def test_hiss_has_no_carrier():
    reception = measure(0 * TIME_S)
    assert (reception.carrier, reception.pilot) == (False, False)


@pytest.mark.parametrize("offset_hz", [0, 30e3, 100e3, 130e3, 300e3])
@pytest.mark.parametrize("value", [np.uint8(0), np.uint8(127), np.uint8(255), np.float32(0)])
def test_constant_input_has_no_carrier(value, offset_hz):
    heard = fm.receive(np.full((300_000, 2), value), RATE_HZ, offset_hz)
    assert np.isfinite(heard.audio).all()
    assert np.isfinite(astuple(heard.receptions[0])).all()
    assert not heard.receptions[0].carrier


@pytest.mark.parametrize("offset_hz", [0, -40e3, 70e3, 100e3])
@pytest.mark.parametrize("snr_db", [1, 6, 25])
def test_a_dc_spike_is_no_carrier(snr_db, offset_hz):
    assert not measure(np.full(len(TIME_S), amplitude(snr_db)), offset_hz).carrier


def test_a_station_on_the_dc_spike_has_a_carrier():
    assert measure(amplitude(6) + amplitude(20) * fm.tone(TIME_S, 0, 400, 20e3), 0).carrier


@pytest.mark.parametrize("distance_hz", [-100e3, 150e3, -200e3, 300e3])
@pytest.mark.parametrize("snr_db", [8, 20, 38])
def test_a_neighbours_skirt_is_no_carrier(snr_db, distance_hz):
    offset_hz = OFFSET_HZ + distance_hz
    for neighbour in (fm.stereo_station(TIME_S, offset_hz), fm.tone(TIME_S, offset_hz, 1, 0)):
        assert not measure(amplitude(snr_db) * neighbour).carrier


def test_a_weak_station_beside_a_strong_one_has_a_carrier():
    neighbour = amplitude(38) * fm.stereo_station(TIME_S, OFFSET_HZ - 200e3, seed=1)
    assert measure(neighbour + amplitude(6) * fm.stereo_station(TIME_S, OFFSET_HZ)).carrier


def test_a_fluttering_station_has_a_carrier():
    fading = np.abs(np.sin(2 * np.pi * 20 * TIME_S))
    assert measure(amplitude(12) * fading * fm.stereo_station(TIME_S, OFFSET_HZ)).carrier


def test_each_reception_describes_its_own_chunk():
    time_s = fm.times(250e3, 4 * CHUNK_S)
    on_air = (time_s < CHUNK_S) | ((time_s > 2.7 * CHUNK_S) & (time_s < 3 * CHUNK_S))
    heard = fm.receive(fm.cu8(20 * on_air * fm.tone(time_s)), 250e3)
    assert [reception.carrier for reception in heard.receptions] == [True, False, True, False]
