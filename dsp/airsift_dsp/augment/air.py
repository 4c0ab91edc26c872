"""Audio through the real FM transmitter, a noisy channel and the real receiver."""

import numpy as np

from airsift_dsp.augment.levels import amplitude
from airsift_dsp.fm.channel import Channel
from airsift_dsp.fm.receiver import Receiver
from airsift_dsp.fm.transmitter import CU8_FULL_SCALE_LSB, Transmitter, to_cu8
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio

_SAMPLE_RATE_HZ = 240_000
_CARRIER = np.float32(0.2)
_PEAK = 0.35  # leaves room for pre-emphasis


def over_the_air(audio: Audio, rng: np.random.Generator, *, cnr_db: float) -> Audio:
    """`cnr_db` is carrier to noise in 240 kHz. Clicks set in under 10 dB; 2 dB is barely usable."""
    audio = audio * np.float32(_PEAK / (np.abs(audio).max() or 1))
    noise_lsb = float(_CARRIER) * CU8_FULL_SCALE_LSB * amplitude(-cnr_db) / np.sqrt(2)
    transmitter, receiver = Transmitter(_SAMPLE_RATE_HZ), Receiver(_SAMPLE_RATE_HZ, [Channel(0.0)])
    seconds = np.split(audio, range(AUDIO_RATE_HZ, len(audio), AUDIO_RATE_HZ))
    heard = []
    for second in (*seconds, None):
        iq = transmitter.flush() if second is None else transmitter(second)
        heard += receiver(to_cu8(iq * _CARRIER, noise_lsb=noise_lsb, rng=rng))
    return np.concatenate([piece.audio for piece in heard + receiver.flush()])[: len(audio)]
