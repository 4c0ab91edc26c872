"""`airsift check`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from airsift.cli.options import DEFAULT_CONFIG, ConfigArgument
from airsift.cli.output import gigabytes, print_table
from airsift.errors import InputError

if TYPE_CHECKING:
    from airsift.config.schema import Config

app = typer.Typer()


@app.command(rich_help_panel="Set up")
def check(config: ConfigArgument = DEFAULT_CONFIG) -> None:
    """Validate a config, and show its tuning plan and how long the disk will last."""
    from airsift.config.plan import load_plan
    from airsift.config.quantities import megahertz
    from airsift.models.store import load_model

    plan = load_plan(config)
    stations, root = plan.config.stations, plan.config.storage.path
    if file := next(filter(os.path.isfile, (root, *root.parents)), None):
        raise InputError(f"{config}: storage.path: {file} is a file. Name a folder")
    for path in {station.model for station in stations.values() if station.model}:
        load_model(path)
    warnings = [*plan.warnings(), *_check_password(plan.config, config)]
    for name, receiver in plan.receivers.items():
        source = receiver.source
        if source.center_hz is None:
            (station,) = receiver.channels
            print(f"Stream {station}: {source}, keeps {stations[station].keep}\n")
            continue
        tuning = f"centre {megahertz(source.center_hz)}, {source.sample_rate_hz / 1e6:g} MS/s"
        print(f"Receiver {name}: {source}, {tuning}")
        print_table(
            ["  Station", "Frequency", "From centre", "Keeps"],
            (
                [
                    f"  {station}",
                    megahertz(source.center_hz + channel.offset_hz),
                    f"{channel.offset_hz / 1e3:+g} kHz",
                    stations[station].keep,
                ]
                for station, channel in receiver.channels.items()
            ),
        )
        print()
    for warning in warnings:
        print(f"Warning: {warning}.")
    _print_storage(plan.config)


def _check_password(config: "Config", path: Path) -> list[str]:
    """Only a warning where the service has a file of secrets, which is for root alone to read."""
    try:
        if config.web:
            config.web.password()
    except InputError as error:
        if not (secrets := path.with_name("secrets.env")).exists():
            raise
        return [f"{error}, unless {secrets} does"]
    return []


def _print_storage(config: "Config") -> None:
    from airsift.archive.storage import room_bytes
    from airsift.health.forecast import BYTES_PER_HOUR, TIMELINE_BYTES_PER_DAY

    storage = config.storage
    room = max(0, room_bytes(storage.path, storage.min_free_bytes)[0])

    def days(talk: float) -> float:
        hours = sum(24 * (1 if s.keep == "all" else talk) for s in config.stations.values())
        timelines = TIMELINE_BYTES_PER_DAY * len(config.stations)
        return room / (hours * BYTES_PER_HOUR[storage.format] + timelines)

    print(f"Storage: {storage.path}, {gigabytes(room)} free, as {storage.format}")
    print(
        f"  It holds {days(1):,.0f} days of pure talk, or {days(0.5):,.0f} days if half is music."
    )
    limits = [storage, *config.stations.values()]
    if storage.when_full == "delete_oldest":
        print("  When it is full, the oldest recordings are deleted.")
    elif any(each.max_age_s or each.max_bytes for each in limits):
        print("  Recordings past `max_age` or `max_size` are deleted.")
    else:
        print("  Nothing is ever deleted. When it is full, recording waits, with an alarm.")
