"""The Aholab segmenter (Tavarez et al., section 2): seven mixtures, then two more for low music.

The paper has no class for noise alone. Here the silence model learns all that is neither speech
nor music, and what it finds counts as noise if it is loud.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.layers.decoder import Decoder, Penalties, to_layers
from airsift_dsp.layers.features import FIRST_PASS_COLUMNS, SECOND_PASS_COLUMNS, features_by_chunk
from airsift_dsp.layers.gmm import Gmm
from airsift_dsp.layers.levels import favour_silence, frame_levels_dbfs
from airsift_dsp.layers.mfcc import Features
from airsift_dsp.layers.stretches import Layers
from airsift_dsp.layers.viterbi import Scores
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio
from airsift_dsp.speech.frames import HOPS_PER_FRAME, FrameClass

PENALTIES = Penalties(switch=15, background=15)

_NOISE_ABOVE_DBFS = -50.0
_RULED_OUT = 20.0  # how far a class lies below the frame's worst


@dataclass(frozen=True, eq=False)
class Gmms:
    classes: dict[FrameClass, Gmm]
    """The first pass. A class that has no mixture is never found."""
    second_pass: tuple[Gmm, Gmm] | None
    """Clean speech, and speech over low music: the paper's G_voice and G_music."""

    def __post_init__(self) -> None:
        if {gmm.means.shape[1] for gmm in self.classes.values()} != {FIRST_PASS_COLUMNS} or any(
            gmm.means.shape[1] != SECOND_PASS_COLUMNS for gmm in self.second_pass or ()
        ):
            raise ValueError("the mixtures are not of 6 and 12 MFCC with derivatives")


def segment_by_gmms(
    blocks: Iterable[Audio], gmms: Gmms, *, penalties: Penalties = PENALTIES
) -> Layers:
    """`blocks` may be of any size."""
    decoder, samples = Decoder(penalties), 0
    for audio, features in features_by_chunk(blocks):
        scores = _first_pass(gmms, features[:, :FIRST_PASS_COLUMNS], frame_levels_dbfs(audio))
        if gmms.second_pass:
            voice, music = (_frame_scores(gmm, features) for gmm in gmms.second_pass)
            decoder(scores, music - voice)
        else:
            decoder(scores)
        samples += len(audio)
    runs = (
        replace(run, label=FrameClass.SPEECH_MUSIC)
        if run.label == FrameClass.CLEAN_SPEECH and run.low_music > 0
        else run
        for run in decoder.flush()
    )
    return to_layers(runs, samples / AUDIO_RATE_HZ)


def _first_pass(gmms: Gmms, features: Features, levels_dbfs: NDArray[np.float32]) -> Scores:
    known = np.column_stack([_frame_scores(gmm, features) for gmm in gmms.classes.values()])
    scores = np.repeat(known.min(axis=1, keepdims=True) - _RULED_OUT, len(FrameClass), axis=1)
    scores[:, list(gmms.classes)] = known
    loud, silence, noise = levels_dbfs > _NOISE_ABOVE_DBFS, FrameClass.SILENCE, FrameClass.NOISE
    scores[loud, silence], scores[loud, noise] = scores[loud, noise], scores[loud, silence]
    return favour_silence(scores, levels_dbfs)


def _frame_scores(gmm: Gmm, features: Features) -> Scores:
    """The mean over each frame's hops, so that both methods decode at the same rate."""
    return np.asarray(gmm.log_likelihood(features).reshape(-1, HOPS_PER_FRAME).mean(axis=1))
