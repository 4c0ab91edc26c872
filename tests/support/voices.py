"""Talk and music for the detector's tests: the demo's audio, which no model is trained on."""

from functools import cache
from importlib.resources import files

import numpy as np
import soundfile
import soxr

from airsift_dsp.signals import AUDIO_RATE_HZ


@cache
def demo_audio(name):
    """`talk-1` to `talk-3`, or `music-1` to `music-3`: 45 s or more, read-only."""
    audio, rate_hz = soundfile.read(files("airsift") / f"demo/audio/{name}.ogg", dtype="float32")
    audio = soxr.resample(audio, rate_hz, AUDIO_RATE_HZ)
    audio.flags.writeable = False
    return audio


def tone(frequency_hz, seconds=2.0, harmonics=1):
    phase = 2 * np.pi * frequency_hz * np.arange(int(seconds * AUDIO_RATE_HZ)) / AUDIO_RATE_HZ
    return sum(0.2 * np.sin(n * phase) / n for n in range(1, harmonics + 1)).astype(np.float32)
