"""Known sounds in one station's stream: their airings, and the chunks that they keep or drop."""

import logging
import math
from typing import TYPE_CHECKING

from airsift.archive.timeline import Airing
from airsift_dsp.signals import AUDIO_RATE_HZ, CHUNK_SAMPLES, Audio

if TYPE_CHECKING:  # a daemon without sounds does not load them
    from airsift.sounds.known import KnownSounds
    from airsift_dsp.sounds.matcher import Matcher
    from airsift_dsp.sounds.track import Match

log = logging.getLogger(__name__)

Span = tuple[int, int]
"""In samples of the stream."""

_SEAM_SAMPLES = AUDIO_RATE_HZ // 4  # no word fits into such a gap between two adverts
_UNDECIDED_SAMPLES = 4 * CHUNK_SAMPLES


class Spotting:
    """Takes a stream chunk by chunk. While matching fails, it has every chunk kept."""

    def __init__(self) -> None:
        self.problem: str | None = None
        self._known: KnownSounds | None = None
        self._matcher: Matcher | None = None
        self._matcher_began = self._heard = 0
        self._epoch = 0.0  # UTC at the stream's first sample, by the clock as it is now
        self._recording = (math.inf, -math.inf)  # in UTC, to outlast a gap in reception
        self._airings: list[Airing] = []
        self._ended: list[tuple[bool, Span]] = []  # whether to keep or to drop, and what
        self._under_way: list[tuple[bool, Span]] = []

    def hear(self, known: "KnownSounds | None", chunk: Audio, start: float) -> None:
        self._epoch = start - self._heard / AUDIO_RATE_HZ
        horizon = self._heard - _UNDECIDED_SAMPLES
        self._ended = [(keep, span) for keep, span in self._ended if span[1] > horizon]
        self._known, self._under_way = known, []
        if known:
            self._match(known, chunk)
        else:
            self._matcher = self.problem = None
        self._heard += len(chunk)

    def end(self) -> None:
        """The stream has ended, and so has any match in it."""
        if self._known and self._matcher:
            self._match(self._known, None)
        self._matcher = None

    def restart(self) -> None:
        """Another stream begins. A recording that a jingle started runs on into it."""
        for keep, span in self._ended:
            if keep and self._utc(span[1]) > self._recording[1]:
                self._recording = (self._utc(span[0]), self._utc(span[1]))
        self._matcher, self._heard, self._ended, self._under_way = None, 0, [], []

    def keep(self, chunk: Span, start: float) -> bool | None:
        """True if a sound has the chunk recorded, False if dropped, None if neither."""
        claims = sorted(self._ended + self._under_way, key=lambda claim: claim[1])
        if self._recording[0] <= start < self._recording[1] or any(
            keep and first < chunk[1] and stop > chunk[0] for keep, (first, stop) in claims
        ):
            return True
        covered, seam = chunk[0], 0
        for keep, (first, stop) in claims:
            if not keep and first <= covered + seam and stop > covered:
                covered, seam = stop, _SEAM_SAMPLES
        return False if covered >= chunk[1] else None

    def take_airings(self) -> tuple[Airing, ...]:
        """Those that have ended since the last call."""
        airings, self._airings = tuple(self._airings), []
        return airings

    def _match(self, known: "KnownSounds", chunk: Audio | None) -> None:
        try:
            if not self._matcher:
                self._matcher, self._matcher_began = known.matcher(), self._heard
            matcher = self._matcher
            matcher.catalogue, matcher.wanted = known.catalogue, known.sounds
            for match in matcher.flush() if chunk is None else matcher(chunk):
                self._ended += self._claims(known, match)
                self._airings.append(self._airing(known, match))
            self._under_way = [c for match in matcher.under_way for c in self._claims(known, match)]
            self.problem = None
        except Exception as error:
            if not self.problem:
                log.exception("Matching known sounds failed")
            self.problem = f"matching known sounds failed: {error}"
            self._matcher, self._under_way = None, []
            # Any jingle may have been missed.
            record_s = max(sound.record_s or 0 for sound in known.sounds.values())
            stop = self._heard + CHUNK_SAMPLES + round(record_s * AUDIO_RATE_HZ)
            self._ended.append((True, (self._heard - _UNDECIDED_SAMPLES, stop)))

    def _claims(self, known: "KnownSounds", match: "Match") -> list[tuple[bool, Span]]:
        sound, began = known.sounds[match.clip], self._matcher_began
        if sound.action == "record":
            start = began + match.start
            return [(True, (start, start + round((sound.record_s or 0) * AUDIO_RATE_HZ)))]
        if sound.action == "drop":
            return [(False, (began + first, began + stop)) for first, stop in match.clean]
        return []

    def _airing(self, known: "KnownSounds", match: "Match") -> Airing:
        sound = known.sounds[match.clip]
        start = round(self._utc(self._matcher_began + match.start), 3)
        duration_s = round((match.end - match.start) / AUDIO_RATE_HZ, 3)
        return Airing(start, duration_s, sound.name, sound.action)

    def _utc(self, sample: int) -> float:
        return self._epoch + sample / AUDIO_RATE_HZ
