"""What the files of the detector's models and of the segmenter's have in common."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from airsift.archive import durable
from airsift.errors import InputError
from airsift.user_files import read_small_file

FORMAT = 1

_Document = TypeVar("_Document", bound="Versioned")
_Model = TypeVar("_Model")


class Versioned(msgspec.Struct):
    format: int


def read_model_file(
    path: Path, kind: type[_Document], build: Callable[[_Document], _Model], remedy: str
) -> _Model:
    """`build` raises KeyError or ValueError if the document makes no model."""
    content = read_small_file(path, "a model", max_mb=64)
    try:
        if (version := msgspec.json.decode(content, type=Versioned).format) != FORMAT:
            raise ValueError(f"it has format {version}, and this airsift reads format {FORMAT}")
        return build(msgspec.json.decode(content, type=kind))
    except (KeyError, ValueError) as error:
        raise InputError(
            f"{path} is damaged or is not a model of this kind ({error}): {remedy}"
        ) from error


def write_model_file(path: Path, document: Versioned) -> None:
    """Replaces `path` in one step, so that no reader finds half a model."""
    try:
        durable.replace(path, msgspec.json.format(msgspec.json.encode(document)) + b"\n")
    except OSError as error:
        raise InputError(f"cannot write {path} ({error.strerror}): choose another place") from error
