from dataclasses import replace

import numpy as np
import pytest

from airsift_dsp.layers.by_gmms import Gmms, segment_by_gmms
from airsift_dsp.layers.features import features_by_chunk
from airsift_dsp.layers.gmm import Gmm
from airsift_dsp.layers.mfcc import mfcc
from airsift_dsp.layers.sharpen import sharpen
from airsift_dsp.signals import CHUNK_SAMPLES
from airsift_dsp.speech.frames import HOP_SAMPLES, FrameClass
from tests.support.streams import cuts


def hiss(samples, level=0.1):
    return level * np.random.default_rng(0).standard_normal(samples, np.float32)


def features(blocks):
    return np.concatenate([rows for _, rows in features_by_chunk(blocks)])


def gaussian(columns, variance, weight=1):
    shape = (1, columns)
    return Gmm(np.float32([weight]), np.zeros(shape, "f"), np.full(shape, variance, "f"))


@pytest.mark.parametrize("samples", [1, 2004, CHUNK_SAMPLES, CHUNK_SAMPLES + 1, 250_000])
def test_features_cover_the_audio_in_whole_frames_however_it_is_cut(samples):
    audio = hiss(samples)
    chunks = list(features_by_chunk(cuts(audio)))
    np.testing.assert_array_equal(np.concatenate([chunk for chunk, _ in chunks]), audio)
    assert [len(rows) for _, rows in chunks] == [-(-len(chunk) // 2004) * 6 for chunk, _ in chunks]
    np.testing.assert_array_equal(np.concatenate([rows for _, rows in chunks]), features([audio]))


def test_features_have_no_seam_between_chunks():
    audio = hiss(3 * CHUNK_SAMPLES) * np.float32(1.1 + np.sin(np.arange(3 * CHUNK_SAMPLES) / 9e3))
    whole, late = features([audio]), features([audio[100 * HOP_SAMPLES :]])
    np.testing.assert_allclose(late[200:700], whole[300:800], atol=1e-3)
    np.testing.assert_allclose(whole[:900, 3], mfcc(np.pad(audio, 345))[:900, 1], atol=1e-3)


def test_features_do_not_depend_on_gain():
    np.testing.assert_allclose(
        features([hiss(30_000, 1)]), features([hiss(30_000, 0.003)]), 0, 2e-3
    )


@pytest.mark.parametrize(
    ("first", "music_weight", "expected"),
    [
        (FrameClass.CLEAN_SPEECH, 2, {"speech", "music"}),
        (FrameClass.CLEAN_SPEECH, 0.5, {"speech"}),
        (FrameClass.NARROW_BAND_SPEECH, 2, {"speech", "telephone"}),
        (FrameClass.SPEECH_NOISE, 2, {"speech", "noise"}),
    ],
)
def test_the_second_pass_adds_music_to_clean_speech_that_it_models_better(
    first, music_weight, expected
):
    gmms = Gmms({first: gaussian(18, 100)}, (gaussian(36, 100), gaussian(36, 100, music_weight)))
    layers = segment_by_gmms([hiss(CHUNK_SAMPLES)], gmms)
    assert {layer for layer, found in layers.items() if found == [(0, 4.999)]} == expected
    assert not segment_by_gmms([hiss(CHUNK_SAMPLES)], replace(gmms, second_pass=None))["music"]


@pytest.mark.parametrize(("level", "noise"), [(0.03, [(0, 4.999)]), (0.001, [])])
def test_what_the_silence_model_finds_is_noise_if_it_is_loud(level, noise):
    gmms = Gmms({FrameClass.SILENCE: gaussian(18, 100)}, None)
    assert segment_by_gmms([hiss(CHUNK_SAMPLES, level)], gmms)["noise"] == noise


def test_sharpening_teaches_twin_mixtures_a_difference_in_mean_or_in_spread():
    rng = np.random.default_rng(0)
    taught, unseen = rng.standard_normal((2, 3, 200, 50, 3), np.float32)
    for pieces in (taught, unseen):
        pieces[1, ..., 0] += 1
        pieces[2, ..., 1] *= 2
    gmms = sharpen([gaussian(3, 1)] * 3, taught, [1, 1, 1], rng, steps=100)
    for truth, pieces in enumerate(unseen):
        scores = [[gmm.log_likelihood(piece).sum() for gmm in gmms] for piece in pieces]
        assert np.mean(np.argmax(scores, axis=1) == truth) > 0.97


@pytest.mark.parametrize("variance", [0, -1, np.nan])
def test_a_mixture_without_a_density_is_refused(variance):
    with pytest.raises(ValueError, match="above zero"):
        gaussian(3, variance)
