"""Signals whose fate is known in advance, and the configs that receive them."""

import numpy as np
import yaml

from airsift.models.store import save_model
from airsift_dsp.fm.transmitter import Transmitter, to_cu8
from airsift_dsp.signals import AUDIO_RATE_HZ, CHUNK_SAMPLES
from airsift_dsp.speech.fusion import Fusion
from airsift_dsp.speech.model import Model

CENTER_HZ = 100_000_000
_LEVELS = {"S": 0.3, ".": 0.03, "_": 0.0}


def loudness_model():
    """Takes loud for speech, so that a test of the daemon does not depend on the detector."""
    weights, zeros = np.eye(8)[0] * 100, np.zeros(8)
    return Model("loudness", Fusion(weights, 1.0, zeros, zeros, np.eye(8)))


def pattern(chunks):
    """Audio for `loudness_model`: S is speech, a dot is garbage, and _ is dead air.

    It is a rising tone, so that no two stretches are alike.
    """
    t = np.arange(len(chunks) * CHUNK_SAMPLES) / AUDIO_RATE_HZ
    levels = np.repeat([_LEVELS[chunk] for chunk in chunks], CHUNK_SAMPLES)
    return (levels * np.sin(2 * np.pi * (300 * t + t**2))).astype(np.float32)


def write_capture(path, programmes, rate_hz=250_000, amplitude=0.1, noise_lsb=0.5):
    """A cu8 file, from audio of equal lengths by its offset in Hz."""
    transmitters = {offset: Transmitter(rate_hz, offset) for offset in programmes}
    rng, length = np.random.default_rng(0), len(next(iter(programmes.values())))
    with path.open("wb") as file:
        for start in [*range(0, length, AUDIO_RATE_HZ), None]:
            iq = sum(
                send.flush() if start is None else send(programmes[at][start:][:AUDIO_RATE_HZ])
                for at, send in transmitters.items()
            )
            file.write(to_cu8(iq * np.float32(amplitude), noise_lsb=noise_lsb, rng=rng))
    return path


def write_config(folder, receiver, station=(), *, storage=(), **sections):
    """One receiver at 250 kS/s, and one station, `news`, at its centre and on `loudness_model`."""
    save_model(loudness_model(), folder / "loudness.model")
    config = {
        "storage": {"path": "archive", **dict(storage)},
        "web": "off",
        "receivers": {"roof": {"center": CENTER_HZ, "sample_rate": 250_000, **receiver}},
        "stations": {"news": {"frequency": CENTER_HZ, "model": "loudness.model", **dict(station)}},
        **sections,
    }
    path = folder / "airsift.yaml"
    path.write_text(yaml.safe_dump(config, allow_unicode=True, sort_keys=False), encoding="utf-8")
    return path
