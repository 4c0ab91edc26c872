"""Layers from the frame outputs of the detector's network."""

from collections.abc import Iterable

import numpy as np

from airsift_dsp.layers.decoder import Decoder, Penalties, to_layers
from airsift_dsp.layers.levels import favour_silence, frame_levels_dbfs
from airsift_dsp.layers.stretches import Layers
from airsift_dsp.layers.viterbi import Scores
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio
from airsift_dsp.speech.detector import Detector
from airsift_dsp.speech.frames import FrameClass
from airsift_dsp.speech.model import Model
from airsift_dsp.stages import through

PENALTIES = Penalties(switch=10, background=20)
CLEAN_LEAD = 0.3
"""Added to the score of clean speech: training held more beds and callers than radio does."""

_ONLY = np.eye(len(FrameClass), dtype=np.float32)
_UNJUDGED = 1000 * _ONLY[FrameClass.SILENCE]


def segment_by_network(blocks: Iterable[Audio], model: Model) -> Layers:
    """`blocks` may be of any size. `model` must have a network."""
    return layers_from_frames((s.audio, s.frames) for s in through(Detector(model), blocks))


def layers_from_frames(
    chunks: Iterable[tuple[Audio, Scores | None]],
    *,
    penalties: Penalties = PENALTIES,
    clean_lead: float = CLEAN_LEAD,
) -> Layers:
    """Each chunk's audio with its `Scored.frames`. A chunk that has none is in no layer."""
    decoder, samples = Decoder(penalties), 0
    for audio, frames in chunks:
        levels_dbfs = frame_levels_dbfs(audio)
        scores = np.tile(_UNJUDGED, (len(levels_dbfs), 1)) if frames is None else frames
        decoder(favour_silence(scores + clean_lead * _ONLY[FrameClass.CLEAN_SPEECH], levels_dbfs))
        samples += len(audio)
    return to_layers(decoder.flush(), samples / AUDIO_RATE_HZ)
