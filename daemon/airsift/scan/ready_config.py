"""A config for what a scan has found."""

import itertools
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from airsift.config.quantities import megahertz
from airsift.errors import InputError
from airsift.scan.found import Found
from airsift.user_files import check_folder_of, check_free

Keys = Mapping[str, object]

_AMERICAN_STATIONS = 6  # elsewhere, so many would all lie on odd tenths once in 64 times


def free_path() -> Path:
    names = (f"airsift-{number}.yaml" for number in itertools.count(2))
    paths = map(Path, itertools.chain(["airsift.yaml"], names))
    return next(path for path in paths if not (path.exists() or path.is_symlink()))


def check_target(path: Path) -> None:
    check_free(path)
    check_folder_of(path)
    if any(file.suffix.lower() in (".yaml", ".yml") for file in path.parent.glob("stations/[!.]*")):
        raise InputError(
            f"a config in {path.parent.absolute()} would take in the stations/ folder there. "
            "Give --output another folder"
        )


def likely_deemphasis_us(stations: Sequence[Found]) -> int:
    """The Americas and South Korea, which use 75 us, also keep to odd tenths of a megahertz."""
    odd = all(station.frequency_hz % 200_000 == 100_000 for station in stations)
    return 75 if odd and len(stations) >= _AMERICAN_STATIONS else 50


def render(
    receivers: Sequence[tuple[Keys, Sequence[Found]]], others: Sequence[Found], deemphasis_us: int
) -> str:
    """Each receiver's keys come with its stations. The others are written as comments."""
    names = [f"receiver-{number + 1}" for number in range(len(receivers))]
    sections = {name: dict(keys) for name, (keys, _) in zip(names, receivers, strict=True)}
    parts = [
        "# Written by `airsift scan`. Name the stations before you record: each gets a folder.",
        "# De-emphasis is 75 us in the Americas and South Korea, and 50 us elsewhere.\n",
        yaml.safe_dump({"storage": {"path": "recordings"}}),
        yaml.safe_dump({"receivers": sections}, sort_keys=False, width=10_000),
        "stations:",
    ]
    for name, (_, stations) in zip(names, receivers, strict=True):
        for station in stations:
            parts.append(_station(station, deemphasis_us, name if len(names) > 1 else None))
    if others:
        parts.append("\n  # Also found, but weak or out of reach:")
        parts += [textwrap.indent(_station(s, deemphasis_us, None), "#") for s in others]
    return "\n".join(parts) + "\n"


def _station(station: Found, deemphasis_us: int, receiver: str | None) -> str:
    """Anyone can transmit an RDS name, so it goes into a comment, and never into a path."""
    name = "".join(filter(str.isprintable, station.rds.name or "")) if station.rds else ""
    lines = [
        f"  fm-{station.frequency_hz / 1e6:g}:  # SNR {station.snr_db:.0f} dB  {name}".rstrip(),
        f"    frequency: {megahertz(station.frequency_hz)}",
        f"    deemphasis: {deemphasis_us} us",
    ]
    if receiver:
        lines.append(f"    receiver: {receiver}")
    if station.rds:
        lines.append(f"    # pi: {station.rds.pi:04X}  # an alarm, if another comes")
    return "\n".join(lines)
