"""Every key of the config. `docs/config.md` describes them."""

from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from airsift.archive.layout import DAY_S, AudioFormat, check_station_name
from airsift.config import quantities
from airsift.config.fields import (
    AnyCase,
    AnyPath,
    Bytes,
    Command,
    ExistingFile,
    Seconds,
    Section,
    Time,
    resolve_path,
    whole,
)
from airsift.config.web import WebConfig

DONGLE = "rtlsdr"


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
        if not 5 <= length_s <= 6 * 3600:
            raise ValueError("out of range. Write a time from 5 s to 6 h")
        return length_s

    @field_validator("timeline_max_age_s")
    @classmethod
    def _whole_days(cls, age_s: float) -> float:
        if age_s < DAY_S:
            raise ValueError("the timeline is kept in whole days. Write 1 day or more")
        return age_s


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


def _deemphasis(value: object) -> float:
    time_constant_s = quantities.deemphasis(value)
    if time_constant_s not in (50e-6, 75e-6):
        raise ValueError(f"no station uses '{value}'. Write {quantities.deemphasis.hint}")
    return time_constant_s


class SiftingConfig(Section):
    """How a station's audio is judged, wherever that audio comes from."""

    keep: Annotated[Literal["speech", "all"], AnyCase] = "speech"
    model: ExistingFile | None = None
    filter_isolated: bool = True
    padding: bool = True


class StationConfig(SiftingConfig, Limits):
    frequency_hz: Annotated[int, whole(quantities.station_frequency)] = Field(alias="frequency")
    receiver: str | None = None
    deemphasis_s: Annotated[float, BeforeValidator(_deemphasis)] = Field(50e-6, alias="deemphasis")


class AlarmConfig(Section):
    raise_after_s: Seconds | None = Field(None, alias="raise_after")
    clear_after_s: Seconds | None = Field(None, alias="clear_after")


class AlarmsConfig(Section):
    no_signal: AlarmConfig | None = None
    dead_air: AlarmConfig | None = None
    receiver_down: AlarmConfig | None = None
    disk: AlarmConfig | None = None


class HookConfig(Section):
    command: Command
    timeout_s: Seconds = Field(30.0, alias="timeout")

    @field_validator("timeout_s")
    @classmethod
    def _sensible_timeout(cls, timeout_s: float) -> float:
        if not 0 < timeout_s <= 3600:
            raise ValueError("out of range. Write a time above 0 s, up to 1 h")
        return timeout_s


def _web(value: object) -> object:
    word = str(value).lower()
    return (
        None if word in ("off", "false", "no") else {} if word in ("on", "true", "yes") else value
    )


class Config(Section):
    storage: StorageConfig
    web: Annotated[WebConfig | None, BeforeValidator(_web)] = Field(default_factory=WebConfig)
    receivers: dict[str, ReceiverConfig] = Field(
        default_factory=lambda: {"dongle": ReceiverConfig.model_validate({})}
    )
    stations: dict[Annotated[str, AfterValidator(check_station_name)], StationConfig]
    alarms: AlarmsConfig = Field(default_factory=AlarmsConfig)
    hook: HookConfig | None = None

    @model_validator(mode="after")
    def _has_stations(self) -> Self:
        if not self.stations:
            raise ValueError("there are no stations. Add one under `stations`, with its frequency")
        return self
