"""One receiver's thread: source to stations, and back to the source after any fault, for ever."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Literal

from airsift.archive.coverage import NOT_RUNNING
from airsift.config.plan import ReceiverPlan
from airsift.health.hooks import run_command
from airsift.health.status import ReceiverStatus
from airsift.pipeline.clock import LiveClock, RecordedClock, StreamClock
from airsift.service.inputs import Relay, input_of
from airsift.service.monitor import Monitor
from airsift.sources.pace import Loss
from airsift.sources.source import Samples, Source, SourceError
from airsift.sources.stream import Stream
from airsift_dsp.fm.receiver import Receiver

log = logging.getLogger(__name__)

_RETRY_S = (0.5, 30.0)
_MENDED_S = 10.0  # a stream that fails sooner belongs to the same outage
_FAILURES_BEFORE_RECOVERY = 5
_RECOVERY_INTERVAL_S = 300.0
_RECOVERY_TIMEOUT_S = 30.0
_GAP_ENTRY_S = (2.0, 60.0)  # how often an outage is written to the timeline: less, as it lasts


class Listener:
    def __init__(
        self,
        name: str,
        plan: ReceiverPlan,
        monitors: Sequence[Monitor],
        wait_for_disk: Callable[[float], bool],
        *,
        unheard_because: str = NOT_RUNNING,
    ) -> None:
        self.name, self.plan, self.monitors = name, plan, monitors
        self.recovery_command: Sequence[str] | None = None
        self.turned_at = time.monotonic()
        self._wait_for_disk = wait_for_disk
        self._state: Literal["starting", "listening", "down", "ended"] = "starting"
        self._problem: str | None = None
        self._unheard_because = unheard_because
        self._gap_written_at = self._recovered_at = -_RECOVERY_INTERVAL_S
        self._lag_s = self._dropped_s = self._offset_s = 0.0
        self._restarts = 0
        self._input = input_of(plan.source)
        self._receiver: Receiver | Relay | None = None
        self._log = logging.LoggerAdapter(log, {"RECEIVER": name})
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"receiver {name}", daemon=True)

    @property
    def ended(self) -> bool:
        return not self._thread.is_alive()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()

    def join(self) -> None:
        """Waits until all that was received has been decided and delivered."""
        while self._thread.is_alive():
            self._thread.join(0.2)
            if self._state != "listening" and time.monotonic() - self.turned_at > 5:
                return  # stuck in a name look-up or a command, with nothing pending

    def status(self) -> ReceiverStatus:
        source = self.plan.source
        return ReceiverStatus(
            name=self.name,
            source=str(source),
            center_hz=source.center_hz,
            sample_rate_hz=source.sample_rate_hz,
            state=self._state,
            problem=self._problem,
            gain_db=self._input.gain_db,
            lag_s=round(self._lag_s, 3),
            dropped_s=round(self._dropped_s, 3),
            restarts=self._restarts,
        )

    def _run(self) -> None:
        source = self.plan.source
        if not isinstance(source, Stream) and (start := source.start) is not None:
            if self._attempt(lambda: self._replay(source, start)) and not self._stop.is_set():
                self._report_silence()
            self._state = "ended"
            return
        self._write_gap(time.time())
        self._unheard_because = "the receiver was starting"
        self._attempt(self._warm_up)
        failures, outage_began = 0, time.monotonic()
        while not self._stop.is_set() and not self._attempt(self._listen):
            now = self.turned_at = time.monotonic()
            if self._offset_s > _MENDED_S:
                failures, outage_began = 0, now
            if (failures := failures + 1) >= _FAILURES_BEFORE_RECOVERY:
                self._recover(now)
            if now - self._gap_written_at > _as_it_lasts(now - outage_began, *_GAP_ENTRY_S):
                self._write_gap(time.time())
            self._stop.wait(_as_it_lasts(now - outage_began, *_RETRY_S))
            self._restarts += 1
        if self._state == "down":
            self._write_gap(time.time())

    def _attempt(self, stream: Callable[[], None]) -> bool:
        """Returns whether the stream ended as it should."""
        self._offset_s, self.turned_at = 0.0, time.monotonic()
        try:
            try:
                stream()
            finally:
                self._end_stream()
        except Exception as error:
            problem = str(error) or type(error).__name__
            if problem != self._problem:
                unexpected = not isinstance(error, SourceError | OSError)
                self._log.error("Receiver %s: %s", self.name, problem, exc_info=unexpected)
                if self._state == "down":
                    self._write_gap(time.time())
            self._state, self._problem, self._unheard_because = "down", problem, problem
            return False
        return True

    def _warm_up(self) -> None:
        """A first run compiles for seconds, during which a live source would overflow."""
        self._input.warm_up(list(self.plan.channels.values()))
        for monitor in self.monitors:
            monitor.station.warm_up()

    def _replay(self, source: Source, start: float) -> None:
        with closing(source.open()) as feed:
            self._begin_stream(RecordedClock(start))
            while not self._stop.is_set():
                self.turned_at = time.monotonic()
                if self._wait_for_disk(0.2):
                    if (samples := feed.read()) is None:
                        return
                    self._receive(samples)

    def _report_silence(self) -> None:
        if not self._offset_s:
            self._log.warning("%s holds no samples", self.plan.source)
        elif silent := [monitor.name for monitor in self.monitors if not monitor.had_carrier]:
            self._log.warning(
                "%s holds no signal for %s: check its `center`, `sample_rate` and `format`",
                *(self.plan.source, ", ".join(silent)),
            )

    def _listen(self) -> None:
        clock = LiveClock(0)
        for event in self._input.events(self._stop):
            self.turned_at = time.monotonic()
            if isinstance(event, Loss):
                self._lose(event)
                continue
            clock.origin, self._lag_s = event.origin, self.turned_at - event.arrived
            if not self._receiver:
                self._write_gap(clock.utc(self._offset_s))
                self._begin_stream(clock)
            self._receive(event.samples)

    def _lose(self, loss: Loss) -> None:
        self._log.warning("Receiver %s lost %.1f s: %s", self.name, loss.duration_s, loss.reason)
        self._end_stream()
        self._offset_s += loss.duration_s
        self._dropped_s += loss.duration_s
        self._unheard_because = loss.reason

    def _begin_stream(self, clock: StreamClock) -> None:
        self._receiver = self._input.receiver(list(self.plan.channels.values()))
        for monitor in self.monitors:
            monitor.begin(clock, self._offset_s)
        if self._state != "listening":
            self._log.info("Receiver %s is listening: %s", self.name, self.plan.source)
        self._state, self._problem = "listening", None

    def _receive(self, samples: Samples) -> None:
        assert self._receiver
        self._offset_s += len(samples) / self.plan.source.sample_rate_hz
        for monitor, heard in zip(self.monitors, self._receiver(samples), strict=True):
            monitor.hear(heard)

    def _end_stream(self) -> None:
        receiver, self._receiver = self._receiver, None
        if receiver:
            try:
                for monitor, heard in zip(self.monitors, receiver.flush(), strict=True):
                    monitor.hear(heard)
            finally:
                for monitor in self.monitors:
                    monitor.end()

    def _write_gap(self, end: float) -> None:
        self._gap_written_at = time.monotonic()
        for monitor in self.monitors:
            monitor.unheard(end, self._unheard_because)

    def _recover(self, now: float) -> None:
        if self.recovery_command and now - self._recovered_at >= _RECOVERY_INTERVAL_S:
            self._recovered_at = self.turned_at = now
            self._log.warning("Receiver %s keeps failing: running its recovery command", self.name)
            event = {"event": "recovery", "receiver": self.name, "problem": self._problem}
            run_command(self.recovery_command, event, _RECOVERY_TIMEOUT_S)
            self.turned_at = time.monotonic()


def _as_it_lasts(outage_s: float, shortest_s: float, longest_s: float) -> float:
    """An eighth of the outage so far: quick after a glitch, gentle on a dead dongle."""
    return min(max(outage_s / 8, shortest_s), longest_s)
