"""A receiver's section of the config."""

from pathlib import Path
from typing import Annotated, Literal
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

DONGLE = "rtlsdr"


def _source(value: object) -> str | Path:
    text = str(value)
    if text.lower() in (DONGLE, "rtl-sdr", "rtl_sdr"):
        return DONGLE
    if "://" not in text:
        return resolve_path(value)
    address = urlsplit(text.replace("_", "-", 1))  # a URL's scheme may hold no underscore
    if address.scheme != "rtl-tcp" or not address.hostname:
        raise ValueError(f"'{value}' is not a source. Write rtlsdr, rtl_tcp://host:1234 or a file")
    return f"rtl_tcp://{address.netloc}" + ("" if address.port else ":1234")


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
