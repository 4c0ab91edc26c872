"""The kinds of value that config keys take."""

import os
import shlex
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from airsift.config import quantities
from airsift.config.document import Text


class Section(BaseModel):
    """A mapping in the config. A key with nothing after it has its default."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: object) -> object:
        if not isinstance(given, dict):
            return {} if given is None else given
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given:
            if key not in known:
                raise UnknownKeyError(key, known)
        return {key: value for key, value in given.items() if value is not None}


class UnknownKeyError(ValueError):
    def __init__(self, key: str, known: list[str]) -> None:
        from difflib import get_close_matches

        close = get_close_matches(key.lower(), known, 1)
        remedy = f"Did you mean '{close[0]}'?" if close else f"Use one of: {', '.join(known)}"
        super().__init__(f"unknown key. {remedy}")
        self.key = key


def first_fault(error: ValidationError) -> tuple[str, str]:
    """The key at fault, which is empty if it is the whole, and the message."""
    first = error.errors()[0]
    return str((*first["loc"], "")[0]), first["msg"].removeprefix("Value error, ")


def resolve_path(value: object) -> Path:
    """A relative path starts at the folder of the file that it is written in."""
    if not isinstance(value, str | Path) or not value or "\0" in str(value):
        raise ValueError("expected a path")
    folder = value.place.file.parent if isinstance(value, Text) else Path()
    return (folder / os.path.expanduser(value)).absolute()  # noqa: PTH111 (never raises)


def _existing_file(value: object) -> Path:
    path = resolve_path(value)
    if not path.is_file():
        raise ValueError(f"there is no file {path}. Correct the path")
    return path


def _command(value: object) -> tuple[str, ...]:
    words = shlex.split(value) if isinstance(value, str) else value
    if (
        not isinstance(words, list | tuple)
        or not words
        or not all(isinstance(w, str) for w in words)
    ):
        raise ValueError("expected a program and its arguments, such as [notify-send, airsift]")
    program, *arguments = map(str, words)
    written = value if isinstance(value, Text) else words[0]
    if "/" in program and isinstance(written, Text):
        program = str(resolve_path(Text.at(program, written.place)))
    return (program, *arguments)


def whole(quantity: quantities.Quantity) -> BeforeValidator:
    return BeforeValidator(lambda value: round(quantity(value)))


AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
AnyPath = Annotated[Path, BeforeValidator(resolve_path)]
ExistingFile = Annotated[Path, BeforeValidator(_existing_file)]
Command = Annotated[tuple[str, ...], BeforeValidator(_command)]
Seconds = Annotated[float, BeforeValidator(lambda value: quantities.duration(value))]
Bytes = Annotated[int, whole(quantities.size)]
Time = Annotated[float, BeforeValidator(quantities.parse_time)]
