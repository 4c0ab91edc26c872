"""Frame outputs, runs and recordings whose layers are known."""

from functools import cache
from importlib.resources import files

import numpy as np

from airsift.audio_files import read_audio_file
from airsift_dsp.layers.cleanup import Run
from airsift_dsp.signals import AUDIO_RATE_HZ
from airsift_dsp.speech.frames import FRAME_RATE_HZ, FrameClass


def runs_of(*parts):
    """Each part is a class and its seconds."""
    return [Run(label, round(seconds * FRAME_RATE_HZ)) for label, seconds in parts]


def frames_of(*parts, margin=5):
    """Scores in which each part's class leads the others by `margin`."""
    labels = np.concatenate([np.full(run.frames, run.label) for run in runs_of(*parts)])
    return (np.eye(len(FrameClass), dtype=np.float32)[labels] - 1) * margin


@cache
def demo_audio(name, seconds):
    path = files("airsift.demo") / "audio" / f"{name}.ogg"
    return np.concatenate(list(read_audio_file(path)))[: seconds * AUDIO_RATE_HZ]


def programme():
    """A minute, and its layers: talk, then music, then talk over music 10 dB down."""
    talk, music = demo_audio("talk-1", 40), demo_audio("music-1", 40)
    music = music * (talk.std() / music.std())
    (first, second), (song, bed) = np.split(talk, 2), np.split(music, 2)
    layers = {"speech": [(0, 20), (40, 60)], "music": [(20, 60)], "noise": [], "telephone": []}
    return np.concatenate([first, song, second + 0.3 * bed]) / 2, layers
