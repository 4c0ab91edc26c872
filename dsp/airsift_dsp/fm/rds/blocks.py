"""The RDS block code: from soft symbols to groups of four 16-bit words.

A block is a word and ten check bits, to which one of five offsets is added to mark its place in
the group. A bit is the change from one symbol to the next, so a block rests on 27 symbols.

Errors are corrected by Chase's method, which tries every way of flipping the least certain symbols.
A word is accepted only if it is far likelier than all other explanations together: a fixed rule
such as "correct any burst of five" turns a third of pure noise into words.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.fm.rds.group import VERSION_B, Words
from airsift_dsp.kernels.jit import kernel

BLOCK_BITS = 26
GROUP_BITS = 4 * BLOCK_BITS

_GENERATOR = 0b101_1011_1001
_A, _B, _C, _C_OF_VERSION_B, _D = 0x0FC, 0x198, 0x168, 0x350, 0x1B4
_OFFSETS = np.array([[_A, _B, _C, _D], [_A, _B, _C_OF_VERSION_B, _D]])

_MIN_CLEAN_BLOCKS = 2
_DOUBTFUL_SYMBOLS = 6
_MIN_CONFIDENCE = 0.97
_MAX_LLR = 10.0  # FM clicks are not Gaussian, so no symbol is surer than this


class Group(NamedTuple):
    start: int
    """The symbol at which it begins."""
    words: tuple[int | None, ...]
    """None where a block could not be read."""


def _remainder(block: int) -> int:
    for bit in reversed(range(10, BLOCK_BITS)):
        if block >> bit & 1:
            block ^= _GENERATOR << (bit - 10)
    return block


# What each bit, and so each symbol, adds to a block: the block itself, then its remainder.
_BIT_EFFECTS = np.array([1 << n + 10 | _remainder(1 << n) for n in reversed(range(BLOCK_BITS))])
_SYMBOL_EFFECTS = np.append(_BIT_EFFECTS, 0) ^ np.append(0, _BIT_EFFECTS)


def encode(words: Words) -> list[int]:
    """The bits of one group."""
    offsets = _OFFSETS[int(bool(words[1] & VERSION_B))].tolist()
    blocks = [w << 10 | _remainder(w << 10) ^ o for w, o in zip(words, offsets, strict=True)]
    return [block >> bit & 1 for block in blocks for bit in reversed(range(BLOCK_BITS))]


def decode(llr: NDArray[np.float32]) -> list[Group]:
    """The whole groups among symbols, given as log-likelihood ratios of either polarity."""
    received = np.empty(max(0, len(llr) - BLOCK_BITS), np.int64)
    votes = np.zeros(GROUP_BITS, np.int64)
    _slide(llr, received, votes)
    if votes.max() < _MIN_CLEAN_BLOCKS:
        return []
    starts = np.arange(votes.argmax(), len(received) - 3 * BLOCK_BITS, GROUP_BITS)
    places = (starts[:, None] + BLOCK_BITS * np.arange(4)).ravel()
    certainty = np.minimum(np.abs(llr[places[:, None] + np.arange(BLOCK_BITS + 1)]), _MAX_LLR)
    words = received[places]
    _correct(words, np.exp(-certainty.astype(float)), np.argsort(certainty))
    return [
        Group(start, tuple(None if word < 0 else word for word in group))
        for start, group in zip(starts.tolist(), words.reshape(-1, 4).tolist(), strict=True)
    ]


@kernel
def _slide(llr: NDArray[np.float32], received: NDArray[np.int64], votes: NDArray[np.int64]) -> None:
    """The block at every place, and for each start of a group, how many blocks come out clean."""
    for at in range(len(received)):
        block = 0
        for n in range(BLOCK_BITS + 1):
            block ^= _SYMBOL_EFFECTS[n] * (llr[at + n] < 0)
        received[at] = block
        for place in range(4):
            if block & 0x3FF == _OFFSETS[0, place]:
                votes[(at - place * BLOCK_BITS) % GROUP_BITS] += 1


@kernel
def _correct(
    received: NDArray[np.int64], odds: NDArray[np.float64], by_doubt: NDArray[np.int64]
) -> None:
    """Turns blocks into words, or -1, given the odds that each of their symbols is wrong."""
    for n in range(len(received)):
        word, best, valid, tried, everything = -1, 0.0, 0.0, 0.0, 1.0
        for symbol in range(BLOCK_BITS + 1):
            everything *= 1 + odds[n, symbol]
        for pattern in range(1 << _DOUBTFUL_SYMBOLS):
            block, likelihood = received[n], 1.0
            for rank in range(_DOUBTFUL_SYMBOLS):
                if pattern >> rank & 1:
                    block ^= _SYMBOL_EFFECTS[by_doubt[n, rank]]
                    likelihood *= odds[n, by_doubt[n, rank]]
            tried += likelihood
            if block & 0x3FF in (_OFFSETS[0, n % 4], _OFFSETS[1, n % 4]):
                valid += likelihood
                if likelihood > best:
                    word, best = block >> 20, likelihood
        # Of the error patterns not tried, one in 1,024 also makes a valid block.
        received[n] = word if best > _MIN_CONFIDENCE * (valid + (everything - tried) / 1024) else -1
