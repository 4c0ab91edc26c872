"""The small JSON files that airsift keeps for itself."""

from pathlib import Path
from typing import TypeVar

import msgspec

from airsift.archive import durable

_T = TypeVar("_T")


def load(path: Path, kind: type[_T]) -> _T | None:
    """None if there is no such file, or if it is not one of ours. A failing disk raises."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (FileNotFoundError, IsADirectoryError, msgspec.DecodeError, UnicodeDecodeError):
        return None


def save(root: Path, path: Path, content: msgspec.Struct) -> None:
    """Makes its folder too, but never `root`."""
    durable.make_folder(root, path.parent)
    durable.replace(path, msgspec.json.encode(content))
