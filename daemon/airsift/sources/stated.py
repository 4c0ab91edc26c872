"""What is stated about a capture: by the user, by its header, or by its name."""

import dataclasses
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

STANDARD_INPUT = Path("/dev/stdin")
INT24 = "<i3"
"""A WAV file may hold this, and NumPy has no such type."""

COMPONENT_TYPES = {"cu8": "u1", "cs8": "i1", "cs16": "<i2", "cf32": "<f4"}
_SUFFIXES = {
    **{name: name for name in COMPONENT_TYPES},
    "bin": "cu8",
    "dat": "cu8",  # rtl_sdr
    "ci8": "cs8",
    "ci16": "cs16",
    "sc16": "cs16",
    "fc32": "cf32",
    "cfile": "cf32",
}
_CENTERS_HZ = (30e6, 150e6)  # tells a centre from a bandwidth
_SCALES = {"": 1, "k": 1e3, "m": 1e6}

_GQRX = re.compile(r"gqrx_(\d{8}_\d{6})_(\d+)_(\d+)_fc")
_RTL_433 = re.compile(r"_(\d+(?:\.\d+)?)M_(\d+)k\b")
_HERTZ = re.compile(r"(\d+(?:\.\d+)?) ?([kM]?)Hz", re.IGNORECASE)
_UTC = re.compile(r"(\d{8}_\d{6})Z")  # SDR#, HDSDR and SDRuno
_LOCAL = re.compile(r"\d\d-\d\d-\d\d_\d\d-\d\d-\d{4}")  # SDR++


@dataclass(frozen=True)
class Stated:
    """None is unknown. Of `first | second`, the first prevails."""

    component: str | None = None
    """NumPy's name for the type of I and of Q."""
    center_hz: int | None = None
    sample_rate_hz: int | None = None
    start: float | None = None

    def __or__(self, other: "Stated") -> "Stated":
        pairs = zip(dataclasses.astuple(self), dataclasses.astuple(other), strict=True)
        return Stated(*(theirs if ours is None else ours for ours, theirs in pairs))


@dataclass(frozen=True)
class Extent:
    """Where the samples lie."""

    path: Path
    offset_bytes: int = 0
    size_bytes: int | None = None
    """None is up to the end of the file."""


def stated_by_name(path: Path) -> Stated:
    name, suffix = path.name, _SUFFIXES.get(path.suffix.lower().lstrip("."))
    stated = Stated(COMPONENT_TYPES.get(suffix or ""))
    if match := _GQRX.search(name):
        return stated | Stated(COMPONENT_TYPES["cf32"], int(match[2]), int(match[3]), _utc(match))
    if match := _RTL_433.search(name):
        stated |= Stated(None, round(float(match[1]) * 1e6), 1000 * int(match[2]))
    named = {float(number) * _SCALES[prefix.lower()] for number, prefix in _HERTZ.findall(name)}
    if len(centers := [hz for hz in named if _CENTERS_HZ[0] <= hz <= _CENTERS_HZ[1]]) == 1:
        stated |= Stated(center_hz=round(centers[0]))
    if match := _UTC.search(name):
        stated |= Stated(start=_utc(match))
    elif match := _LOCAL.search(name):
        stated |= Stated(start=_time(match[0], "%H-%M-%S_%d-%m-%Y"))
    return stated


def _utc(match: re.Match[str]) -> float | None:
    return _time(f"{match[1]}Z", "%Y%m%d_%H%M%S%z")


def _time(text: str, layout: str) -> float | None:
    """In this computer's zone, unless the text names one."""
    with suppress(ValueError):
        moment = datetime.strptime(text, layout).astimezone()
        return moment.timestamp() if 1970 < moment.year < 3000 else None
    return None
