"""Each step agrees with an independent implementation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from airsift_dsp import mel
from airsift_dsp.layers import mfcc
from airsift_dsp.layers.error_time import error_time
from airsift_dsp.layers.gmm import Gmm
from airsift_dsp.layers.viterbi import Viterbi
from airsift_dsp.signals import AUDIO_RATE_HZ
from tests.support import needs


def test_mfcc_agree_with_librosa():
    librosa = needs.module("librosa")
    t = np.arange(2 * AUDIO_RATE_HZ) / AUDIO_RATE_HZ
    hiss = 0.01 * np.random.default_rng(0).standard_normal(len(t))
    audio = (0.3 * np.sin(2 * np.pi * (200 * t + 900 * t**2)) + hiss).astype(np.float32)
    audio[5000:9000] = 0
    power = librosa.feature.melspectrogram(
        y=audio,
        sr=AUDIO_RATE_HZ,
        n_fft=mfcc.WINDOW_SAMPLES,
        hop_length=mfcc.HOP_SAMPLES,
        center=False,
        n_mels=mfcc.BANDS,
        fmin=mel.LOWEST_HZ,
        fmax=mel.HIGHEST_HZ,
        htk=True,
        norm=None,
    )
    decibels = librosa.power_to_db(power, amin=mfcc.POWER_FLOOR, top_db=None)
    expected = librosa.feature.mfcc(S=decibels, n_mfcc=mfcc.COEFFICIENTS).T
    np.testing.assert_allclose(mfcc.mfcc(audio), expected, atol=2e-3)  # float32, on values to 600


@pytest.mark.parametrize(("order", "hops"), [(1, 3), (1, 9), (2, 15)])
def test_derivatives_agree_with_librosa(order, hops):
    librosa = needs.module("librosa")
    values = np.random.default_rng(0).standard_normal((50, 12), np.float32)
    expected = librosa.feature.delta(values, width=hops, order=order, axis=0, mode="nearest")
    np.testing.assert_allclose(mfcc.derivative(values, order=order, hops=hops), expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_streaming_viterbi_finds_the_path_that_librosa_finds_in_the_whole(seed):
    librosa = needs.module("librosa")
    rng = np.random.default_rng(seed)
    transitions = rng.dirichlet(np.ones(7), 7) * 0.2 + 0.8 * np.eye(7)
    likelihoods = rng.dirichlet(np.ones(7), 3000).astype(np.float32)
    # Ours may start anywhere before the first frame, and pays for the step into it.
    start = transitions.max(axis=0) / transitions.max(axis=0).sum()
    expected = librosa.sequence.viterbi(likelihoods.T, transitions, p_init=start)
    viterbi = Viterbi(-np.log(transitions), depth=100)
    path = np.concatenate([viterbi(np.log(likelihoods)), viterbi.flush()])
    assert np.count_nonzero(np.diff(expected)) > 100
    np.testing.assert_array_equal(path, expected)


def test_likelihoods_agree_with_scikit_learn():
    mixture = needs.module("sklearn.mixture").GaussianMixture(
        5, covariance_type="diag", random_state=0
    )
    rng = np.random.default_rng(0)
    mixture.fit(rng.standard_normal((500, 18)) * 9 + rng.choice([0, 40], (500, 1)))
    gmm = Gmm(*map(np.float32, (mixture.weights_, mixture.means_, mixture.covariances_)))
    features = rng.standard_normal((200, 18), np.float32) * np.geomspace(1, 500, 200)[:, None]
    found = gmm.log_likelihood(features.astype(np.float32))
    np.testing.assert_allclose(found, mixture.score_samples(features), rtol=1e-5)


stretches = st.lists(
    st.tuples(st.integers(0, 600), st.integers(1, 200)).map(lambda x: (x[0] / 8, sum(x) / 8)),
    max_size=8,
)


@given(stretches, stretches, st.sampled_from([0, 0.25, 1]))
def test_error_time_agrees_with_pyannote(reference, found, collar_s):
    core, detection = needs.module("pyannote.core"), needs.module("pyannote.metrics.detection")

    def annotation(pairs):
        made = core.Annotation()
        for track, pair in enumerate(pairs):
            made[core.Segment(*pair), track] = "music"
        return made

    metric = detection.DetectionErrorRate(collar=2 * collar_s)  # its collar spans both sides
    whole = core.Timeline([core.Segment(0, 200)])
    expected = metric(annotation(reference).support(), annotation(found), uem=whole, detailed=True)
    error = error_time(reference, found, collar_s=collar_s)
    assert (error.reference_s, error.missed_s, error.false_alarm_s) == pytest.approx(
        (expected["total"], expected["miss"], expected["false alarm"])
    )
