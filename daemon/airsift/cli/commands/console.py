"""`airsift console`."""

from typing import Annotated

import typer

from airsift.cli.options import (
    DEFAULT_CONFIG,
    ArchiveArgument,
    open_recorded_archive,
)
from airsift.errors import InputError

app = typer.Typer()


@app.command(rich_help_panel="Use the archive")
def console(
    config: ArchiveArgument = DEFAULT_CONFIG,
    listen: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="By default, the config's or 127.0.0.1:8750."),
    ] = None,
) -> None:
    """Serve the console for an archive. It needs no daemon."""
    from airsift.service.supervise import Signals

    signals = Signals()

    from airsift.config.web import WebConfig, parse_address
    from airsift.service.systemd import set_up_logging
    from airsift.web.console import Console
    from airsift.web.site import Site

    root, loaded = open_recorded_archive(config)
    web = (loaded and loaded.web) or WebConfig.model_validate({})
    try:
        web = web.model_copy(update={"listen": parse_address(listen)}) if listen else web
    except ValueError as error:
        raise InputError(f"--listen: {error}") from None
    set_up_logging()
    try:
        served = Console(Site(root, loaded), web)
    except OSError as error:
        raise InputError(f"{error.strerror}. Choose another address with --listen") from None
    print(f"The console is at {served.server.url}", flush=True)
    signals.wait()
    served.close()
