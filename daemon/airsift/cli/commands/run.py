"""`airsift run`."""

import typer

from airsift.cli.loading import loading
from airsift.cli.options import DEFAULT_CONFIG, ConfigArgument

app = typer.Typer()


@app.command(rich_help_panel="Record")
def run(config: ConfigArgument = DEFAULT_CONFIG) -> None:
    """Record the speech of the configured stations. SIGHUP reloads the config."""
    from airsift.service.supervise import Signals, supervise
    from airsift.service.systemd import set_up_logging

    signals = Signals()
    from airsift.config.plan import load_plan

    plan = load_plan(config)
    with loading():
        from airsift.fleet.uploader import Uploader
        from airsift.service.daemon import Daemon
        from airsift.web.companion import ConsoleCompanion

    set_up_logging()
    daemon = Daemon(plan)
    daemon.companions += [ConsoleCompanion(daemon), Uploader(daemon)]
    supervise(daemon, signals, lambda: load_plan(config))
    if not daemon.succeeded:
        raise typer.Exit(1)
