"""Clips and programmes for known sounds, cut from the demo's audio."""

import dataclasses
import functools
from importlib.resources import files

import numpy as np
import soundfile
import soxr

from airsift_dsp.signals import AUDIO_RATE_HZ
from tests.support.radio import loudness_model


@functools.cache
def _demo(name):
    audio, rate_hz = soundfile.read(
        files("airsift.demo") / "audio" / f"{name}.ogg", dtype="float32"
    )
    audio = soxr.resample(audio, rate_hz, AUDIO_RATE_HZ)
    return audio * np.float32(0.1 / audio.std())


def part(audio, start_s, duration_s):
    cut = audio[round(start_s * AUDIO_RATE_HZ) :][: round(duration_s * AUDIO_RATE_HZ)]
    assert len(cut) == round(duration_s * AUDIO_RATE_HZ)
    return cut


def talk(voice, start_s, duration_s):
    """One of three voices, each with 45 s of words."""
    return part(_demo(f"talk-{voice}"), start_s, duration_s)


def music(piece, start_s, duration_s):
    return part(_demo(f"music-{piece}"), start_s, duration_s)


def jingle():
    return music(2, 10, 3)


def bed():
    return music(3, 2, 20) * np.float32(0.4)


def advert():
    """20 s. It uses up the first 20 s of voice 1."""
    return talk(1, 0, 20) + bed()


def hiss(duration_s, seed=0, level=0.01):
    samples = round(duration_s * AUDIO_RATE_HZ)
    return np.random.default_rng(seed).normal(0, level, samples).astype(np.float32)


def speech_model(threshold=0.1):
    """Takes `talk` and `music` for speech, and `hiss` for garbage."""
    model = loudness_model()
    return dataclasses.replace(model, fusion=model.fusion.with_threshold(threshold))


def join(*pieces):
    return np.concatenate(pieces)
