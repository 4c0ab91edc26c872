"""A recording's chunks, each with its experts and its score."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from airsift.archive.timeline import SEAM_S
from airsift.audio_files import Progress, read_audio_file
from airsift.errors import InputError
from airsift.models.store import load_model
from airsift_dsp.signals import AUDIO_RATE_HZ, CHUNK_S, CHUNK_SAMPLES, Audio
from airsift_dsp.speech.detector import Detector
from airsift_dsp.speech.gate import Gate, Verdict, Vote
from airsift_dsp.speech.model import Model
from airsift_dsp.stages import through


@dataclass(frozen=True, slots=True)
class Chunk:
    """Five seconds of a recording. The last may be shorter."""

    start_s: float
    duration_s: float
    score: float
    """The LDA value less the threshold: above zero is speech."""
    experts: tuple[float, ...]
    """In the order of `airsift_dsp.speech.fusion.EXPERT_NAMES`."""

    @property
    def speech(self) -> bool:
        """Before the filter and the padding."""
        return self.score > 0

    @property
    def is_remnant(self) -> bool:
        """It is an end too short to judge, and has the score of the chunk before."""
        return self.start_s > 0 and self.duration_s < CHUNK_S / 2


def score_blocks(blocks: Iterable[Audio], model: Model) -> Iterator[Chunk]:
    before = None
    for number, scored in enumerate(through(Detector(model), blocks)):
        times = number * CHUNK_S, len(scored.audio) / AUDIO_RATE_HZ
        chunk = Chunk(*times, scored.score, tuple(scored.experts.tolist()))
        yield Chunk(*times, before.score, before.experts) if before and chunk.is_remnant else chunk
        before = chunk


def verdicts(chunks: Iterable[Chunk], *, padding: bool, threshold: float = 0.0) -> list[Verdict]:
    """What the daemon's gate makes of one recording."""
    gate = Gate(pad=padding)
    votes = (
        Vote(None if c.start_s and c.duration_s < CHUNK_S else c.score > threshold) for c in chunks
    )
    return gate(votes) + gate.flush()


def join_stretches(stretches: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """Each is a start and an end, in order. Those that touch become one."""
    joined: list[tuple[float, float]] = []
    for start_s, end_s in stretches:
        touches = joined and start_s - joined[-1][1] <= SEAM_S
        joined.append((joined.pop()[0] if touches else start_s, end_s))
    return joined


def score_job(model: Path | None, path: str, progress: Progress) -> list[Chunk]:
    return list(score_blocks(read_audio_file(path, progress), job_model(model)))


def job_model(path: Path | None) -> Model:
    """Read and tried once in a process. Call it before forking, and no worker has to."""
    return _tried_model(path, path.stat().st_mtime_ns if path and path.exists() else None)


@lru_cache(maxsize=4)
def _tried_model(path: Path | None, _modified_ns: int | None) -> Model:
    model = load_model(path)
    try:
        list(score_blocks([np.zeros(CHUNK_SAMPLES // 10, np.float32)], model))
    except Exception as error:  # onnxruntime's errors have no base of their own
        raise InputError(f"the model {model.id} does not run ({error}): train it again") from error
    return model
