"""Fits the fusion and its threshold on recordings that the network never heard."""

import numpy as np
from rich.progress import track

from airsift.training.recipe import treatments
from airsift.training.recipe.corpus import Library, seeded
from airsift.training.recipe.marks import TALK
from airsift.training.recipe.programme import Item, make_item
from airsift_dsp.signals import CHUNK_SAMPLES
from airsift_dsp.speech import fusion, rates
from airsift_dsp.speech.adaptation import MISS_COST
from airsift_dsp.speech.detector import Detector
from airsift_dsp.speech.fusion import LEVEL_EXPERTS, Fusion, Values
from airsift_dsp.speech.model import Model

_ITEMS = (
    *(
        Item.TALK,
        Item.TALK,
        Item.CALLER,
        Item.TALK_OVER_BED,
        Item.TALK_OVER_BED,
        Item.TALK_IN_NOISE,
    ),
    *(Item.MUSIC, Item.MUSIC, Item.MUSIC, Item.MUSIC, Item.A_CAPPELLA, Item.NOISE),
)
_CLIP_CHUNKS = 3


def held_out_experts(
    network: bytes, library: Library, *, clips: int, seed: int
) -> tuple[Values, Values]:
    """Expert values for chunks of speech and of garbage, as varied stations send them."""
    unfitted = fusion.from_moments(np.zeros(9), np.zeros(9), np.eye(9))
    detector = Detector(Model("unfitted", unfitted, network))
    speech, garbage = [], []
    for number in track(range(clips), "Calibrating"):
        rng, item = seeded("calibration", seed, number), _ITEMS[number % len(_ITEMS)]
        clip = make_item(
            library, rng, item, _CLIP_CHUNKS * CHUNK_SAMPLES, varied=rng.random() < 0.3
        )
        audio = treatments.station(clip.audio, rng, share=0.8, worst_cnr_db=4)
        talk_shares = (clip.marks & TALK > 0).reshape(_CLIP_CHUNKS, -1).mean(axis=1)
        for scored, share in zip(detector(audio) + detector.flush(), talk_shares, strict=True):
            if share > 0.5:
                speech.append(scored.experts)
            elif not talk_shares.any():
                garbage.append(scored.experts)
    return np.array(speech), np.array(garbage)


def fit_default(speech: Values, garbage: Values) -> Fusion:
    """Blind to the recording level, and leaning toward keeping speech."""
    fitted = fusion.fit(speech, garbage, ignore=LEVEL_EXPERTS)
    thresholds, acceptance, rejection = rates.curve(fitted.score(speech), fitted.score(garbage))
    cost = acceptance + MISS_COST * rejection
    # The cost has a flat, ragged bottom, whose middle is steadier than its lowest point.
    bottom = thresholds[cost <= 1.1 * cost.min()]
    return fitted.with_threshold((bottom[0] + bottom[-1]) / 2)
