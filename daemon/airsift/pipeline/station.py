"""One station: audio in, decided chunks out, three chunks late.

audio -> chunks -> scoring -> votes -> gate -> `Decided`
                -> spotting ----------^
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from airsift.archive import timeline
from airsift.archive.codecs import to_pcm
from airsift.archive.sidecar import Rds
from airsift.archive.spool import Decided
from airsift.archive.timeline import Scorer, Signal, State
from airsift.errors import InputError
from airsift.pipeline.clock import StreamClock
from airsift.pipeline.scoring import Result, Scoring
from airsift.pipeline.spotting import Spotting
from airsift_dsp.fm.reception import Reception
from airsift_dsp.signals import AUDIO_RATE_HZ, CHUNK_SAMPLES, Audio
from airsift_dsp.speech.detector import Scored
from airsift_dsp.speech.gate import Gate, Verdict, Vote
from airsift_dsp.speech.model import Model

if TYPE_CHECKING:
    from airsift.sounds.known import KnownSounds

_DEAD_AIR_POWER = 1e-5  # -50 dBFS: 44 dB below full deviation, and above a fair signal's hiss
_CLOCK_STEP_S = 0.5  # less than this is absorbed; more ends the recording


@dataclass(frozen=True)
class Settings:
    model: Model | InputError
    """An error in its place keeps all audio, and is reported."""
    frequency_hz: int | None = None
    source: str | None = None
    keep_all_until: float = 0.0
    filter_isolated: bool = True
    padding: bool = True
    sounds: "KnownSounds | None" = None


@dataclass(slots=True)
class _Pending:
    audio: Audio
    reception: Reception | None
    position: int
    offset_s: float
    start: float
    end: float
    clock_synchronised: bool | None
    scorer: Scorer = Scorer(None, None)  # noqa: RUF009 (frozen)
    scored: Scored | None = None

    @property
    def no_signal(self) -> bool:
        return self.reception is not None and not self.reception.carrier


class Station:
    """Outlives its streams: `begin` one, feed it, and `flush` it at its end or at a gap."""

    def __init__(self, name: str, settings: Settings, clock: StreamClock) -> None:
        self.name = name
        self.settings = settings
        """May be set at any time, from any thread."""
        self.rds: Rds | None = None
        self._scoring = Scoring(settings.model)
        self._spotting = Spotting()
        self._gate = Gate()
        self._pieces: list[Audio] = []
        self._receptions: deque[Reception] = deque()
        self._unscored: deque[_Pending] = deque()
        self._undecided: deque[_Pending] = deque()
        self.begin(clock, 0.0)

    @property
    def problem(self) -> str | None:
        """Why the detector, or the matching of known sounds, is not working."""
        return self._scoring.problem or self._spotting.problem

    def warm_up(self) -> None:
        """Has the detector compiled and loaded, by scoring a moment of silence on the side."""
        scoring = Scoring(self.settings.model)
        scoring(np.zeros(CHUNK_SAMPLES // 10, np.float32))
        scoring.flush()

    def begin(self, clock: StreamClock, offset_s: float) -> None:
        self._clock, self._offset_s = clock, offset_s
        self._position = self._buffered = self._votes = 0
        self._end = round(clock.utc(offset_s), 3)
        self._spotting.restart()

    def __call__(self, audio: Audio, receptions: Iterable[Reception] = ()) -> list[Decided]:
        self._receptions += receptions
        self._pieces.append(audio)
        self._buffered += len(audio)
        if self._buffered < CHUNK_SAMPLES:
            return []
        joined = np.concatenate(self._pieces)
        *chunks, rest = np.split(joined, range(CHUNK_SAMPLES, len(joined) + 1, CHUNK_SAMPLES))
        self._pieces, self._buffered = [rest], len(rest)
        return [decided for chunk in chunks for decided in self._hear(chunk)]

    def flush(self) -> list[Decided]:
        """Decides all that is pending with what is known."""
        decided = self._hear(np.concatenate(self._pieces)) if self._buffered else []
        self._pieces, self._buffered = [], 0
        self._receptions.clear()
        self._spotting.end()
        return decided + self._vote(self._scoring.flush()) + self._decide(self._gate.flush())

    def _hear(self, audio: Audio) -> list[Decided]:
        position, self._position = self._position, self._position + len(audio)
        offset_s = self._offset_s + position / AUDIO_RATE_HZ
        duration_s = len(audio) / AUDIO_RATE_HZ
        start, self._end = self._end, round(self._clock.utc(offset_s + duration_s), 3)
        if abs(self._end - duration_s - start) > _CLOCK_STEP_S:
            start = round(self._end - duration_s, 3)
        self._end = max(start, self._end)
        reception = self._receptions.popleft() if self._receptions else None
        synchronised = self._clock.is_synchronised()
        self._unscored.append(
            _Pending(audio, reception, position, offset_s, start, self._end, synchronised)
        )
        self._spotting.hear(self.settings.sounds, audio, start)
        self._scoring.model = self.settings.model
        return self._vote(self._scoring(audio))

    def _vote(self, results: list[Result]) -> list[Decided]:
        self._gate.revise(map(self._keep, self._undecided))
        votes = []
        for result in results:
            chunk = self._unscored.popleft()
            chunk.scorer, chunk.scored = result
            votes.append(self._vote_on(chunk))
            self._undecided.append(chunk)
            self._votes += 1
        self._gate.filter_isolated = self.settings.filter_isolated
        self._gate.pad = self.settings.padding
        self._gate.patient = self.settings.sounds is not None
        return self._decide(self._gate(votes))

    def _vote_on(self, chunk: _Pending) -> Vote:
        keep = self._keep(chunk)
        if chunk.no_signal:
            return Vote(speech=False, firm=True, keep=keep)
        if chunk.scored is None:  # what could not be judged may hold words
            return Vote(speech=True, firm=True, keep=keep)
        follows = len(chunk.audio) < CHUNK_SAMPLES and self._votes > 0
        return Vote(speech=None if follows else chunk.scored.score > 0, keep=keep)

    def _keep(self, chunk: _Pending) -> bool | None:
        if chunk.start < self.settings.keep_all_until:
            return True
        return self._spotting.keep((chunk.position, chunk.position + len(chunk.audio)), chunk.start)

    def _decide(self, verdicts: list[Verdict]) -> list[Decided]:
        return [self._decided(self._undecided.popleft(), verdict) for verdict in verdicts]

    def _decided(self, chunk: _Pending, verdict: Verdict) -> Decided:
        frames = chunk.scored.frames if chunk.scored and verdict.kept else None
        return Decided(
            station=self.name,
            frequency_hz=self.settings.frequency_hz,
            source=self.settings.source,
            chunk=_timeline_entry(chunk, verdict),
            scorer=chunk.scorer,
            offset_s=chunk.offset_s,
            clock_synchronised=chunk.clock_synchronised,
            rds=self.rds,
            airings=self._spotting.take_airings(),
            pcm=to_pcm(chunk.audio).tobytes() if verdict.kept else b"",
            frames=b"" if frames is None else frames.astype("<f2").tobytes(),
        )


def signal_of(reception: Reception) -> Signal:
    return Signal(
        round(reception.level_dbfs, 1),
        round(reception.snr_db, 1),
        round(reception.offset_hz),
        reception.pilot,
    )


def _timeline_entry(chunk: _Pending, verdict: Verdict) -> timeline.Chunk:
    if chunk.no_signal:
        state = State.NO_SIGNAL
    elif verdict.speech:
        state = State.SPEECH
    elif chunk.audio @ chunk.audio < _DEAD_AIR_POWER * len(chunk.audio):
        state = State.DEAD_AIR
    else:
        state = State.GARBAGE
    scored = chunk.scored
    # Three digits keep a station's year under 1 GB, and are far finer than LDA can tell.
    return timeline.Chunk(
        chunk.start,
        round(chunk.end - chunk.start, 3),
        state,
        verdict.kept,
        verdict.overruled,
        round(scored.score, 2) if scored else None,
        tuple(float(f"{value:.3g}") for value in scored.experts.tolist()) if scored else (),
        signal_of(chunk.reception) if chunk.reception else None,
    )
