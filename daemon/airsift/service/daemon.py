"""The daemon: its parts, started, reconfigured and stopped in the right order."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Protocol, Self

import msgspec

from airsift.archive.coverage import NOT_RUNNING
from airsift.archive.layout import iso_time
from airsift.archive.sidecar import Sidecar
from airsift.archive.spool import Decided
from airsift.config.plan import Plan
from airsift.config.schema import Config
from airsift.errors import InputError
from airsift.health.alarms import Alarms, Faults, faults_of
from airsift.health.hooks import Hook
from airsift.health.status import Status, answering
from airsift.pipeline.clock import clock_is_synchronised
from airsift.service.archivist import Archivist
from airsift.service.backlog import Item
from airsift.service.housekeeper import Housekeeper
from airsift.service.listener import Listener
from airsift.service.monitor import Monitor
from airsift.service.settings import SettingsReader
from airsift.service.worker import Worker
from airsift_dsp.signals import Audio

log = logging.getLogger(__name__)

_STUCK_S = 60.0  # twice the longest that a healthy thread waits for anything
_OVERRIDES_INTERVAL_S = 2.0


class Companion(Protocol):
    """Runs beside the recording, and must never stop it: the console, or the uploader."""

    def configure(self, config: Config) -> None:
        """Called at the start and at each reload."""

    def faults(self) -> Faults: ...

    def close(self) -> None: ...


class Daemon:
    """Runs while it is entered. One thread calls `tick` and `reload`; any may call the rest."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.companions: list[Companion] = []
        self.on_decided: list[Callable[[Decided], None]] = [self._announce_airings]
        self.on_published: list[Callable[[Path, Sidecar], None]] = [self._announce]
        self.refusal: str | None = None
        """Why the config on the disk is not the one in use. The next start would fail on it."""
        self._all_written = True
        config = plan.config
        unattended = any(receiver.source.start is None for receiver in plan.receivers.values())
        self._archivist = Archivist(
            config.storage, unattended=unattended, published=self._published
        )
        self.housekeeper = Housekeeper(config, self._archivist)
        self._alarms = Alarms(config.alarms)
        self._hook = Hook(config.hook)
        self._read_settings = SettingsReader(config)
        self._follower = Worker("settings reader", self._follow_settings, _OVERRIDES_INTERVAL_S)
        self._monitors: dict[str, Monitor] = {}
        self._listeners: dict[str, Listener] = {}
        self._started = time.time()
        self._running = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.callback(self._hook.close)
            self._archivist.start()
            stack.callback(self.housekeeper.close)
            for companion in self.companions:
                stack.callback(companion.close)
            stack.enter_context(answering(self.plan.config.storage.path, self.status))
            stack.callback(self._write_out)
            self._apply(self.plan, NOT_RUNNING)
            self.housekeeper.worker.start()
            self._follower.start()
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    @property
    def finished(self) -> bool:
        """Every source was a file, and has ended."""
        return all(listener.ended for listener in self._listeners.values())

    @property
    def succeeded(self) -> bool:
        """After it has stopped: its files could be read, and all that it kept is on the disk."""
        receivers = self.status().receivers
        return self._all_written and not any(r.state == "ended" and r.problem for r in receivers)

    @property
    def is_turning(self) -> bool:
        """Every thread on the way to the disk is working, or is rightly waiting."""
        busy = [listener for listener in self._listeners.values() if not listener.ended]
        turns = [self._archivist.writer.turned_at, *(listener.turned_at for listener in busy)]
        return time.monotonic() - min(turns) < _STUCK_S

    def reload(self, plan: Plan) -> None:
        """Receivers whose plan is unchanged carry on without a gap."""
        if plan.config.storage.path != self.plan.config.storage.path:
            raise InputError("storage.path cannot change while airsift runs. Restart it")
        self._read_settings = SettingsReader(plan.config)
        self._apply(plan, "the config was reloaded")

    def tick(self) -> Status:
        """Raises and clears alarms."""
        faults = dict(faults_of(status := self.status(), self.plan.config.stations))
        if self.refusal:
            faults["config", "reload"] = f"the old config stays in use: {self.refusal}"
        for companion in self.companions:
            faults |= companion.faults()
        for alarm, raised in self._alarms.observe(faults, time.monotonic()):
            state = "raised" if raised else "cleared"
            log.log(
                logging.WARNING if raised else logging.INFO,
                "Alarm %s for %s: %s",
                *(state, alarm.subject, alarm.message),
                extra={"ALARM": alarm.kind, "ALARM_STATE": state, "SUBJECT": alarm.subject},
            )
            details = msgspec.structs.asdict(alarm) | {"since": iso_time(alarm.since)}
            self._hook.send({"event": "alarm", "state": state, **details})
        return msgspec.structs.replace(status, alarms=self._alarms.raised)

    def status(self) -> Status:
        listeners = list(self._listeners.values())
        return Status(
            started=self._started,
            clock_synchronised=clock_is_synchronised(),
            receivers=[listener.status() for listener in listeners],
            stations=[m.status(listener.name) for listener in listeners for m in listener.monitors],
            disk=self.housekeeper.status(),
            alarms=self._alarms.raised,
        )

    @contextmanager
    def listening_to(self, station: str, tap: Callable[[Audio], None]) -> Iterator[None]:
        """Gives `tap` the station's live audio. Raises KeyError if there is no such station."""
        monitor = self._monitors[station]
        monitor.taps += (tap,)
        try:
            yield
        finally:
            monitor.taps = tuple(other for other in monitor.taps if other is not tap)

    def _apply(self, plan: Plan, unheard_because: str) -> None:
        self.plan, config = plan, plan.config
        self._archivist.config, self._alarms.config = config.storage, config.alarms
        self._hook.config = config.hook
        kept = {n: old for n, old in self._listeners.items() if old.plan == plan.receivers.get(n)}
        _stop([listener for name, listener in self._listeners.items() if name not in kept])
        self._monitors = {
            name: self._monitors.get(name) or Monitor(name, settings, self._deliver)
            for name, settings in self._read_settings().items()
        }
        self._follow_settings()
        listeners = {}
        for name, receiver in plan.receivers.items():
            listener = listeners[name] = kept.get(name) or Listener(
                name,
                receiver,
                [self._monitors[station] for station in receiver.channels],
                self._archivist.backlog.wait_for_room,
                unheard_because=unheard_because,
            )
            listener.recovery_command = plan.recovery_command(name)
            if name not in kept:
                listener.start()
        self._listeners = listeners
        for warning in plan.warnings():
            log.warning("%s", warning)
        for companion in self.companions:
            companion.configure(config)
        self.housekeeper.configure(config)

    def _follow_settings(self) -> None:
        for name, settings in self._read_settings().items():
            if monitor := self._monitors.get(name):
                monitor.station.settings = settings

    def _write_out(self) -> None:
        self._follower.stop(patience_s=1)
        _stop(list(self._listeners.values()))
        self._all_written = self._archivist.close()

    def _deliver(self, items: Iterable[Item]) -> None:
        self._archivist.add(items := list(items))
        for decided in items:
            if isinstance(decided, Decided):
                for observer in self.on_decided:
                    observer(decided)

    def _published(self, audio: Path, sidecar: Sidecar) -> None:
        for observer in self.on_published:
            observer(audio, sidecar)

    def _announce(self, audio: Path, sidecar: Sidecar) -> None:
        fields = {"STATION": sidecar.station, "RECORDING": str(audio)}
        log.info("Recorded %s (%.0f s)", audio.name, sidecar.duration_s, extra=fields)
        self._hook.send({"event": "recording", "path": str(audio), **msgspec.to_builtins(sidecar)})

    def _announce_airings(self, decided: Decided) -> None:
        for airing in decided.airings:
            details = msgspec.structs.asdict(airing) | {"start": iso_time(airing.start)}
            self._hook.send({"event": "sound", "station": decided.station, **details})


def _stop(listeners: list[Listener]) -> None:
    for listener in listeners:
        listener.stop()
    for listener in listeners:
        listener.join()
