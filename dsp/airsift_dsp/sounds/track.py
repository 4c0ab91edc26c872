"""One clip at one place in a stream, followed to the clip's end."""

from dataclasses import dataclass

import numpy as np

from airsift_dsp.signals import AUDIO_RATE_HZ
from airsift_dsp.sounds.comparison import (
    Judgement,
    align,
    audible,
    compare,
    judge,
    overlap,
    steadiness,
)
from airsift_dsp.sounds.fingerprint import ROW_RATE_HZ, ROW_SAMPLES, Fingerprint
from airsift_dsp.sounds.spectrogram import HOP_SAMPLES, Frames

# A match takes most of a short clip, or more of a long one than two adverts are likely to share
# in a closing line or a few bars of music.
_NEEDED_SHARE = 0.6
_NEEDED_S = 7.0
_DISTINCTIVE_S = 1.3  # unrelated singers reach 1.1 s
# A fade or a presenter's last word often covers a clip's ends.
_LOOSE_HEAD_ROWS = round(1.0 * ROW_RATE_HZ)
_LOOSE_TAIL_ROWS = round(0.5 * ROW_RATE_HZ)


@dataclass(frozen=True, slots=True)
class Match:
    """In samples from the start of the stream."""

    clip: Fingerprint
    start: int
    end: int
    clean: tuple[tuple[int, int], ...]
    """The stretches in which nothing but the clip is heard."""
    whole: bool
    """It is neither joined late nor, so far, cut short."""
    strength: float
    """Seconds of agreement, times their similarity."""


class Track:
    """`frames` are always the stream's latest, and `forgotten` is how many came before them."""

    def __init__(self, clip: Fingerprint, at: int, frames: Frames, forgotten: int) -> None:
        """`at` is about the frame of the stream at which the clip starts."""
        self.clip = clip
        self._rows = overlap(clip, frames, at - forgotten)
        start = align(clip, self._rows, frames, at - forgotten, reach=1)
        self._sums = compare(clip, self._rows, frames, start)
        self.at = start + forgotten
        self._origin = round(self.at * HOP_SAMPLES)
        self._judgement = self._judge()

    @property
    def is_proven(self) -> bool:
        judgement, rows = self._judgement, slice(self._rows.start, self._rows.stop)
        if judgement.evidence_s < _DISTINCTIVE_S:
            return False
        audible_s = np.count_nonzero(audible(self.clip)) / ROW_RATE_HZ
        if judgement.evidence_s < min(_NEEDED_S, _NEEDED_SHARE * audible_s):
            return False
        return judgement.distinctive_s(steadiness(self.clip)[rows]) >= _DISTINCTIVE_S

    @property
    def has_ended(self) -> bool:
        return self._rows.stop == len(self.clip.shapes)

    def follow(self, frames: Frames, forgotten: int) -> None:
        rows = range(self._rows.stop, overlap(self.clip, frames, self.at - forgotten).stop)
        if rows:
            # The station's clock and the dongle's may differ by 100 ppm: a frame in two minutes.
            start = align(self.clip, rows, frames, self.at - forgotten, reach=0.5)
            sums = compare(self.clip, rows, frames, start)
            self._sums = np.concatenate([self._sums, sums], axis=1)
            self._rows = range(self._rows.start, rows.stop)
            self._judgement = self._judge()
            if self._judgement.agrees[-len(rows) :].mean() > 0.5:
                self.at = start + forgotten

    def match(self, heard: int) -> Match:
        """As it stands when `heard` samples have been heard."""
        judgement, rows = self._judgement, self._rows

        def sample(row: int) -> int:
            if row == len(rows):  # what is left over is too short for a row
                return min(heard, self._origin + self.clip.samples)
            return max(0, self._origin + (rows.start + row) * ROW_SAMPLES)

        has_head = rows.start + judgement.first <= _LOOSE_HEAD_ROWS
        has_tail = len(rows) - judgement.stop <= _LOOSE_TAIL_ROWS
        return Match(
            self.clip,
            sample(-rows.start if has_head else judgement.first),
            sample(len(rows) if has_tail else judgement.stop),
            tuple((sample(first), sample(stop)) for first, stop in judgement.clean_runs()),
            has_head and has_tail,
            judgement.evidence_s * judgement.similarity,
        )

    def _judge(self) -> Judgement:
        return judge(self._sums, self.clip.loudness[self._rows.start : self._rows.stop])


def eclipses(one: Match, other: Match) -> bool:
    """`one` ranks higher. Is `other` only another reading of the same audio?"""
    shared, length = min(one.end, other.end) - max(one.start, other.start), other.end - other.start
    if one.clip is other.clip:  # music that loops fits at several places
        return shared > length / 4
    better = one.whole or one.end - one.start > length + AUDIO_RATE_HZ
    return better and not other.whole and shared > length - AUDIO_RATE_HZ
