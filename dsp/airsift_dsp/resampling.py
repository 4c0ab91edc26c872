"""A stream of audio blocks, from one rate to another."""

from collections.abc import Iterable, Iterator

import numpy as np
import soxr

from airsift_dsp.signals import AUDIO_RATE_HZ, Audio


def resample(
    blocks: Iterable[Audio], from_hz: float, to_hz: float = AUDIO_RATE_HZ
) -> Iterator[Audio]:
    if from_hz == to_hz:
        yield from blocks
    else:
        stream = soxr.ResampleStream(from_hz, to_hz, 1)
        yield from map(stream.resample_chunk, blocks)
        yield stream.resample_chunk(np.zeros(0, np.float32), last=True)
