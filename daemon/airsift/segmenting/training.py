"""Fits the mixtures: each alone with scikit-learn, and then against each other."""

import warnings
from importlib.util import find_spec

import numpy as np
from numpy.random import Generator

from airsift.errors import InputError
from airsift.segmenting.examples import CLASSES, Examples
from airsift_dsp.layers.by_gmms import Gmms
from airsift_dsp.layers.features import FIRST_PASS_COLUMNS
from airsift_dsp.layers.gmm import Gmm
from airsift_dsp.layers.sharpen import Pieces, sharpen
from airsift_dsp.speech.frames import FrameClass

LEAST_S = 15.0
"""Of a class, for it to get a mixture."""

_PRIORS = dict(zip(CLASSES, (20, 10, 20, 15, 25, 12, 2), strict=True))
_SECOND_PASS_PRIORS = (4, 1)  # most of what the first pass calls clean speech is just that
_FITTED_HOPS = 16_000  # the paper's four minutes, but drawn from all the examples
_LEAST_HOPS_A_MIXTURE = 30


def check_installed() -> None:
    if not find_spec("sklearn"):
        raise InputError(
            "fitting mixtures needs scikit-learn. Install airsift with its extra `train`,"
            " or add the package scikit-learn alone"
        )


def train_gmms(examples: Examples, rng: Generator, *, mixtures: int, steps: int) -> Gmms:
    """With no steps of sharpening, the mixtures are the paper's: of maximum likelihood."""

    def learn(pieces: list[Pieces], priors: list[int]) -> list[Gmm]:
        fitted = [fit(each, mixtures, rng) for each in pieces]
        return sharpen(fitted, pieces, priors, rng, steps=steps)

    known = [each for each in CLASSES if examples.seconds(each) >= LEAST_S]
    if len(known) < 2:
        raise InputError(
            f"the labels cover too little. Label {LEAST_S + 5:.0f} s or more of at least two kinds"
            " of sound, such as speech and music"
        )
    narrow = [examples.pieces(each)[..., :FIRST_PASS_COLUMNS].copy() for each in known]
    classes = dict(zip(known, learn(narrow, [_PRIORS[each] for each in known]), strict=True))
    if not {FrameClass.CLEAN_SPEECH, FrameClass.SPEECH_MUSIC} <= classes.keys():
        return Gmms(classes, None)
    low_music = _over_low_music(examples.pieces(FrameClass.SPEECH_MUSIC), classes)
    pair = [examples.pieces(FrameClass.CLEAN_SPEECH), low_music]
    voice, music = learn(pair, list(_SECOND_PASS_PRIORS))
    return Gmms(classes, (voice, music))


def _over_low_music(pieces: Pieces, classes: dict[FrameClass, Gmm]) -> Pieces:
    """Labels give no levels, so it is the half that the first pass finds most like clean speech."""
    clean, mixed = classes[FrameClass.CLEAN_SPEECH], classes[FrameClass.SPEECH_MUSIC]
    margins = [
        np.mean(clean.log_likelihood(piece) - mixed.log_likelihood(piece))
        for piece in pieces[..., :FIRST_PASS_COLUMNS]
    ]
    return pieces[np.argsort(margins)[len(pieces) // 2 :]]


def fit(pieces: Pieces, mixtures: int, rng: Generator, *, iterations: int = 12) -> Gmm:
    """By expectation maximisation. Few examples get fewer mixtures."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    hops = rng.permutation(pieces.reshape(-1, pieces.shape[2]))
    hops = hops[: max(_FITTED_HOPS, mixtures * _LEAST_HOPS_A_MIXTURE)]
    centre, spread = hops.mean(axis=0), hops.std(axis=0) + 1  # digital silence has no spread
    mixture = GaussianMixture(
        min(mixtures, len(hops) // _LEAST_HOPS_A_MIXTURE),
        covariance_type="diag",
        reg_covar=3e-3,
        max_iter=iterations,
        init_params="k-means++",
        random_state=int(rng.integers(1 << 31)),
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixture.fit((hops - centre) / spread)
    arrays = mixture.weights_, mixture.means_ * spread + centre, mixture.covariances_ * spread**2
    return Gmm(*(array.astype(np.float32) for array in arrays))
