import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airsift_dsp.fm.channel import Channel
from airsift_dsp.fm.receiver import Receiver
from airsift_dsp.signals import AUDIO_RATE_HZ, CHUNK_SAMPLES
from tests.support import fm
from tests.support.streams import cuts, feed


@pytest.fixture(scope="module")
def station():
    return fm.cu8(40 * fm.stereo_station(fm.times(250e3, 10.5)))


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_cutting_changes_nothing(station, seed):
    whole = fm.receive(station, 250e3)
    cut = fm.join(feed(Receiver(250e3, [Channel(0)]), cuts(station, seed)))
    np.testing.assert_array_equal(cut.audio, whole.audio)
    assert cut.receptions == whole.receptions


def assert_tone_arrives_in_time(rate_hz, offset_hz, seconds):
    samples = fm.cf32(fm.tone(fm.times(rate_hz, seconds), offset_hz, 2000, 30e3))
    audio = fm.receive(samples, rate_hz, offset_hz, deemphasis_s=0).audio
    assert abs(len(audio) - len(samples) / rate_hz * AUDIO_RATE_HZ) <= 0.5
    assert fm.phasor(audio, 2000) == pytest.approx(0.2, abs=0.002)


@pytest.mark.parametrize(
    "rate_hz", [225_001, 250e3, 256e3, 1_024e3, 2_048e3, 2_400e3, 3_200e3, 10e6, 20e6, 1e8 / 41]
)
def test_usual_rates_work_out_to_the_edge_of_the_band(rate_hz):
    assert_tone_arrives_in_time(
        rate_hz, -max(0, rate_hz / 2 - 125e3), 0.25 if rate_hz < 5e6 else 0.05
    )


@settings(max_examples=20)
@given(st.integers(225_000, 3_200_000), st.floats(-1, 1))
def test_any_rate_and_offset_work(rate_hz, place):
    assert_tone_arrives_in_time(rate_hz, place * max(0, rate_hz / 2 - 125e3), 0.1)


def test_each_station_gets_its_own_audio_and_deemphasis():
    time_s = fm.times(1.2e6, 0.4)
    stations = [(-400e3, 3000, 50e-6), (-100e3, 4000, 75e-6), (350e3, 5000, 0.0)]
    samples = fm.cf32(sum(fm.tone(time_s, offset, hz, 30e3) for offset, hz, _ in stations))
    returns = feed(
        Receiver(1.2e6, [Channel(offset, tau) for offset, _, tau in stations]), [samples]
    )
    for n, (_, tone_hz, tau) in enumerate(stations):
        audio = fm.join(returns, n).audio
        wanted = 0.2 / (1 + 2j * np.pi * tone_hz * tau)
        assert fm.phasor(audio, tone_hz) == pytest.approx(wanted, abs=0.002)
        assert fm.sinad_db(audio, tone_hz) > 70


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32, np.float32])
def test_every_sample_format_sounds_and_measures_alike(dtype):
    parts = 0.5 * fm.cf32(fm.tone(fm.times(250e3, 0.3)))
    wanted = fm.receive(fm.cu8(127.5 * parts.view(np.complex64), 0), 250e3)
    scaled = parts if dtype is np.float32 else np.rint(parts * np.iinfo(dtype).max)
    samples = np.asfortranarray(scaled, dtype)
    samples.flags.writeable = False
    heard = fm.receive(samples, 250e3)
    np.testing.assert_allclose(heard.audio, wanted.audio, atol=0.002)
    assert heard.receptions[0].level_dbfs == pytest.approx(-6.0, abs=0.2)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 3e38])
def test_a_broken_float_spoils_only_its_own_moment(bad):
    samples = fm.cf32(fm.tone(fm.times(250e3, 0.6)))
    clean = fm.receive(samples, 250e3)
    samples[1000:1010] = bad
    heard = fm.receive(samples, 250e3)
    assert np.isfinite(heard.audio).all()
    np.testing.assert_allclose(heard.audio[300:], clean.audio[300:], atol=0.002)
    assert heard.receptions[0].carrier


@pytest.mark.parametrize(
    "audio_samples", [0, 1, 2, 40, 4000, *np.add(CHUNK_SAMPLES, (-1, 0, 1, 30))]
)
def test_every_chunk_begun_has_one_reception(station, audio_samples):
    heard = fm.receive(station[: round(audio_samples * 250e3 / AUDIO_RATE_HZ)], 250e3)
    assert len(heard.audio) == audio_samples
    assert len(heard.receptions) == -(-audio_samples // CHUNK_SAMPLES)
    assert audio_samples < 40 or all(reception.carrier for reception in heard.receptions)


def test_a_reception_comes_no_later_than_its_chunk_and_audio_within_a_quarter_second(station):
    receiver, samples, receptions = Receiver(250e3, [Channel(0)]), 0, 0
    for start in range(0, len(station), 5000):
        (heard,) = receiver(station[start : start + 5000])
        samples, receptions = samples + len(heard.audio), receptions + len(heard.receptions)
        assert receptions >= samples // CHUNK_SAMPLES
        assert start / 250e3 - samples / AUDIO_RATE_HZ < 0.25
    assert receptions == 2


def test_flush_starts_afresh_and_returned_audio_is_left_alone(station):
    receiver = Receiver(250e3, [Channel(20e3)])
    first = feed(receiver, [station[:300_000]])
    kept = fm.join(first)
    again = fm.join(feed(receiver, [station[:300_000]]))
    feed(receiver, [station[300_000:600_000]])
    np.testing.assert_array_equal(again.audio, kept.audio)
    np.testing.assert_array_equal(fm.join(first).audio, kept.audio)
    assert again.receptions == kept.receptions


def test_no_channels_hear_nothing(station):
    assert feed(Receiver(250e3, []), [station[:100_000]]) == [[], []]


@pytest.mark.parametrize(
    ("rate_hz", "offset_hz", "message"),
    [(48e3, 0, "225000"), (np.nan, 0, "225000"), (1e6, 600e3, "outside"), (1e6, np.nan, "outside")],
)
def test_an_impossible_capture_is_refused(rate_hz, offset_hz, message):
    with pytest.raises(ValueError, match=message):
        Receiver(rate_hz, [Channel(offset_hz)])


def test_samples_of_the_wrong_shape_or_type_are_refused():
    receiver = Receiver(250e3, [Channel(0)])
    for samples in (np.zeros(8, np.uint8), np.zeros((4, 2)), np.zeros(4, np.complex64)):
        with pytest.raises(ValueError, match="I and Q"):
            receiver(samples)
    receiver(np.zeros((4, 2), np.uint8))
    with pytest.raises(ValueError, match="cannot go on"):
        receiver(np.zeros((4, 2), np.int16))
