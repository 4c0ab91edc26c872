"""Scored chunks with the truth about them, from recordings or from a station's timeline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from airsift.archive.layout import iso_time
from airsift.archive.timeline import Label
from airsift.errors import InputError
from airsift.offline.batch import Batch
from airsift.offline.scoring import Chunk, job_model, score_job
from airsift.training.examples import Example, Examples
from airsift.training.labels import covering, resolve_labels
from airsift.training.teaching import timeline_examples
from airsift_dsp.signals import CHUNK_S
from airsift_dsp.speech.model import Model

_SILENT_POWER = 2.0**-30  # one step of 16 bits; the first expert is the mean power


@dataclass(frozen=True)
class Labelled:
    """One recording, or one labelled stretch of a timeline."""

    name: str
    chunks: list[Chunk]
    speech: list[bool | None]
    """For each chunk. None is unlabelled, on a boundary, or a remnant."""


def from_recordings(
    batch: Batch, truth: dict[str, list[Label]], model: Path | None
) -> Iterator[Labelled]:
    job_model(model)
    for path, chunks in batch.run(partial(score_job, model)):
        yield Labelled(path, chunks, [_is_speech(chunk, truth[path]) for chunk in chunks])


def _is_speech(chunk: Chunk, labels: Sequence[Label]) -> bool | None:
    index = covering(labels, chunk.start_s, chunk.duration_s)
    return None if index is None or chunk.is_remnant else labels[index].label == "speech"


def from_timeline(
    root: Path, station: str, model: Model, start: float, end: float
) -> Iterator[Labelled]:
    if not (labels := resolve_labels(root, station, start, end)):
        raise InputError(f"'{station}' has no labels in that time. Add some on the Teach page")
    examples = timeline_examples(root, station, model, labels)
    if not len(examples.speech):
        raise InputError(
            f"no labelled chunk of '{station}' was scored with the network of {model.id}."
            " Name the station's model with --model, or label newer audio"
        )
    for index in np.unique(examples.stretch).tolist():
        experts = examples.experts[examples.stretch == index]
        rows = zip(model.fusion.score(experts).tolist(), map(tuple, experts.tolist()), strict=True)
        chunks = [Chunk(k * CHUNK_S, CHUNK_S, *row) for k, row in enumerate(rows)]
        label = labels[index]
        name = f"{station} at {iso_time(label.start)}"
        yield Labelled(name, chunks, [label.label == "speech"] * len(chunks))


def examples_of(labelled: Sequence[Labelled]) -> Examples:
    """Without silence, which the detector drops whatever a model has learnt."""
    return Examples.of(
        Example(chunk.experts, speech, number)
        for number, each in enumerate(labelled)
        for chunk, speech in zip(each.chunks, each.speech, strict=True)
        if speech is not None and chunk.experts[0] > _SILENT_POWER
    )
