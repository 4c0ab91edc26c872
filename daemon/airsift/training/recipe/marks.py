"""What is true of each hop of training audio, as bits. The marks of a mixture are their union."""

from typing import TypeAlias

import numpy as np
import scipy.ndimage
from numpy.typing import NDArray

from airsift_dsp.speech.frames import HOP_RATE_HZ, FrameClass
from airsift_dsp.speech.spectrogram import CENTRES_HZ, Mel

Marks: TypeAlias = NDArray[np.uint8]

TALK = 1
"""Worth keeping: speech, with its pauses of up to `_TALK_PAUSE_S`."""
SPEECH = 2
"""The speech layer: with its pauses of up to `_SPEECH_PAUSE_S`."""
NARROW = 4
MUSIC = 8
NOISE = 16
UNCLEAR = 32
"""The background is unknown or masked, so the frame has no class."""

_TALK_PAUSE_S = 3.0
_SPEECH_PAUSE_S = 1.2
_VOICE_BANDS = (CENTRES_HZ > 150) & (CENTRES_HZ < 4000)


def mark_speech(mel: Mel) -> Marks:
    """For a recording of talk alone: corpora label whole files, pauses and all."""
    heard = _heard(mel[:, _VOICE_BANDS], range_db=24)
    return (TALK * _close(heard, _TALK_PAUSE_S) | SPEECH * _close(heard, _SPEECH_PAUSE_S)).astype(
        np.uint8
    )


def mark_sound(mel: Mel, mark: int) -> Marks:
    """For a recording of music or noise alone."""
    return (mark * _close(_heard(mel, range_db=35), _SPEECH_PAUSE_S)).astype(np.uint8)


def frame_classes(marks: Marks) -> NDArray[np.int64]:
    """A `FrameClass` for each mark, or -1 where it is unclear. Music outranks noise."""
    speech, talk, music, noise = ((marks & bit) > 0 for bit in (SPEECH, TALK, MUSIC, NOISE))
    rules = [
        (marks & UNCLEAR > 0, -1),
        (speech & music, FrameClass.SPEECH_MUSIC),
        (speech & noise, FrameClass.SPEECH_NOISE),
        (speech & (marks & NARROW > 0), FrameClass.NARROW_BAND_SPEECH),
        (speech, FrameClass.CLEAN_SPEECH),
        (talk & music, FrameClass.SILENCE_MUSIC),
        (music, FrameClass.MUSIC),
        (noise, FrameClass.NOISE),
    ]
    return np.select([rule for rule, _ in rules], [int(c) for _, c in rules], FrameClass.SILENCE)


def _heard(mel: Mel, range_db: float) -> NDArray[np.bool_]:
    """Within `range_db` of the loudest moment of the ten seconds around."""
    level = scipy.ndimage.uniform_filter1d(mel.sum(axis=1, dtype=np.float64), 9)
    loudest = scipy.ndimage.maximum_filter1d(level, int(10 * HOP_RATE_HZ))
    floor = max(1e-9, 1e-3 * level.mean())
    return np.asarray(level > np.maximum(loudest * 10 ** (-range_db / 10), floor))


def _close(heard: NDArray[np.bool_], pause_s: float) -> NDArray[np.bool_]:
    width = int(pause_s * HOP_RATE_HZ) | 1
    return np.asarray(scipy.ndimage.grey_closing(heard, width))
