"""The online matcher: audio in, airings of known clips out.

    audio -> spectrogram -> landmarks -> votes -> comparison -> `Match`

matcher = Matcher(Catalogue([fingerprint(clip) for clip in clips]))
matches = matcher(audio) + matcher.flush()
"""

from collections import Counter
from collections.abc import Container

import numpy as np

from airsift_dsp.signals import CHUNK_SAMPLES, Audio
from airsift_dsp.sounds.catalogue import Catalogue
from airsift_dsp.sounds.fingerprint import Fingerprint
from airsift_dsp.sounds.spectrogram import BINS, HOP_SAMPLES, Frames, Spectrogram
from airsift_dsp.sounds.track import Match, Track, eclipses

_MEMORY_FRAMES = 4 * CHUNK_SAMPLES // HOP_SAMPLES + 8  # all that the gate has yet to decide
# These bound the cost of a chunk, whatever is on the air.
_MOST_TRIALS = 24
_MOST_TRIALS_A_CLIP = 12
_SAME_PLACE_FRAMES = 2


class Matcher:
    """Works a chunk at a time. A match is returned once, when its clip would have ended."""

    def __init__(self, catalogue: Catalogue, wanted: Container[Fingerprint] | None = None) -> None:
        self.catalogue = catalogue
        self.wanted = wanted
        """The clips to listen for; None for all. Both may be changed between calls."""
        self.under_way: list[Match] = []
        """Matches that are certain, and have yet to end."""
        self._restart()

    def _restart(self) -> None:
        self._spectrogram = Spectrogram()
        self._rest: Audio = np.zeros(0, np.float32)
        self._frames: Frames = np.zeros((0, BINS), np.float32)
        self._forgotten = self._heard = 0
        self._tracks: list[Track] = []
        self._ended: list[Track] = []
        self._returned: list[Match] = []

    def __call__(self, audio: Audio) -> list[Match]:
        audio = np.concatenate([self._rest, audio]) if len(self._rest) else audio
        *chunks, self._rest = np.split(audio, range(CHUNK_SAMPLES, len(audio) + 1, CHUNK_SAMPLES))
        self._rest = self._rest.copy()
        return [match for chunk in chunks for match in self._step(chunk, is_last=False)]

    def flush(self) -> list[Match]:
        """Ends the matches that are under way, and starts afresh."""
        matches = self._step(self._rest, is_last=True)
        self._restart()
        return matches

    def _step(self, chunk: Audio, *, is_last: bool) -> list[Match]:
        self._remember(chunk)
        self._tracks = [track for track in self._tracks if self._wants(track.clip)]
        for track in self._tracks:
            track.follow(self._frames, self._forgotten)
        self._try_candidates()
        standing = self._standing()
        ended = [match for track, match in standing if track.has_ended or is_last]
        self.under_way = [match for track, match in standing if not (track.has_ended or is_last)]
        self._returned += ended
        self._ended += [track for track in self._tracks if track.has_ended]
        self._tracks = [track for track in self._tracks if not track.has_ended]
        self._forget()
        return sorted(ended, key=lambda match: match.start)

    def _remember(self, chunk: Audio) -> None:
        new = self._spectrogram(chunk)
        surplus = max(0, len(self._frames) + len(new) - _MEMORY_FRAMES)
        self._frames = np.concatenate([self._frames[surplus:], new])
        self._forgotten += surplus
        self._heard += len(chunk)

    def _wants(self, clip: Fingerprint) -> bool:
        return clip in (self.catalogue.clips if self.wanted is None else self.wanted)

    def _try_candidates(self) -> None:
        trials = Counter[Fingerprint]()
        for clip, start in self.catalogue.search(self._frames):
            at = start + self._forgotten
            if trials[clip] < _MOST_TRIALS_A_CLIP and self._wants(clip) and self._is_new(clip, at):
                trials[clip] += 1
                if (track := Track(clip, at, self._frames, self._forgotten)).is_proven:
                    self._tracks.append(track)
                if trials.total() == _MOST_TRIALS:
                    return

    def _is_new(self, clip: Fingerprint, at: int) -> bool:
        return not any(
            track.clip is clip and abs(track.at - at) <= _SAME_PLACE_FRAMES
            for track in self._tracks + self._ended
        )

    def _standing(self) -> list[tuple[Track, Match]]:
        """Each track's match, less those that a better one explains."""
        matches = [(track, track.match(self._heard)) for track in self._tracks]
        matches.sort(key=lambda each: (each[1].whole, each[1].strength), reverse=True)
        standing: list[tuple[Track, Match]] = []
        for track, match in matches:
            better = self._returned + [other for _, other in standing]
            if not any(eclipses(other, match) for other in better):
                standing.append((track, match))
        return standing

    def _forget(self) -> None:
        horizon = min([self._forgotten, *(track.at for track in self._tracks)]) * HOP_SAMPLES
        self._returned = [match for match in self._returned if match.end > horizon]
        self._ended = [t for t in self._ended if t.at * HOP_SAMPLES + t.clip.samples > horizon]
