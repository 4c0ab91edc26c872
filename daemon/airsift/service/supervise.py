"""The main thread: signals, reloads, and word to systemd."""

import logging
import signal
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from airsift.errors import InputError
from airsift.health.status import Status
from airsift.service.systemd import notify, notify_reloading

if TYPE_CHECKING:
    from airsift.config.plan import Plan
    from airsift.service.daemon import Daemon

log = logging.getLogger(__name__)

_TICK_S = 0.5


class Signals:
    """Collects signals from the moment that it is made, so make it before anything slow."""

    def __init__(self) -> None:
        self._received: SimpleQueue[int] = SimpleQueue()  # its `put` is safe in a handler
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda received, _: self._received.put(received))

    def wait(self, timeout_s: float | None = None) -> int | None:
        try:
            return self._received.get(timeout=timeout_s)
        except Empty:
            return None


def supervise(daemon: "Daemon", signals: Signals, load_plan: Callable[[], "Plan"]) -> None:
    """Runs the daemon until it is told to stop, or until its files have ended."""
    with daemon:
        notify("READY=1")
        while not daemon.finished:
            notify(f"STATUS={summary(daemon.tick())}", *["WATCHDOG=1"] * daemon.is_turning)
            if (received := signals.wait(_TICK_S)) == signal.SIGHUP:
                _reload(daemon, load_plan)
            elif received:
                break
        notify("STOPPING=1", "STATUS=Writing out what is pending")
    kept_s = sum(station.kept_s for station in daemon.status().stations)
    log.info("Stopped, having kept %.0f s of audio", kept_s)


def _reload(daemon: "Daemon", load_plan: Callable[[], "Plan"]) -> None:
    notify_reloading()
    try:
        daemon.reload(load_plan())
    except (InputError, OSError) as error:
        log.error("The new config is refused, and the old one stays: %s", error)
        daemon.refusal = str(error)
    else:
        daemon.refusal = None
        log.info("Reloaded the config")
    notify("READY=1")


def summary(status: Status) -> str:
    heard = {r.name for r in status.receivers if r.state == "listening"}
    count = sum(station.receiver in heard for station in status.stations)
    faults = {r.name: r.problem for r in status.receivers if r.problem}
    faults |= {alarm.subject: alarm.message for alarm in status.alarms}
    listening = f"Listening to {count} of {len(status.stations)} stations"
    return "; ".join([listening, *(f"{subject}: {fault}" for subject, fault in faults.items())])
