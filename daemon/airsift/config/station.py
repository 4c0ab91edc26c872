"""A station's section of the config."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from airsift.config import quantities
from airsift.config.fields import (
    AnyCase,
    ExistingFile,
    whole,
)
from airsift.config.storage import Limits


def _deemphasis(value: object) -> float:
    time_constant_s = quantities.deemphasis(value)
    if time_constant_s not in (50e-6, 75e-6):
        raise ValueError(f"no station uses '{value}'. Write {quantities.deemphasis.hint}")
    return time_constant_s


class StationConfig(Limits):
    frequency_hz: Annotated[int, whole(quantities.station_frequency)] = Field(alias="frequency")
    receiver: str | None = None
    deemphasis_s: Annotated[float, BeforeValidator(_deemphasis)] = Field(50e-6, alias="deemphasis")
    keep: Annotated[Literal["speech", "all"], AnyCase] = "speech"
    model: ExistingFile | None = None
    filter_isolated: bool = True
    padding: bool = True

    @property
    def source_text(self) -> str | None:
        """What sidecars say of where the audio came from, if it is not a frequency."""
        return None
