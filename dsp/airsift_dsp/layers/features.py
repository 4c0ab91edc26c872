"""What the mixtures hear: 12 MFCC with first and second derivatives, from a stream of audio.

The columns run c0, c0', c0'', c1, c1', ... so that the first 18 are the first pass's 6 MFCC.
c0 counts from its lowest value in the seconds around. So gain does not matter, and every hop
tells how far the pauses fall, which is what gives a background away.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import scipy.ndimage

from airsift_dsp.layers.mfcc import COEFFICIENTS, Features, derivative, mfcc
from airsift_dsp.mel import WINDOW_SAMPLES
from airsift_dsp.signals import CHUNK_SAMPLES, Audio
from airsift_dsp.speech.frames import HOP_SAMPLES, HOPS_PER_FRAME, SAMPLES_PER_FRAME

FIRST_PASS_COLUMNS = 3 * 6
SECOND_PASS_COLUMNS = 3 * COEFFICIENTS

_SLOPE_HOPS = 3  # onsets
_CURVE_HOPS = 15  # syllables
_FLOOR_REACH_HOPS = 133  # two seconds, either way
_MARGIN_SAMPLES = (WINDOW_SAMPLES - HOP_SAMPLES) // 2  # centres each window on its hop


def features_by_chunk(blocks: Iterable[Audio]) -> Iterator[tuple[Audio, Features]]:
    """Each chunk of the stream, with a row for each hop of the whole frames that cover it."""
    cepstra = _cepstra_by_chunk(blocks)
    before = none = np.empty((0, COEFFICIENTS), np.float32)
    current = next(cepstra, None)
    while current:
        (chunk, own), current = current, next(cepstra, None)
        around = np.concatenate([before, own, current[1][:_FLOOR_REACH_HOPS] if current else none])
        yield chunk, _describe(around)[len(before) :][: len(own)]
        before = own[-_FLOOR_REACH_HOPS:]


def _describe(cepstra: Features) -> Features:
    slopes = derivative(cepstra, order=1, hops=_SLOPE_HOPS)
    curves = derivative(cepstra, order=2, hops=_CURVE_HOPS)
    features = np.stack([cepstra, slopes, curves], axis=2).reshape(len(cepstra), -1)
    features[:, 0] -= scipy.ndimage.minimum_filter1d(cepstra[:, 0], 2 * _FLOOR_REACH_HOPS + 1)
    return features


def _cepstra_by_chunk(blocks: Iterable[Audio]) -> Iterator[tuple[Audio, Features]]:
    held = np.zeros(_MARGIN_SAMPLES, np.float32)
    for block in blocks:
        held = np.concatenate([held, block], dtype=np.float32)
        while len(held) >= (span := CHUNK_SAMPLES + 2 * _MARGIN_SAMPLES):
            yield held[_MARGIN_SAMPLES:][:CHUNK_SAMPLES], mfcc(held[:span])
            held = held[CHUNK_SAMPLES:]
    while len(chunk := held[_MARGIN_SAMPLES:][:CHUNK_SAMPLES]):
        hops = -(-len(chunk) // SAMPLES_PER_FRAME) * HOPS_PER_FRAME
        # Zeros would pass for a pause, and lower the floor.
        padded = np.pad(held, (0, SAMPLES_PER_FRAME + _MARGIN_SAMPLES), "reflect")
        yield chunk, mfcc(padded)[:hops]
        held = held[CHUNK_SAMPLES:]
