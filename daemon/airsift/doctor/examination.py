"""Every check, in the order in which faults are best mended."""

from collections.abc import Iterator
from pathlib import Path

from airsift.config.plan import Plan, load_plan
from airsift.doctor import dongles, outputs, system
from airsift.doctor.finding import Finding, fault, ok, warning
from airsift.doctor.kernel import Kernel
from airsift.doctor.storage import check_storage
from airsift.doctor.unit import Account, Unit, check_unit
from airsift.errors import InputError
from airsift.health.status import Status, ask_status
from airsift.models.store import load_model
from airsift.sources.dongle import Dongle
from airsift.sources.source import Tuner

_EXPLAINED = ("detector", "disk", "no_signal", "receiver_down")  # alarms with checks of their own


def examine(config: Path | None, kernel: Kernel, unit: Unit | None) -> Iterator[Finding]:
    """`unit` is the service that runs `config`, if one does. Nothing is changed."""
    account = Account.of(unit)
    yield from system.check_word_size()
    yield from system.check_power(kernel)
    yield from system.check_clock()
    if not account.can_be_tried:
        cause = f"only root can check what the user {account.name} may do"
        yield warning("doctor", cause, "sudo airsift doctor")

    plan = None
    if config:
        try:
            plan = _load(config, account)
        except InputError as error:
            yield fault("config", str(error))
        else:
            yield ok("config", str(config))

    live = ask_status(plan.config.storage.path) if plan else None
    running = bool(live or (unit and unit.has_process))
    sources = {name: receiver.source for name, receiver in plan.receivers.items()} if plan else {}
    wanted = {name: source for name, source in sources.items() if isinstance(source, Dongle)}
    if wanted or not plan:
        yield from dongles.check_serials(kernel, wanted, needed=bool(wanted) or not config)
        yield from dongles.check_bus(kernel, account, running=running)
        yield from dongles.check_usb_memory(kernel, len(wanted))
    if plan:
        yield from _check_receivers(plan, live, running=running)
        yield from check_storage(plan.config, kernel, account, unit, live.disk if live else None)
        yield from outputs.check_port(plan.config, kernel, unit, running=running)
        yield from outputs.check_password(plan.config, kernel, account, unit)
        yield from outputs.check_commands(plan.config, account, unit)
        yield from _check_daemon(live, unit)
    if unit:
        yield from check_unit(unit)


def _load(config: Path, account: Account) -> Plan:
    plan = load_plan(config)
    models = {station.model for station in plan.config.stations.values() if station.model}
    for path in models:
        load_model(path)
    for path in (config, *config.parent.glob("stations/[!.]*"), *models):
        if account.is_denied(path, "r"):
            raise InputError(
                f"the user {account.name} may not read {path}. "
                f"Run: sudo chgrp {account.name} {path}; sudo chmod g+r {path}"
            )
    return plan


def _check_receivers(plan: Plan, live: Status | None, *, running: bool) -> Iterator[Finding]:
    if live:
        yield from map(dongles.report_receiver, live.receivers)
    elif not running:
        for name, receiver in plan.receivers.items():
            if isinstance(receiver.source, Tuner):
                yield dongles.try_receiver(name, receiver.source)


def _check_daemon(live: Status | None, unit: Unit | None) -> Iterator[Finding]:
    if live:
        for station in live.stations:
            if station.problem:
                yield fault(f"station {station.name}", station.problem)
            elif station.state == "no_signal":
                cure = "check the antenna, and the frequency against `airsift scan`"
                yield warning(f"station {station.name}", "no signal", cure)
        for alarm in live.alarms:
            if alarm.kind not in _EXPLAINED:
                yield warning(alarm.subject, alarm.message, "see `airsift status`")
    elif unit and unit.properties["SubState"] == "running":
        cause = "it does not answer for this storage.path, which a reload cannot change"
        yield fault("service", cause, "sudo systemctl restart airsift")
