"""How loud each frame is. Both scorers are blind to gain, so neither can tell quiet from noise."""

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.layers.viterbi import Scores
from airsift_dsp.signals import Audio
from airsift_dsp.speech.frames import SAMPLES_PER_FRAME, FrameClass

_INAUDIBLE_DBFS = -70.0
_SILENCE_LEAD = 0.5  # enough for dead air to pay its penalties, but not for a pause between words


def frame_levels_dbfs(audio: Audio) -> NDArray[np.float32]:
    """Without any DC offset. The last frame may be partial."""
    padded = np.pad(audio, (0, -len(audio) % SAMPLES_PER_FRAME), "edge")
    return np.asarray(10 * np.log10(padded.reshape(-1, SAMPLES_PER_FRAME).var(axis=1) + 1e-20))


def favour_silence(scores: Scores, levels_dbfs: NDArray[np.float32]) -> Scores:
    """Makes silence the best class of each frame that nobody could hear."""
    scores, inaudible = scores.astype(np.float32), levels_dbfs < _INAUDIBLE_DBFS
    scores[inaudible, FrameClass.SILENCE] = scores[inaudible].max(axis=1) + _SILENCE_LEAD
    return scores
