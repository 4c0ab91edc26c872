"""Many recordings as one long one."""

import bisect
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from airsift.archive.codecs import read_audio, to_audio
from airsift.archive.index import Recording, Selection
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio

log = logging.getLogger(__name__)

DRIFT_S = 0.5
"""Less than this between two recordings is the drift of a dongle's clock, and no hole."""
_GAP_SAMPLES = 20 * AUDIO_RATE_HZ


class Reel:
    """Station after station, with silence wherever one recording does not run on into the next."""

    def __init__(self, root: Path, recordings: Sequence[Recording], within: Selection) -> None:
        self._root = root
        self._recordings = sorted(recordings, key=lambda r: (r.station, r.start))
        self._times = [
            (max(r.start, within.start), min(r.end, within.end)) for r in self._recordings
        ]
        self._starts: list[int] = []
        self._ends: list[int] = []
        self._unreadable: set[int] = set()
        position, before = 0, None
        for recording, (start, end) in zip(self._recordings, self._times, strict=True):
            if not (before and _runs_on(before, recording)):
                position += _GAP_SAMPLES
            self._starts.append(position)
            position, before = position + round((end - start) * AUDIO_RATE_HZ), recording
            self._ends.append(position)

    def parts(self) -> list[tuple[int, int]]:
        """Where the recordings lie, in the order in which they aired."""
        order = sorted(range(len(self._times)), key=self._times.__getitem__)
        return [(self._starts[n], self._ends[n]) for n in order]

    def read(self, start: int, end: int) -> Audio:
        audio = np.zeros(end - start, np.float32)
        for n in self._touching(start, end):
            first, last = max(start, self._starts[n]), min(end, self._ends[n])
            part = self._read(n, first, last)[: last - first]
            audio[first - start :][: len(part)] = part
        return audio

    def place(self, start: int, end: int) -> tuple[str, float, float]:
        """The station, and the times of as much of the stretch as was recorded."""
        touching = self._touching(start, end)
        first, last = touching[0], touching[-1]
        return (
            self._recordings[first].station,
            self._utc(first, max(start, self._starts[first])),
            self._utc(last, min(end, self._ends[last])),
        )

    def _touching(self, start: int, end: int) -> range:
        return range(bisect.bisect_right(self._ends, start), bisect.bisect_left(self._starts, end))

    def _utc(self, n: int, position: int) -> float:
        return self._times[n][0] + (position - self._starts[n]) / AUDIO_RATE_HZ

    def _read(self, n: int, first: int, last: int) -> Audio:
        recording = self._recordings[n]
        part_s = [self._utc(n, position) - recording.start for position in (first, last)]
        try:
            return to_audio(read_audio(recording.path(self._root), *part_s))
        except OSError as error:
            if n not in self._unreadable:
                log.warning("%s is left out: %s", recording.path(self._root), error.strerror)
            self._unreadable.add(n)
            return to_audio([])


def _runs_on(before: Recording, after: Recording) -> bool:
    return before.station == after.station and abs(after.start - before.end) < DRIFT_S
