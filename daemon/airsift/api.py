"""airsift from Python: audio in, scores out.

from airsift.api import score_file

for chunk in score_file("news.mp3"):
    print(chunk.start_s, chunk.score, chunk.speech)
"""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from airsift.audio_files import FilePath, read_audio_file
from airsift.decoding import conform
from airsift.errors import InputError
from airsift.models.store import load_model
from airsift.offline.scoring import Chunk, job_model, join_stretches, score_blocks, verdicts
from airsift_dsp.speech.model import Model

__all__ = [
    "Chunk",
    "InputError",
    "Model",
    "load_model",
    "score_audio",
    "score_file",
    "speech_stretches",
]

_MAX_CHANNELS = 64


def score_file(path: FilePath, *, model: Model | None = None) -> Iterator[Chunk]:
    """Yields as it reads, in constant memory. Raises InputError for a broken file."""
    return score_blocks(read_audio_file(path), model or job_model(None))


def score_audio(samples: ArrayLike, rate_hz: float, *, model: Model | None = None) -> list[Chunk]:
    """`samples` is mono, or has a column a channel: floats with a full scale of 1, or PCM."""
    array = np.asarray(samples)
    if array.ndim == 1:
        array = array[:, np.newaxis]
    if array.ndim != 2 or not 0 < array.shape[1] <= _MAX_CHANNELS:
        raise ValueError(f"expected a row a sample and a column a channel, not {array.shape}")
    step = math.ceil(rate_hz)
    blocks = conform((array[at : at + step] for at in range(0, len(array), step or 1)), rate_hz)
    return list(score_blocks(blocks, model or job_model(None)))


def speech_stretches(chunks: Iterable[Chunk], *, padding: bool = True) -> list[tuple[float, float]]:
    """The start and end, in seconds, of each stretch that the gate keeps."""
    chunks = list(chunks)
    kept = (c for c, v in zip(chunks, verdicts(chunks, padding=padding), strict=True) if v.kept)
    return join_stretches((chunk.start_s, chunk.start_s + chunk.duration_s) for chunk in kept)
