import numpy as np
import pytest

from airsift_dsp.fm.rds.station import StationInfo
from airsift_dsp.fm.transmitter import Transmitter, to_cu8
from airsift_dsp.signals import AUDIO_RATE_HZ
from tests.support import fm
from tests.support.streams import assert_cutting_changes_nothing, cuts, feed

TIME_S = fm.times(AUDIO_RATE_HZ, 1)


def sine(tone_hz, level):
    return (level * np.sin(2 * np.pi * tone_hz * TIME_S)).astype(np.float32)


@pytest.mark.parametrize(("rate_hz", "offset_hz"), [(250_000, 0), (1_000_003, -310e3)])
def test_the_receiver_gives_back_what_was_sent(rate_hz, offset_hz):
    audio = (sine(440, 0.2) + sine(3100, 0.05) + sine(9000, 0.02)) * np.hanning(len(TIME_S))
    iq = np.concatenate(feed(Transmitter(rate_hz, offset_hz), [audio]))
    assert len(iq) == rate_hz
    np.testing.assert_allclose(np.abs(iq), 1, atol=1e-5)
    heard = fm.receive(fm.cf32(iq), rate_hz, offset_hz)
    np.testing.assert_allclose(heard.audio, audio, atol=0.02)  # the pilot starts and stops
    np.testing.assert_allclose(heard.audio[8:-8], audio[8:-8], atol=0.002)
    assert heard.receptions[0].pilot


def test_the_multiplex_holds_mid_pilot_and_side_at_their_deviations():
    transmitter = Transmitter(1e6, 100e3, preemphasis_s=75e-6)
    iq = np.concatenate([transmitter(sine(2000, 0.2), sine(500, 0.1)), transmitter.flush()])
    frequency_hz = np.angle(iq * np.roll(iq, 1).conj()) * 1e6 / (2 * np.pi)
    spectrum = np.abs(np.fft.rfft(frequency_hz)) * 2 / len(iq)
    mid, side = (abs(1 + 2j * np.pi * hz * 75e-6) for hz in (2000, 500))
    wanted = [2 * 100e3, 30e3 * mid, 6750, 7500 * side, 7500 * side]
    np.testing.assert_allclose(spectrum[[0, 2000, 19_000, 37_500, 38_500]], wanted, rtol=0.002)


def test_mono_has_no_pilot():
    iq = Transmitter(250e3, stereo=False)(sine(440, 0.3))
    assert not fm.receive(fm.cf32(iq), 250e3).receptions[0].pilot


def test_cutting_changes_nothing():
    info = StationInfo(0x1234, "NAME")
    assert_cutting_changes_nothing(
        lambda: Transmitter(250_001, 7e3, station_info=info), sine(440, 0.3), atol=1e-4
    )


def test_a_side_channel_that_does_not_match_is_refused():
    transmitter = Transmitter(250e3)
    with pytest.raises(ValueError, match="length"):
        transmitter(sine(440, 0.1), sine(440, 0.1)[:5])
    transmitter(sine(440, 0.1))
    with pytest.raises(ValueError, match="every call"):
        transmitter(sine(440, 0.1), sine(440, 0.1))


def test_cu8_gets_white_noise_of_the_level_asked_for_however_it_is_cut():
    iq = np.full(200_000, 0.2 - 0.4j, np.complex64)
    samples = to_cu8(iq, noise_lsb=3, rng=np.random.default_rng(1))
    np.testing.assert_allclose(samples.mean(axis=0), [153, 76.5], atol=0.03)
    np.testing.assert_allclose(np.cov(samples.T), np.eye(2) * (9 + 1 / 12), atol=0.1)
    rng = np.random.default_rng(1)
    pieces = [to_cu8(piece, noise_lsb=3, rng=rng) for piece in cuts(iq)]
    np.testing.assert_array_equal(np.concatenate(pieces), samples)


def test_cu8_clips():
    samples = to_cu8(np.array([3 - 3j]), noise_lsb=0, rng=np.random.default_rng(0))
    assert samples.tolist() == [[255, 0]]
