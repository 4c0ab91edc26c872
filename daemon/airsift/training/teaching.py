"""Training from the labels in a station's timeline. It needs no audio: the experts are stored."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from airsift.archive import layout, timeline
from airsift.archive.timeline import Chunk, Label, Scorer, State
from airsift.training.examples import Example, Examples
from airsift.training.fitting import Training, train
from airsift.training.labels import covering, resolve_labels
from airsift_dsp.signals import CHUNK_S
from airsift_dsp.speech.model import Model


def teach(root: Path, station: str, current: Model) -> Training:
    """Stores nothing. Raises InputError while either class has too few labels."""
    examples = timeline_examples(root, station, current, resolve_labels(root, station))
    return train(examples, current, "taught")


def timeline_examples(root: Path, station: str, model: Model, labels: Sequence[Label]) -> Examples:
    """The chunks under resolved labels whose expert values mean something to `model`.

    A chunk's stretch is the index of its label.
    """
    stored, days = layout.days(root, station), set()
    for label in labels:
        first, last = layout.day_bounds(label.start - CHUNK_S, label.end)
        days |= {day for day in stored if first <= day <= last}
    return Examples.of(
        Example(chunk.experts[: len(model.fusion.weights)], labels[index].label == "speech", index)
        for day in sorted(days)
        for chunk in _usable_chunks(root, station, day, model)
        if (index := covering(labels, chunk.start, chunk.duration_s)) is not None
    )


def _usable_chunks(root: Path, station: str, day: str, model: Model) -> Iterator[Chunk]:
    network = None
    for entry in timeline.read_day(root, station, day):
        if isinstance(entry, Scorer):
            network = entry.network
        elif (
            isinstance(entry, Chunk)
            and model.network_id in (None, network)  # the paper's eight need no network
            and len(entry.experts) >= len(model.fusion.weights)
            and entry.state not in (State.NO_SIGNAL, State.DEAD_AIR)
            and entry.duration_s > CHUNK_S / 2
        ):
            yield entry
