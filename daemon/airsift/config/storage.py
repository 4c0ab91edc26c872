"""The `storage` section of the config."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from airsift.archive.layout import DAY_S, LONGEST_RECORDING_S, AudioFormat
from airsift.config.fields import (
    AnyCase,
    AnyPath,
    Bytes,
    Seconds,
    Section,
)


class Limits(Section):
    """Recordings past either limit are deleted, oldest first."""

    max_age_s: Seconds | None = Field(None, alias="max_age")
    max_bytes: Bytes | None = Field(None, alias="max_size")

    @field_validator("max_age_s", "max_bytes")
    @classmethod
    def _not_zero(cls, limit: float) -> float:
        if not limit:
            raise ValueError("0 would delete everything. For no limit, leave the key out")
        return limit


class StorageConfig(Limits):
    path: AnyPath
    format: Annotated[AudioFormat, AnyCase] = "flac"
    split_after_s: Seconds = Field(900.0, alias="split_after")
    min_free_bytes: Bytes | None = Field(None, alias="min_free")
    when_full: Annotated[Literal["wait", "delete_oldest"], AnyCase] = "wait"
    timeline_max_age_s: Seconds | None = Field(None, alias="timeline_max_age")

    @field_validator("split_after_s")
    @classmethod
    def _sensible_length(cls, length_s: float) -> float:
        if not 5 <= length_s <= LONGEST_RECORDING_S:
            raise ValueError("out of range. Write a time from 5 s to 6 h")
        return length_s

    @field_validator("timeline_max_age_s")
    @classmethod
    def _whole_days(cls, age_s: float) -> float:
        if age_s < DAY_S:
            raise ValueError("the timeline is kept in whole days. Write 1 day or more")
        return age_s
