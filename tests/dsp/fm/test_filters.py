from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airsift_dsp.fm.decimator import Decimator
from airsift_dsp.fm.resampler import Lowpass, Resampler
from airsift_dsp.kernels import fft
from airsift_dsp.kernels.simd import LANES
from tests.support.streams import cuts, feed


@pytest.mark.parametrize("size", [2, 4, 8, 256, 512, 2048])
def test_fft_equals_numpys_in_every_lane(size):
    batch = np.random.default_rng(size).standard_normal((size, 2, LANES), np.float32)
    wanted = np.fft.fft(batch[:, 0].astype(float) + 1j * batch[:, 1], axis=0)
    fft.fft(batch, fft.twiddles(size))
    ordered = batch[fft.rows(np.arange(size), size) // fft.ROW]
    np.testing.assert_allclose(ordered[:, 0] + 1j * ordered[:, 1], wanted, atol=1e-4)


@given(st.integers(1, 9), st.integers(0, 40), st.integers(1, 12_000), st.integers(0, 1000))
def test_decimator_equals_a_convolution_however_it_is_fed(factor, reach, length, seed):
    rng = np.random.default_rng(seed)
    taps, signals = (
        rng.normal(size=(2, 2 * reach + 1)),
        rng.standard_normal((3, length), np.float32),
    )
    pieces = [piece.T for piece in cuts(signals.T, seed)]
    out = np.concatenate(feed(Decimator(factor, taps, 3), pieces), axis=-1)
    padded = np.pad(signals, ((0, 0), (reach, reach)), "edge")
    wanted = [[np.convolve(x, h, "valid")[::factor] for x in padded] for h in taps]
    np.testing.assert_allclose(out, wanted, atol=1e-4)


@settings(max_examples=30)
@given(
    st.fractions(20_000, 70_000, max_denominator=40),
    st.integers(20_000, 90_000),
    st.integers(0, 99),
)
def test_resampler_gives_the_same_tone_at_the_new_rate_however_it_is_fed(rate_in, rate_out, seed):
    signal = np.sin(2 * np.pi * 3000 / float(rate_in) * np.arange(3000)).astype(np.float32)
    resampler = Resampler(rate_in, Fraction(rate_out), [Lowpass(8000, 3000)])
    (out,) = np.hstack(feed(resampler, [piece[None] for piece in cuts(signal, seed)]))
    np.testing.assert_array_equal(out, np.hstack(feed(resampler, [signal[None]]))[0])
    assert len(out) == -(-3000 * rate_out // rate_in)
    wanted = np.sin(2 * np.pi * 3000 / rate_out * np.arange(len(out)))
    np.testing.assert_allclose(out[100:-100], wanted[100:-100], atol=3e-4)


def test_resampler_is_back_on_the_same_phase_after_each_period_so_it_cannot_drift():
    resampler = Resampler(Fraction(225_001, 4), Fraction(22_050), [Lowpass(8000, 3000)])
    period = np.random.default_rng(0).standard_normal((1, 225_001), np.float32)
    _, second, *_, last = (resampler(period) for _ in range(10))
    assert last.shape == (1, 4 * 22_050)
    np.testing.assert_array_equal(last, second)
