"""A station's section of the config."""

import re
from contextlib import suppress
from typing import Annotated, Literal, Self
from urllib.parse import quote, urlsplit

from pydantic import BeforeValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_core import InitErrorDetails

from airsift.config import quantities
from airsift.config.fields import (
    AnyCase,
    ExistingFile,
    whole,
)
from airsift.config.storage import Limits


def parse_deemphasis(value: object) -> float:
    time_constant_s = quantities.deemphasis(value)
    if time_constant_s not in (50e-6, 75e-6):
        raise ValueError(f"no station uses '{value}'. Write {quantities.deemphasis.hint}")
    return time_constant_s


def _url(value: object) -> str:
    """No message repeats it, since it may hold a password."""
    with suppress(ValueError):
        parts = urlsplit(quote(str(value).strip(), safe="%/:?#[]@!$&'()*+,;="))
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            user, at, host = parts.netloc.rpartition("@")
            return parts._replace(netloc=user.replace("@", "%40") + at + host).geturl()
    raise ValueError(
        "not the address of a stream. Write it like https://example.org/live.mp3, "
        "and in a password, write / as %2F, ? as %3F and # as %23"
    )


def _pis(value: object) -> list[str]:
    words = value if isinstance(value, list | tuple) else str(value).replace(",", " ").split()
    pis = [str(word).upper().removeprefix("0X") for word in words]
    for pi in pis:
        if not re.fullmatch("[0-9A-F]{4}", pi):
            raise ValueError(f"'{pi}' is not a PI code. Write four hex digits, such as C201")
    return pis


class StationConfig(Limits):
    frequency_hz: Annotated[int, whole(quantities.station_frequency)] | None = Field(
        None, alias="frequency"
    )
    stream: Annotated[SecretStr, BeforeValidator(_url)] | None = None
    expected_pis: Annotated[tuple[str, ...], BeforeValidator(_pis)] = Field((), alias="pi")
    receiver: str | None = None
    deemphasis_s: Annotated[float, BeforeValidator(parse_deemphasis)] = Field(
        50e-6, alias="deemphasis"
    )
    keep: Annotated[Literal["speech", "all"], AnyCase] = "speech"
    model: ExistingFile | None = None
    filter_isolated: bool = True
    padding: bool = True

    @property
    def source_text(self) -> str | None:
        """What sidecars say of where the audio came from, if it is not a frequency."""
        from airsift.sources.stream import Stream  # loads numpy

        return str(Stream(self.stream.get_secret_value())) if self.stream else None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if not self.stream and not self.frequency_hz:
            raise _error_at("frequency", "'frequency' is missing. Add it, or a `stream`")
        of_radio = {"frequency": self.frequency_hz, "receiver": self.receiver}
        for key, value in (of_radio | {"pi": self.expected_pis}).items():
            if self.stream and value:
                raise _error_at(key, f"a stream has no `{key}`. Remove one of the two")
        return self


def _error_at(key: str, message: str) -> ValidationError:
    context = {"error": ValueError(message)}
    details = InitErrorDetails(type="value_error", loc=(key,), input=None, ctx=context)
    return ValidationError.from_exception_data("station", [details])
