"""All the audio that was kept of some time: recordings, and those that are still being made."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np

from airsift.archive import index, layout
from airsift.archive.codecs import Pcm, read_audio
from airsift.archive.index import Recording, Selection
from airsift.archive.spool import read_spool, unpublished
from airsift.archive.timeline import SEAM_S
from airsift_dsp.signals import AUDIO_RATE_HZ


@dataclass(frozen=True, slots=True)
class Unfinished:
    """As much of a spool as there was when it was found."""

    station: str
    name: str
    start: float
    duration_s: float

    @property
    def end(self) -> float:
        return self.start + self.duration_s

    def path(self, root: Path) -> Path:
        return layout.spool_folder(root) / self.name


Kept: TypeAlias = Recording | Unfinished


def find_kept(root: Path, selection: Selection) -> list[Kept]:
    """In order of time. Only a finished recording can pass a filter on its layers or its star."""
    filtered = selection.with_layers or selection.without_layers or selection.starred
    # Spools first: one that is published meanwhile is then found twice, and not never.
    spools = [] if filtered else list(_unfinished(root, selection))
    recordings = without_twins(index.find(root, selection))
    spools = [spool for spool in spools if not _published_as(spool, recordings)]
    return sorted([*recordings, *spools], key=lambda each: (each.start, each.station))


def without_twins(recordings: Iterable[Recording]) -> list[Recording]:
    """A capture that was run twice has left each of its recordings twice."""
    return list({(r.station, r.start, r.duration_s, r.size_bytes): r for r in recordings}.values())


def read_kept(root: Path, kept: Kept, start: float, end: float) -> Iterator[Pcm]:
    """What it holds between two times. Raises FileNotFoundError if it has gone."""
    start_s, end_s = max(0.0, start - kept.start), min(end - kept.start, kept.duration_s)
    if isinstance(kept, Unfinished):
        try:
            return _cut(kept.path(root), start_s, end_s)
        except FileNotFoundError:
            near = index.find(root, Selection([kept.station], kept.start, kept.end))
            if not (recording := _published_as(kept, near)):
                raise
            return read_audio(recording.path(root), start_s, end_s)
    return read_audio(kept.path(root), start_s, end_s if end < kept.end else None)


def _unfinished(root: Path, wanted: Selection) -> Iterator[Unfinished]:
    for path, first, chunks in unpublished(root):
        start = first.chunk.start
        if first.station in (wanted.stations or [first.station]) and start < wanted.end:
            duration_s = sum(len(decided.pcm) for decided in chunks) / 2 / AUDIO_RATE_HZ
            if start + duration_s > wanted.start:
                yield Unfinished(first.station, path.name, start, duration_s)


def _published_as(spool: Unfinished, recordings: Iterable[Recording]) -> Recording | None:
    ours = (r for r in recordings if r.station == spool.station)
    return next((r for r in ours if abs(r.start - spool.start) < SEAM_S), None)


def _cut(spool: Path, start_s: float, end_s: float) -> Iterator[Pcm]:
    """Opens the spool at once, so that it can be read to its end whatever becomes of it."""
    opened = list(itertools.islice(chunks := read_spool(spool), 1))

    def blocks() -> Iterator[Pcm]:
        first, stop = round(start_s * AUDIO_RATE_HZ), round(end_s * AUDIO_RATE_HZ)
        for decided in itertools.chain(opened, chunks):
            block = np.frombuffer(decided.pcm, "<i2")
            if len(part := block[max(0, first) : max(0, stop)]):
                yield part
            first, stop = first - len(block), stop - len(block)

    return blocks()
