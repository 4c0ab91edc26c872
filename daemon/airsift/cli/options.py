"""Arguments that several commands share."""

import math
import os
import re
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from airsift.errors import InputError

if TYPE_CHECKING:
    from airsift.config.schema import Config

INSTALLED_CONFIG = Path("/etc/airsift/airsift.yaml")
# Where airsift is no service, the config at hand is the one that `scan` has just written.
_AT_HAND = os.path.lexists(INSTALLED_CONFIG.name) and not INSTALLED_CONFIG.parent.exists()
DEFAULT_CONFIG = Path(INSTALLED_CONFIG.name) if _AT_HAND else INSTALLED_CONFIG

ConfigArgument = Annotated[
    Path, typer.Argument(metavar="CONFIG", envvar="AIRSIFT_CONFIG", help="The YAML file.")
]
ArchiveArgument = Annotated[
    Path,
    typer.Argument(
        metavar="CONFIG", envvar="AIRSIFT_CONFIG", help="The YAML file, or an archive's folder."
    ),
]
StationsOption = Annotated[
    list[str] | None, typer.Option("--station", "-s", help="Only this station; repeatable.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_TIME_OF_DAY = re.compile(r"\d?\d:\d\d")
_TIME_HELP = "2027-01-31T18:30 or 18:30 (UTC, unless it names a zone), or a time ago such as 2h."
FromOption = Annotated[str | None, typer.Option("--from", metavar="TIME", help=_TIME_HELP)]
ToOption = Annotated[str | None, typer.Option("--to", metavar="TIME", help="Likewise.")]
DayOption = Annotated[
    str | None,
    typer.Option("--day", metavar="DATE", help="A UTC day: 2027-01-31, today or yesterday."),
]


def open_archive(path: Path) -> "tuple[Path, Config | None]":
    """The storage folder that an `ArchiveArgument` stands for, and the config if it is one."""
    if path.is_dir():
        return path.absolute(), None
    if path == INSTALLED_CONFIG and not path.exists():
        raise InputError(f"there is no {path}. Name a config file, or an archive's folder")
    from airsift.config.load import load_config

    config = load_config(path)
    return config.storage.path, config


def open_recorded_archive(path: Path) -> "tuple[Path, Config | None]":
    """Likewise, for a command that has nothing to do until the folder exists."""
    root, config = open_archive(path)
    if not root.is_dir():
        raise InputError(f"there is no {root}: nothing is recorded yet, or its disk is not mounted")
    return root, config


def check_stations(wanted: list[str] | None, root: Path, config: "Config | None") -> list[str]:
    """The archive's own spelling of each name, whatever its case or composition of accents."""
    from airsift.archive.layout import comparable, stations

    known = sorted({*stations(root), *(config.stations if config else ())})
    spelling = {comparable(name): name for name in known}
    for name in wanted or ():
        if comparable(name) not in spelling:
            raise InputError(f"there is no station '{name}' in {root}. It has: {', '.join(known)}")
    return [name if name in known else spelling[comparable(name)] for name in wanted or ()]


def time_range(start: str | None, end: str | None, day: str | None) -> tuple[float, float]:
    from airsift.archive.layout import DAY_S

    midnight = _day(day or "today") // DAY_S * DAY_S
    first, last = (midnight, midnight + DAY_S) if day else (-math.inf, math.inf)
    if day and not all(_TIME_OF_DAY.match(text) for text in (start, end) if text):
        raise InputError("with --day, --from and --to are times of that day. Write them like 18:30")
    first = _moment(start, midnight) if start else first
    last = _moment(end, midnight) if end else last
    if first >= last:
        raise InputError(f"--to {end} is not after --from {start or day}. Swap them")
    return first, last


def _day(text: str) -> float:
    from airsift.archive.layout import DAY_S
    from airsift.config.quantities import parse_time

    if (days_ago := {"today": 0, "yesterday": 1}.get(text.lower())) is not None:
        return time.time() - days_ago * DAY_S
    try:
        return parse_time(text)
    except ValueError:
        raise InputError(f"'{text}' is not a day. Write 2027-01-31, today or yesterday") from None


def _moment(text: str, midnight: float) -> float:
    from airsift.archive.layout import day_of
    from airsift.config import quantities

    if _TIME_OF_DAY.match(text):
        text = f"{day_of(midnight)}T{'0' * (text[1] == ':')}{text}"
    try:
        return time.time() - quantities.duration(text.removesuffix(" ago"))
    except ValueError:
        try:
            return quantities.parse_time(text)
        except ValueError as error:
            raise InputError(f"{error}, or as a time ago such as 2h") from None
