"""How much of a stream's beginning repeats the end of what was heard before.

For every length n, the last n samples heard are held against the first n that are new:

    likeness[n] = <heard[-n:], new[:n]> / (|heard[-n:]| |new[:n]|)

All that is called a repeat has thus been compared, so nothing new can be taken for one.
"""

import numpy as np

from airsift_dsp.signals import AUDIO_RATE_HZ, Audio

_MIN_SAMPLES = AUDIO_RATE_HZ // 4  # a shorter stretch of music can match by chance
_MIN_LIKENESS = 0.9  # a decoder needs a frame or two to start, and resampling shifts the samples
_SILENCE = 1e-3  # of energy, so that silence is like nothing


def repeated_samples(heard: Audio, new: Audio) -> int:
    length = min(len(heard), len(new))
    if length < _MIN_SAMPLES:
        return 0
    backwards, new = heard[: -length - 1 : -1], new[:length]
    size = 2 << (length - 1).bit_length()
    products = np.fft.irfft(np.fft.rfft(backwards, size) * np.fft.rfft(new, size))[:length]
    energies = np.cumsum(backwards**2, dtype=float) * np.cumsum(new**2, dtype=float)
    likeness = (products / (np.sqrt(energies) + _SILENCE))[_MIN_SAMPLES - 1 :]
    best = int(likeness.argmax())
    return best + _MIN_SAMPLES if likeness[best] >= _MIN_LIKENESS else 0
