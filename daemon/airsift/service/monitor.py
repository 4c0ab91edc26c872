"""A station as the daemon runs it: the pipeline, and what others may want to see or hear of it."""

from collections.abc import Callable, Iterable

from airsift.archive.sidecar import Rds
from airsift.archive.spool import Decided
from airsift.archive.timeline import Chunk, State
from airsift.health.status import StationStatus
from airsift.pipeline.clock import RecordedClock, StreamClock
from airsift.pipeline.station import Settings, Station, signal_of
from airsift.service.backlog import Item, Unheard
from airsift_dsp.fm.rds.station import StationInfo
from airsift_dsp.fm.receiver import Heard
from airsift_dsp.fm.reception import Reception
from airsift_dsp.signals import Audio
from airsift_dsp.speech.model import Model


class Monitor:
    def __init__(
        self, name: str, settings: Settings, deliver: Callable[[Iterable[Item]], None]
    ) -> None:
        self.name = name
        self.station = Station(name, settings, RecordedClock(0))
        self.taps: tuple[Callable[[Audio], None], ...] = ()
        """Each gets the audio as it arrives, on the receiver's thread, and must return at once."""
        self.had_carrier = False
        self._deliver = deliver
        self._listening = False
        self._reception: Reception | None = None
        self._latest: Chunk | None = None
        self._speech_s = self._kept_s = 0.0

    def begin(self, clock: StreamClock, offset_s: float) -> None:
        self.station.rds = None
        self.station.begin(clock, offset_s)
        self._listening = True

    def hear(self, heard: Heard) -> None:
        for tap in self.taps:
            tap(heard.audio)
        if heard.receptions:
            self._reception = heard.receptions[-1]
            self.had_carrier |= any(each.carrier for each in heard.receptions)
        self.station.rds = _rds_of(heard.station_info) if heard.station_info else None
        self._pass_on(self.station(heard.audio, heard.receptions))

    def end(self) -> None:
        self._listening = False
        self._pass_on(self.station.flush())
        self._deliver([Unheard(self.name)])
        self._reception = self._latest = self.station.rds = None

    def unheard(self, end: float, reason: str) -> None:
        self._deliver([Unheard(self.name, end, reason)])

    def status(self, receiver: str) -> StationStatus:
        settings, reception, latest = self.station.settings, self._reception, self._latest
        if not self._listening:
            state: State | None = State.NOT_LISTENING
        elif reception and not reception.carrier:  # known three chunks before it is decided
            state = State.NO_SIGNAL
        else:
            state = latest.state if latest else None
        return StationStatus(
            name=self.name,
            frequency_hz=settings.frequency_hz,
            receiver=receiver,
            state=state,
            signal=signal_of(reception) if reception else None,
            rds=self.station.rds,
            model=settings.model.id if isinstance(settings.model, Model) else None,
            problem=self.station.problem,
            speech_s=round(self._speech_s, 3),
            kept_s=round(self._kept_s, 3),
        )

    def _pass_on(self, decided: list[Decided]) -> None:
        for each in decided:
            self._latest = chunk = each.chunk
            self._speech_s += chunk.duration_s * (chunk.state is State.SPEECH)
            self._kept_s += chunk.duration_s * chunk.kept
        if decided:
            self._deliver(decided)


def _rds_of(info: StationInfo) -> Rds:
    return Rds(f"{info.pi:04X}", info.name, info.programme_type, info.radiotext)
