"""`airsift status`."""

import time
from collections import defaultdict
from typing import TYPE_CHECKING

import typer

from airsift.cli.options import (
    DEFAULT_CONFIG,
    ArchiveArgument,
    JsonOption,
    open_archive,
)
from airsift.cli.output import clock_time, gigabytes, print_json, print_table, printable

if TYPE_CHECKING:
    from airsift.archive.coverage import Coverage
    from airsift.health.status import Status

app = typer.Typer()


@app.command(rich_help_panel="Record")
def status(
    config: ArchiveArgument = DEFAULT_CONFIG,
    as_json: JsonOption = False,
) -> None:
    """Show each receiver and station now, and the last day. Exits 1 when unhealthy."""
    import msgspec

    from airsift.archive import layout
    from airsift.archive.coverage import read_coverage
    from airsift.health.status import ask_status

    root, loaded = open_archive(config)
    live, now = ask_status(root), time.time()
    names = [s.name for s in live.stations] if live else loaded.stations if loaded else None
    coverage = {
        name: read_coverage(root, name, now - layout.DAY_S, now, live=bool(live))
        for name in names or layout.stations(root)
    }
    healthy = bool(live and live.healthy)
    if as_json:
        report = {"healthy": healthy, "running": bool(live), "storage": str(root)}
        print_json({**report, **msgspec.to_builtins(live or {}), "last_day": coverage})
    else:
        _print_live(live) if live else print(f"airsift is not running on {root}.\n")
        _print_coverage(coverage)
    raise typer.Exit(0 if healthy else 1)


def _print_live(live: "Status") -> None:
    from airsift.archive.layout import iso_time
    from airsift.config.quantities import megahertz

    print(f"{'Healthy' if live.healthy else 'Unhealthy'}. Running since {iso_time(live.started)}.")
    for alarm in live.alarms:
        print(printable(f"ALARM {alarm.subject}: {alarm.message} (since {iso_time(alarm.since)})"))
    if not live.clock_synchronised:
        print("The clock is not synchronised, so times may be wrong.")
    if live.disk.room_bytes is not None:
        left = "" if live.disk.days_left is None else f", {live.disk.days_left:,.0f} days left"
        print(f"Disk: {gigabytes(live.disk.room_bytes)} free{left}.")
    print()
    print_table(
        ["Receiver", "Source", "Gain", "Lag", "Dropped", "Restarts", "Now"],
        (
            [
                r.name,
                r.source,
                "" if r.gain_db is None else f"{r.gain_db:g} dB",
                f"{r.lag_s:.1f} s",
                f"{r.dropped_s:.1f} s",
                r.restarts,
                f"{r.state}: {r.problem}" if r.problem else r.state,
            ]
            for r in live.receivers
        ),
    )
    print()
    print_table(
        ["Station", "Frequency", "Level", "SNR", "Now", "RDS"],
        (
            [
                s.name,
                megahertz(s.frequency_hz) if s.frequency_hz else "stream",
                f"{s.signal.level_dbfs:.0f} dBFS" if s.signal else "",
                f"{s.signal.snr_db:.0f} dB" if s.signal else "",
                (s.state or "listening").replace("_", " "),
                f"{s.rds.pi} {s.rds.name or ''}" if s.rds else "",
            ]
            for s in live.stations
        ),
    )
    print()


def _print_coverage(coverage: "dict[str, Coverage]") -> None:
    from airsift.archive.timeline import State

    print_table(
        ["Last 24 h", *(state.replace("_", " ").capitalize() for state in State)],
        ([name, *map(clock_time, day.seconds.values())] for name, day in coverage.items()),
    )
    sharing = defaultdict(list)
    for name, day in coverage.items():
        for reason, seconds in day.not_listening.items():
            if seconds >= 1:
                sharing[f"{clock_time(seconds)} because {reason}"].append(name)
    for cause, names in sharing.items():
        whose = "All" if len(names) == len(coverage) > 1 else ", ".join(names)
        print(printable(f"  {whose}: {cause}"))
