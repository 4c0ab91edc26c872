import numpy as np
import pytest

from airsift_dsp.signals import AUDIO_RATE_HZ
from tests.support import fm

RATE_HZ = 2_400_000
OFFSET_HZ = 412_345
SETTLED = slice(AUDIO_RATE_HZ // 4, -100)


def sinad_db(neighbour_hz=None, rate_hz=RATE_HZ, offset_hz=OFFSET_HZ, error_hz=0):
    time_s = fm.times(rate_hz, 1)
    iq = 10 * fm.tone(time_s, offset_hz + error_hz)
    if neighbour_hz:
        iq += 100 * fm.stereo_station(time_s, offset_hz + neighbour_hz)
    result_db = fm.sinad_db(fm.receive(fm.cu8(iq), rate_hz, offset_hz).audio[SETTLED])
    print(f"{result_db:.1f} dB: {rate_hz=} {neighbour_hz=} {error_hz=}")  # for the manual
    return result_db


def test_sinad_is_near_what_the_noise_allows():
    assert sinad_db() >= 70


@pytest.mark.parametrize("rate_hz", [960_000, 1_440_000, 1_920_000])
def test_sinad_at_lower_rates_falls_only_with_the_density_of_the_noise(rate_hz):
    assert sinad_db(rate_hz=rate_hz, offset_hz=-250e3) >= 70 + 10 * np.log10(rate_hz / RATE_HZ)


@pytest.mark.parametrize(("neighbour_hz", "least_db"), [(200e3, 63), (-200e3, 63), (300e3, 70)])
def test_a_neighbour_20_db_stronger_is_kept_out(neighbour_hz, least_db):
    assert sinad_db(neighbour_hz) >= least_db


@pytest.mark.parametrize("error_hz", [-30e3, 30e3])
def test_a_tuning_error_costs_no_sinad(error_hz):
    assert sinad_db(error_hz=error_hz) >= 70


def test_a_tuning_error_leaves_audio_and_verdicts_as_they_were():
    time_s = fm.times(960_000, 1)
    tuned, off = (
        fm.receive(fm.cu8(30 * fm.stereo_station(time_s, 200e3 + error_hz)), 960_000, 200e3)
        for error_hz in (0, 30e3)
    )
    assert np.std(off.audio - tuned.audio) < 0.005 * np.std(tuned.audio)
    assert [(r.carrier, r.pilot) for r in off.receptions] == [(True, True)]


@pytest.mark.parametrize("deemphasis_s", [50e-6, 75e-6])
@pytest.mark.parametrize("rate_hz", [225_001, 300_000, 470_000])
def test_response_follows_the_analogue_deemphasis_from_50_hz_to_10_khz(rate_hz, deemphasis_s):
    for tone_hz in (50, 400, 3000, 8000, 10_000):
        samples = fm.cf32(fm.tone(fm.times(rate_hz, 0.5), 0, tone_hz, 15e3))
        audio = fm.receive(samples, rate_hz, 0, deemphasis_s).audio
        ratio = fm.phasor(audio, tone_hz) * (1 + 2j * np.pi * tone_hz * deemphasis_s) / 0.1
        assert abs(20 * np.log10(abs(ratio))) < 0.5
        assert abs(np.angle(ratio)) < 0.05  # at 10 kHz, a fiftieth of a sample


@pytest.mark.parametrize("tone_hz", [12_100, 15_000, 19_000, 38_500, 48_000, 57_000])
def test_pilot_subcarriers_and_high_treble_do_not_alias(tone_hz):
    audio = fm.receive(fm.cf32(fm.tone(fm.times(300e3, 0.5), 0, tone_hz, 7500)), 300e3).audio
    assert np.std(audio[SETTLED]) < 0.05 * 10 ** (-70 / 20)


def test_there_is_no_seam_between_blocks():
    time_s = fm.times(960e3, 1.5)
    audio = fm.receive(fm.cf32(fm.tone(time_s, 211e3, 1000, 30e3)), 960e3, 211e3).audio[SETTLED]
    # This three-tap filter cancels a steady 1 kHz, and leaves any click.
    rest = np.convolve(audio, [1, -2 * np.cos(2 * np.pi * 1000 / AUDIO_RATE_HZ), 1], "valid")
    assert np.abs(rest).max() < 1e-4


def test_level_depends_on_deviation_alone():
    for amplitude in (1e-5, 1, 30_000):
        samples = fm.cf32(amplitude * fm.tone(fm.times(250e3, 0.5), 0, 100))
        assert abs(fm.phasor(fm.receive(samples, 250e3).audio, 100)) == pytest.approx(0.5, 0.005)
