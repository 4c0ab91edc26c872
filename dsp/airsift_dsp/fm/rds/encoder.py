"""The RDS signal of a simulated station, before it goes on its subcarrier."""

import itertools
from collections.abc import Iterable, Iterator
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.fm.rds import blocks, charset, group, symbols
from airsift_dsp.fm.rds.group import Words
from airsift_dsp.fm.rds.station import StationInfo
from airsift_dsp.fm.resampler import Resampler

_NO_OTHER_FREQUENCIES = 0xE0CD
_PEAK = 1.5  # of shaped pulses of height 1


def groups(info: StationInfo) -> Iterator[Words]:
    """Name and radiotext in turn, for ever."""
    name = charset.encode(info.name or "").ljust(group.NAME_LENGTH)
    text = charset.encode(info.radiotext or "")
    if len(name) > group.NAME_LENGTH or len(text) > group.RADIOTEXT_LENGTH:
        raise ValueError("RDS holds a name of 8 characters and a radiotext of 64")
    if not (0 <= info.pi <= 0xFFFF and 0 <= (info.programme_type or 0) < 32):
        raise ValueError("RDS holds a PI of 16 bits and a programme type of 5")
    header = (info.programme_type or 0) << group.PROGRAMME_TYPE_SHIFT
    names = [
        (info.pi, group.NAME << group.TYPE_SHIFT | header | n, _NO_OTHER_FREQUENCIES, pair)
        for n, pair in enumerate(np.frombuffer(name, ">u2").tolist())
    ]
    ended = (text + bytes([charset.END_OF_TEXT]) + b"   ")[: group.RADIOTEXT_LENGTH]
    texts = [
        (info.pi, group.RADIOTEXT << group.TYPE_SHIFT | header | n, third, fourth)
        for n, (third, fourth) in enumerate(
            np.frombuffer(ended, "(2,)>u2", len(ended) // 4).tolist()
        )
    ]
    kinds: list[list[Words]] = [names, texts] if text else [names]
    return itertools.chain.from_iterable(zip(*map(itertools.cycle, kinds), strict=False))


class Encoder:
    """Gives as many samples as are asked for, with peaks of about 1. `words` must not run out."""

    def __init__(self, sample_rate_hz: Fraction, words: Iterable[Words]) -> None:
        self._words = iter(words)
        self._shape = Resampler(2 * symbols.BIT_RATE_HZ, sample_rate_hz, [symbols.PULSE])
        self._ready = np.empty(0, np.float32)
        self._polarity = 1

    def __call__(self, samples: int) -> NDArray[np.float32]:
        parts, count = [self._ready], len(self._ready)
        while count < samples:
            signs = self._polarity * np.cumprod(1 - 2 * np.array(blocks.encode(next(self._words))))
            self._polarity = signs[-1]
            pulses = np.outer(signs, (1 / _PEAK, -1 / _PEAK)).reshape(1, -1)
            parts.append(self._shape(pulses.astype(np.float32))[0])
            count += len(parts[-1])
        signal = np.concatenate(parts)
        self._ready = signal[samples:].copy()
        return signal[:samples]
