"""A receiver's section of the config."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field

from airsift.config import quantities
from airsift.config.fields import (
    AnyCase,
    Command,
    Section,
    Time,
    resolve_path,
    whole,
)
from airsift.sources.stated import COMPONENT_TYPES, STANDARD_INPUT, Stated

if TYPE_CHECKING:
    from airsift.sources.source import Tuner

DONGLE = "rtlsdr"


def _source(value: object) -> str | Path:
    text = str(value)
    if text.lower() in (DONGLE, "rtl-sdr", "rtl_sdr"):
        return DONGLE
    if text == "-":
        return STANDARD_INPUT
    if "://" not in text:
        return resolve_path(value)
    address = urlsplit(text.replace("_", "-", 1))  # a URL's scheme may hold no underscore
    if address.scheme != "rtl-tcp" or not address.hostname:
        raise ValueError(  # without the URL, which may be a stream's and hold a password
            "not a receiver's source. Write rtlsdr, rtl_tcp://host:1234 or a file. "
            "An internet stream goes under its station, as `stream`"
        )
    return f"rtl_tcp://{address.netloc.rpartition('@')[2]}" + ("" if address.port else ":1234")


def _gain(value: object) -> float | None:
    return None if str(value).lower() == "auto" else quantities.gain(value)


class ReceiverConfig(Section):
    source: Annotated[str | Path, BeforeValidator(_source)] = DONGLE
    serial: str | None = None
    center_hz: Annotated[int, whole(quantities.center_frequency)] | None = Field(
        None, alias="center"
    )
    sample_rate_hz: Annotated[int, whole(quantities.sample_rate)] | None = Field(
        None, alias="sample_rate"
    )
    gain_db: Annotated[float | None, BeforeValidator(_gain)] = Field(None, alias="gain")
    ppm: Annotated[int, whole(quantities.ppm)] = 0
    bias_tee: bool = False
    format: Annotated[Literal["cu8", "cs8", "cs16", "cf32"], AnyCase] | None = None
    start: Time | None = None
    recovery_command: Command | None = None

    @property
    def stated(self) -> Stated:
        """What the user says of a capture."""
        component = COMPONENT_TYPES[self.format] if self.format else None
        return Stated(component, self.center_hz, self.sample_rate_hz, self.start)

    def tuner(self, center_hz: int, rate_hz: int) -> "Tuner":
        """The source, where it is no capture."""
        # These load numpy, which `airsift status` does without.
        from airsift.sources.dongle import Dongle
        from airsift.sources.rtl_tcp import RtlTcp
        from airsift.sources.source import TunerSettings

        settings = TunerSettings(center_hz, rate_hz, self.gain_db, self.ppm, self.bias_tee)
        if self.source == DONGLE:
            return Dongle(settings, self.serial)
        address = urlsplit(str(self.source).removeprefix("rtl_tcp:"))
        return RtlTcp(settings, str(address.hostname), int(address.port or 0))
