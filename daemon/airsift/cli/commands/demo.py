"""`airsift demo`."""

import shlex
import sys
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from airsift.cli.loading import loading
from airsift.cli.output import clock_time

if TYPE_CHECKING:
    from airsift.config.schema import Config
    from airsift.service.supervise import Signals

app = typer.Typer()


@app.command(rich_help_panel="Set up")
def demo(
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Where to record. By default, a temporary folder."),
    ] = None,
) -> None:
    """Run the daemon on a simulated band. It needs no hardware, network or config."""
    from airsift.demo import precompile
    from airsift.service.supervise import Signals

    signals = Signals()
    print("Three simulated FM stations, three minutes of air, through the real pipeline.\n")
    folder = (output or Path(tempfile.mkdtemp(prefix="airsift-demo-"))).absolute()
    with precompile.start():
        config, interrupted = _record(folder, signals)
    if sys.stdout.isatty() and not interrupted:
        _serve(folder, config, signals)
    else:
        print(f"To see and hear it: airsift console {shlex.quote(str(folder))}")


def _record(folder: Path, signals: "Signals") -> "tuple[Config, bool]":
    """Returns the config, and whether a signal cut it short."""
    with loading():
        from rich.live import Live

        from airsift.archive.index import Selection, find
        from airsift.demo.bars import Bars
        from airsift.demo.plan import demo_plan
        from airsift.service.daemon import Daemon

    daemon, bars, began = Daemon(demo_plan(folder)), Bars(), time.monotonic()
    daemon.on_decided.append(bars.add)
    interrupted = None
    with Live(bars, refresh_per_second=10) as live, daemon:
        while not daemon.finished and not (interrupted := signals.wait(0.1)):
            continue
    print("\n" * (not live.console.is_terminal))
    for recording in find(folder, Selection(), order="station, start"):
        print(f"{clock_time(recording.duration_s)}  {recording.path(folder)}")
    print(f"\nKept {bars.share_kept():.0%} of the airtime, in {time.monotonic() - began:.1f} s.")
    if not daemon.succeeded:
        raise typer.Exit(1)
    return daemon.plan.config, bool(interrupted)


def _serve(folder: Path, config: "Config", signals: "Signals") -> None:
    from airsift.config.web import WebConfig
    from airsift.web.console import Console
    from airsift.web.site import Site

    try:
        console = Console(Site(folder, config), WebConfig.model_validate({}))
    except OSError:  # a real daemon has the usual port
        console = Console(Site(folder, config), WebConfig.model_validate({"listen": "127.0.0.1:0"}))
    print(f"\nSee and hear it at {console.server.url} (Ctrl-C ends the demo)")
    signals.wait()
    console.close()
