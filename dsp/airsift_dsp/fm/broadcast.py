"""What transmitter and receiver agree on: the FM broadcast signal of ITU-R BS.450."""

import functools

import numpy as np

from airsift_dsp.fm.resampler import Lowpass

FULL_SCALE_HZ = 150e3
"""The deviation of an audio sample of 1, so that the legal 75 kHz is -6 dBFS."""

PILOT_HZ = 19e3

MIN_SAMPLE_RATE_HZ = 225_000


@functools.cache
def audio_filter(*, boost_s: float = 0.0, cut_s: float = 0.0, delay_s: float = 0.0) -> Lowpass:
    """Flat to 10 kHz, with the analogue pre-emphasis (boost) or de-emphasis (cut) built in."""
    return Lowpass(
        cutoff_hz=10_700,
        transition_hz=2200,
        shape=lambda f: (
            (1 + 2j * np.pi * f * boost_s)
            / (1 + 2j * np.pi * f * cut_s)
            * np.exp(-2j * np.pi * f * delay_s)
        ),
    )
