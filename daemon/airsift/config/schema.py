"""The whole config. `docs/config.md` describes every key."""

from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from airsift.archive.layout import check_station_name
from airsift.config.fields import (
    Command,
    Seconds,
    Section,
)
from airsift.config.receiver import ReceiverConfig
from airsift.config.station import StationConfig
from airsift.config.storage import StorageConfig
from airsift.config.upload import UploadConfig
from airsift.config.web import WebConfig


class AlarmConfig(Section):
    raise_after_s: Seconds | None = Field(None, alias="raise_after")
    clear_after_s: Seconds | None = Field(None, alias="clear_after")


class AlarmsConfig(Section):
    no_signal: AlarmConfig | None = None
    dead_air: AlarmConfig | None = None
    receiver_down: AlarmConfig | None = None
    disk: AlarmConfig | None = None
    wrong_station: AlarmConfig | None = None
    no_rds: AlarmConfig | None = None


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
    upload: UploadConfig | None = None

    @model_validator(mode="after")
    def _has_stations(self) -> Self:
        if not self.stations:
            raise ValueError("there are no stations. Add one under `stations`, with its frequency")
        return self
