"""Numbers with units, as people type them: `101,1 MHz`, `2.4e6`, `1 500 MB`, `30 days`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal

from airsift.archive.layout import DAY_S

_QUANTITY = re.compile(r"([-+]?[\d.,'_ ]*\d(?:e[-+]?\d{1,2})?)\s*(\D*)")
_DECIMAL = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,'_ ])\d{3}(\1\d{3})*")


@dataclass(frozen=True)
class Quantity:
    """Reads one kind of value. Of the ways to read a text, exactly one may lie in range."""

    units: Mapping[str, float]
    low: float
    high: float
    hint: str
    bare: tuple[float, ...] = ()
    """The scales that a number without a unit may have."""

    def __call__(self, value: object) -> float:
        text = " ".join(str(value).replace("\N{MINUS SIGN}", "-").casefold().split())
        match = _QUANTITY.fullmatch(text)
        number, unit = match.groups() if match else ("", "")
        scales = (self.units[unit],) if unit in self.units else () if unit else self.bare
        readings = {float(n * Decimal(str(s))) for n in _readings(number) for s in scales}
        valid = [reading for reading in readings if self.low <= reading <= self.high]
        if len(valid) == 1:
            return valid[0]
        if valid:
            raise ValueError(f"'{value}' is ambiguous. Leave out the thousands separator")
        fault = "is out of range" if readings else "cannot be read"
        raise ValueError(f"'{value}' {fault}. Write {self.hint}")


def _readings(number: str) -> list[Decimal]:
    """A comma or a point may mark decimals or thousands."""
    readings = []
    if _DECIMAL.fullmatch(number):
        readings.append(Decimal(number.replace(",", ".")))
    if _GROUPED.fullmatch(number):
        readings.append(Decimal(re.sub(r"\D", "", number)))
    return readings


def _spellings(units: Mapping[str, float]) -> dict[str, float]:
    return {name.casefold(): scale for names, scale in units.items() for name in names.split()}


_HERTZ = _spellings({"Hz S/s sps": 1, "k kHz kS/s ksps": 1e3, "M MHz MS/s Msps FM": 1e6})
_ANY_HERTZ = (1, 1e3, 1e6)


station_frequency = Quantity(
    _HERTZ, 64e6, 108e6, "a frequency from 64 to 108 MHz, such as 101.1 MHz", _ANY_HERTZ
)
center_frequency = Quantity(
    _HERTZ, 30e6, 150e6, "a frequency from 30 to 150 MHz, such as 100 MHz", _ANY_HERTZ
)
sample_rate = Quantity(
    _HERTZ, 225e3, 64e6, "a rate from 225 kHz to 64 MHz, such as 2.4 MHz", _ANY_HERTZ
)
gain = Quantity({"db": 1}, 0, 50, "a gain from 0 to 50 dB, or auto", (1,))
ppm = Quantity({"ppm": 1}, -250, 250, "a correction from -250 to 250 ppm", (1,))
deemphasis = Quantity(_spellings({"us µs": 1e-6}), 50e-6, 75e-6, "50 us or 75 us", (1e-6,))
# A bare "m" is left out on purpose: six minutes taken for six months would empty an archive.
duration = Quantity(
    _spellings(
        {
            "s sec second seconds": 1,
            "min mins minute minutes": 60,
            "h hr hour hours": 3600,
            "d day days": DAY_S,
            "w week weeks": 7 * DAY_S,
            "month months": 31 * DAY_S,
            "y year years": 366 * DAY_S,
        }
    ),
    0,
    100 * 366 * DAY_S,
    "a time with its unit, such as 30 s, 15 min, 12 h, 90 days or 6 months",
)
size = Quantity(
    _spellings(
        {"B": 1, "k kB": 1e3, "M MB": 1e6, "G GB": 1e9, "T TB": 1e12}
        | {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30, "TiB": 2**40}
    ),
    0,
    1e16,
    "a size with its unit, such as 500 MB or 20 GB",
)


def parse_time(value: object) -> float:
    """Seconds since 1970 from ISO 8601. A time that names no zone is UTC, like the archive."""
    try:
        moment = datetime.fromisoformat(str(value).strip().upper().removesuffix(" UTC"))
    except ValueError:
        raise ValueError(f"'{value}' is not a time. Write it like 2027-01-31T18:30Z") from None
    if not 1970 <= moment.year < 3000:
        raise ValueError(f"'{value}' is out of range. Write a year from 1970 to 2999")
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def megahertz(frequency_hz: float) -> str:
    return f"{frequency_hz / 1e6:.7g} MHz"
