import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from airsift.errors import InputError
from airsift.training.examples import Examples
from airsift.training.fitting import train, without_network
from airsift_dsp.speech import rates
from airsift_dsp.speech.fusion import from_moments
from airsift_dsp.speech.model import Model
from tests.support import needs

TYPICAL = np.array([0, 0, 1, 1, 0, 0, 0, 0, 1.0])
OWN_SOUND = np.array([0, 0, 0, 0, 2, 0, 0, 0, 0.5])
PRIOR = Model("prior", from_moments(TYPICAL, -TYPICAL, np.eye(9), ignore=(0, 1)), b"a network")


def station(chunks, speech_mean=OWN_SOUND, level=0.0, seed=0):
    """As many chunks of each class, in stretches of four, with unit variance about the means."""
    speech = np.arange(2 * chunks) < chunks
    experts = np.random.default_rng(seed).normal(size=(2 * chunks, 9))
    experts += np.where(speech[:, None], speech_mean, -speech_mean)
    experts[:, :2] += level
    return Examples(experts, speech, np.arange(2 * chunks) // 4)


def point(model, examples):
    return rates.at_threshold(
        *map(model.fusion.score, examples.by_class(len(model.fusion.weights)))
    )


def test_many_labels_give_the_papers_lda():
    examples = station(20_000)
    lda = needs.module("sklearn.discriminant_analysis").LinearDiscriminantAnalysis()
    reference = lda.fit(examples.experts, examples.speech).coef_[0]
    np.testing.assert_allclose(
        train(examples, PRIOR, "a").model.fusion.weights, reference, atol=0.03
    )


@pytest.mark.parametrize("old", [PRIOR, without_network(PRIOR)], ids=["nine", "eight"])
def test_training_lowers_the_error_and_cross_validation_foresees_it(old):
    training, unseen = train(station(400), old, "a"), station(5000, seed=1)
    assert training.better
    assert training.model.network == old.network
    assert point(training.model, unseen).mean_error < point(old, unseen).mean_error / 5
    assert training.new.mean_error == pytest.approx(
        point(training.model, unseen).mean_error, abs=0.015
    )


@pytest.mark.parametrize("seed", range(5))
def test_few_labels_stay_near_the_prior_at_any_recording_level(seed):
    model = train(station(4, TYPICAL, level=30, seed=seed), PRIOR, "a").model
    unseen = station(5000, TYPICAL, level=30, seed=9)
    assert point(model, unseen).mean_error < point(PRIOR, unseen).mean_error + 0.04


def test_the_default_aim_misses_less_than_it_accepts():
    examples = station(2000, OWN_SOUND / 2)
    new = train(examples, PRIOR, "a").new
    assert new.false_rejection < new.false_acceptance / 2


def test_each_stated_aim_is_met_on_the_labels():
    examples = station(500, OWN_SOUND / 2)
    equal, none, some = (
        point(train(examples, PRIOR, "a", aim=aim).model, examples)
        for aim in ("equal-error", 0.0, 0.03)
    )
    assert equal.false_acceptance == pytest.approx(equal.false_rejection, abs=0.003)
    assert none.false_rejection == 0
    assert 0.02 < some.false_rejection <= 0.03
    assert equal.false_acceptance < some.false_acceptance < none.false_acceptance < 1


@pytest.mark.parametrize(("speech_mean", "cause"), [(-TYPICAL, "swapped"), (0 * TYPICAL, "chance")])
def test_swapped_or_random_labels_never_give_a_better_model(speech_mean, cause):
    training = train(station(200, speech_mean), PRIOR, "a")
    assert not training.better
    assert cause in training.objection


def test_stretches_that_only_resemble_themselves_do_not_pass_for_learning():
    rng, stretch = np.random.default_rng(0), np.arange(600) // 60
    experts = 3 * rng.normal(size=(10, 9))[stretch] + 0.1 * rng.normal(size=(600, 9))
    examples = Examples(experts, stretch % 2 == 0, stretch)
    training = train(examples, PRIOR, "a", aim="equal-error")
    assert point(training.model, examples).mean_error < 0.11
    assert training.new.mean_error > 0.3


def test_too_few_labels_are_refused_with_their_count():
    with pytest.raises(InputError, match="3 chunks of speech and 3 of garbage"):
        train(station(3), PRIOR, "a")


@given(*[st.lists(st.integers(1, 30), min_size=1, max_size=8).filter(lambda n: sum(n) >= 4)] * 2)
def test_folds_keep_stretches_whole_and_always_leave_both_classes(speech_sizes, garbage_sizes):
    sizes = speech_sizes + garbage_sizes
    stretch = np.repeat(np.arange(len(sizes)), sizes)
    speech = stretch < len(speech_sizes)
    folds = Examples(np.zeros((len(stretch), 8)), speech, stretch).folds(5)
    for number, size in enumerate(sizes):
        in_class = sum(speech_sizes if number < len(speech_sizes) else garbage_sizes)
        cuts = np.count_nonzero(np.diff(folds[stretch == number]))
        assert cuts <= (4 if 2 * size > in_class else 0)
    assert all(set(speech[folds != fold]) == {True, False} for fold in range(5))
