import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from airsift_dsp.layers.by_network import layers_from_frames
from airsift_dsp.layers.cleanup import Run, clean_up
from airsift_dsp.layers.decoder import Decoder, Penalties, to_layers
from airsift_dsp.layers.error_time import ErrorTime, error_time
from airsift_dsp.layers.stretches import classes_at
from airsift_dsp.layers.viterbi import Viterbi
from airsift_dsp.speech.frames import FRAME_RATE_HZ, SAMPLES_PER_FRAME, FrameClass
from tests.support.layers import frames_of, runs_of
from tests.support.streams import assert_cutting_changes_nothing

CLEAN, CALLER, OVER_MUSIC, IN_NOISE, MUSIC, SILENCE, PAUSE_MUSIC, NOISE = FrameClass


@given(st.integers(0, 1000))
def test_no_path_beats_viterbis(seed):
    rng = np.random.default_rng(seed)
    scores, penalties = rng.standard_normal((5, 3)), rng.uniform(0, 2, (3, 3)) * (1 - np.eye(3))

    def worth(path):
        return scores[range(5), path].sum() - penalties[path[:-1], path[1:]].sum()

    viterbi = Viterbi(penalties)
    path = np.concatenate([viterbi(scores), viterbi.flush()])
    assert worth(path) == pytest.approx(max(map(worth, itertools.product(range(3), repeat=5))))


def test_cutting_the_scores_changes_nothing_even_where_viterbi_looks_too_little_ahead():
    scores = np.random.default_rng(0).standard_normal((2000, 4), np.float32)
    assert_cutting_changes_nothing(lambda: Viterbi(5 * (1 - np.eye(4)), depth=7), scores)


@pytest.mark.parametrize("scores", [np.full((2, 3), np.nan), np.zeros((2, 4)), np.zeros(3)])
def test_viterbi_refuses_scores_that_make_no_sense(scores):
    with pytest.raises(ValueError, match="3 finite scores"):
        Viterbi(1 - np.eye(3))(scores)


def test_a_day_of_classes_that_tie_is_decoded_in_bounded_memory():
    decoder, minute = Decoder(Penalties(5, 20)), np.zeros((660, 8), np.float32)
    decoder(minute)
    decoder.flush()
    tracemalloc.start()
    for _ in range(24 * 60):
        decoder(minute)
    runs, peak = decoder.flush(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [run.frames for run in runs] == [24 * 60 * 660]
    assert peak < 900_000  # less than a byte a frame


def test_each_run_gets_the_second_pass_evidence_of_its_own_frames():
    decoder = Decoder(Penalties(5, 0))
    for label, evidence in ((CLEAN, 1), (MUSIC, -2), (CLEAN, 3)):
        decoder(frames_of((label, 1000)), np.full(round(1000 * FRAME_RATE_HZ), evidence))
    assert [run.low_music / run.frames for run in decoder.flush()] == [1, -2, 3]


@pytest.mark.parametrize(
    ("given", "cleaned"),
    [
        ([(CLEAN, 3), (SILENCE, 0.73), (CLEAN, 3)], [(CLEAN, 6.73)]),
        ([(CLEAN, 3), (SILENCE, 0.82), (CLEAN, 3)], None),
        ([(SILENCE, 0.45), (MUSIC, 3), (SILENCE, 0.55), (CLEAN, 3)], [(MUSIC, 4), (CLEAN, 3)]),
        ([(SILENCE, 0.45)], None),
        ([(OVER_MUSIC, 3), (PAUSE_MUSIC, 0.73), (OVER_MUSIC, 3)], [(OVER_MUSIC, 6.73)]),
        ([(OVER_MUSIC, 3), (PAUSE_MUSIC, 0.82), (MUSIC, 3)], [(OVER_MUSIC, 3), (MUSIC, 3.82)]),
        ([(OVER_MUSIC, 3), (IN_NOISE, 2.45), (OVER_MUSIC, 3)], [(OVER_MUSIC, 8.45)]),
        ([(OVER_MUSIC, 3), (IN_NOISE, 2.55), (OVER_MUSIC, 3)], None),
        ([(IN_NOISE, 2), (SILENCE, 0.45), (IN_NOISE, 2)], [(IN_NOISE, 4.45)]),
        ([], None),
    ],
)
def test_the_clean_up_follows_the_papers_rules(given, cleaned):
    assert clean_up(runs_of(*given)) == runs_of(*(cleaned or given))


@given(st.lists(st.builds(Run, st.sampled_from(FrameClass), st.integers(1, 40), st.just(1.0))))
def test_the_clean_up_loses_no_frame_and_leaves_no_twins(runs):
    cleaned = clean_up(runs)
    assert sum(run.frames for run in cleaned) == sum(run.frames for run in runs)
    assert sum(run.low_music for run in cleaned) == len(runs)
    assert all(a.label != b.label for a, b in itertools.pairwise(cleaned))


def test_classes_become_layers_that_overlap_and_those_become_the_classes_again():
    order = [MUSIC, OVER_MUSIC, PAUSE_MUSIC, OVER_MUSIC, CLEAN, CALLER, IN_NOISE, NOISE, SILENCE]
    layers = to_layers(runs_of(*((label, 2) for label in order)), 18)
    assert {layer: np.round(pairs).tolist() for layer, pairs in layers.items()} == {
        "speech": [[2, 4], [6, 14]],
        "music": [[0, 8]],
        "noise": [[12, 16]],
        "telephone": [[10, 12]],
    }
    assert classes_at(layers, np.arange(1.0, 18, 2)).tolist() == order


def test_a_bed_is_carried_through_a_doubtful_moment_that_a_pause_would_not_survive():
    def layers(odd):
        frames = frames_of((OVER_MUSIC, 10), (odd, 2), (OVER_MUSIC, 10), margin=2)
        audio = np.random.default_rng(0).standard_normal(len(frames) * SAMPLES_PER_FRAME)
        return layers_from_frames([(audio, frames)])

    assert len(layers(CLEAN)["music"]) == 1
    assert len(layers(PAUSE_MUSIC)["speech"]) == 2


@pytest.mark.parametrize(("level", "stretches"), [(1e-2, 1), (1e-4, 0), (0, 0)])
def test_noise_that_nobody_could_hear_is_silence(level, stretches):
    frames = frames_of((NOISE, 10))
    hiss = np.random.default_rng(0).standard_normal(len(frames) * SAMPLES_PER_FRAME)
    assert len(layers_from_frames([(0.1 + level * hiss, frames)])["noise"]) == stretches


def test_errors_within_a_second_of_a_true_boundary_are_not_counted():
    assert error_time([(10, 20)], [(10.9, 20.9)]) == ErrorTime(8, 0, 0)
    assert error_time([(10, 15), (15, 20)], [(13, 25)]) == ErrorTime(8, 2, 4)
