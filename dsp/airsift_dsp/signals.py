"""The signals that stages pass to each other."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Iq: TypeAlias = NDArray[np.complex64]
"""Complex baseband; full scale is 1."""

Audio: TypeAlias = NDArray[np.float32]
"""Mono at `AUDIO_RATE_HZ`; full scale is 1, and 75 kHz of deviation is 0.5."""

# Pigeon and Verlinde, sections 2 and 3.1.
AUDIO_RATE_HZ = 22_050
CHUNK_SAMPLES = 110_220
CHUNK_S = CHUNK_SAMPLES / AUDIO_RATE_HZ
