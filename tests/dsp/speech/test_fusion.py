import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import roc_curve

from airsift_dsp.speech import fusion, rates


def classes(count=400):
    """Correlated experts whose scales differ as widely as the real ones."""
    rng = np.random.default_rng(0)
    mixing = rng.standard_normal((8, 8)) * np.geomspace(1e-7, 100, 8)
    return (rng.standard_normal((count, 8)) + 0.7) @ mixing, rng.standard_normal(
        (count, 8)
    ) @ mixing


def test_lda_equals_scikit_learns():
    speech, garbage = classes()
    both = np.concatenate([speech, garbage])
    reference = LinearDiscriminantAnalysis().fit(both, [1] * 400 + [0] * 400)
    ours, theirs = fusion.fit(speech, garbage).discriminant(both), reference.decision_function(both)
    # The paper divides the scatter by n - 2; some versions of scikit-learn divide it by n.
    scale = ours @ theirs / (theirs @ theirs)
    assert scale in (pytest.approx(1), pytest.approx(798 / 800))
    np.testing.assert_allclose(ours, scale * theirs, atol=1e-8)


def test_ignoring_experts_equals_fitting_without_them():
    speech, garbage = classes()
    weights = fusion.fit(speech, garbage, ignore=fusion.LEVEL_EXPERTS).weights
    np.testing.assert_allclose(weights, [0, 0, *fusion.fit(speech[:, 2:], garbage[:, 2:]).weights])


def test_constant_and_repeated_experts_change_no_score():
    speech, garbage = classes()
    wider = [np.column_stack([x, np.full(len(x), 0.1), x[:, 3]]) for x in (speech, garbage)]
    expected = fusion.fit(speech, garbage).score(speech)
    np.testing.assert_allclose(fusion.fit(*wider).score(wider[0]), expected, atol=1e-6)


def test_the_score_is_the_discriminant_less_the_threshold():
    speech, garbage = classes()
    fitted = fusion.fit(speech, garbage).with_threshold(1.5)
    np.testing.assert_allclose(fitted.score(speech), fitted.discriminant(speech) - 1.5)


def test_the_equal_error_rate_of_two_gaussians_is_their_tail():
    noise = np.random.default_rng(0).standard_normal((2, 100_000))
    assert rates.equal_error_rate(noise[0] + 1, noise[1] - 1) == pytest.approx(0.1587, abs=0.003)


scores = st.lists(st.integers(-8, 8), min_size=1, max_size=30).map(lambda s: np.array(s, float))


@given(scores, scores)
def test_the_curve_equals_scikit_learns_roc(speech, garbage):
    labels = [1] * len(speech) + [0] * len(garbage)
    accepted, kept, _ = roc_curve(labels, [*speech, *garbage], drop_intermediate=False)
    _, acceptance, rejection = rates.curve(speech, garbage)
    np.testing.assert_allclose(
        [acceptance, rejection], [accepted[::-1], 1 - kept[::-1]], atol=1e-12
    )


@given(scores, scores, st.sampled_from([0, 0.1, 0.5]))
def test_no_threshold_within_a_miss_rate_accepts_less_garbage(speech, garbage, miss_rate):
    point = rates.at_miss_rate(speech, garbage, miss_rate)
    others = [rates.at_threshold(speech, garbage, t) for t in np.arange(-9, 9, 0.5)]
    assert point.false_rejection <= miss_rate
    assert point.false_acceptance == min(
        other.false_acceptance for other in others if other.false_rejection <= miss_rate
    )
