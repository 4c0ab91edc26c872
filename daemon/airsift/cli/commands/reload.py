"""`airsift reload`, which is the unit's ExecReload."""

import os
import signal
from typing import Annotated

import typer

from airsift.cli.options import INSTALLED_CONFIG, ConfigArgument
from airsift.errors import InputError

app = typer.Typer()


@app.command(hidden=True)
def reload(
    pid: Annotated[int, typer.Argument(min=1)], config: ConfigArgument = INSTALLED_CONFIG
) -> None:
    """Send SIGHUP, unless the daemon would refuse the config: a signal has no way to fail."""
    from airsift.cli.commands.check import check
    from airsift.config.load import load_config
    from airsift.health.status import ask_status

    check(config)
    loaded = load_config(config)
    if loaded.web:
        loaded.web.password()  # without it, the next start would fail
    if ask_status(root := loaded.storage.path) is None:
        raise InputError(
            f"airsift is not recording into {root}, and a reload cannot change storage.path. "
            "Run: sudo systemctl restart airsift"
        )
    os.kill(pid, signal.SIGHUP)
