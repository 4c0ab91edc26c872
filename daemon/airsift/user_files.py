"""Files that the user names: small ones to read, and new ones to write."""

import os
from pathlib import Path

from airsift.errors import InputError


def read_small_file(path: Path, kind: str, max_mb: int) -> bytes:
    """The limit stops a recording that was named by mistake from being read as `kind`."""
    try:
        with path.open("rb") as file:
            content = file.read(max_mb * 10**6 + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read {kind} ({error.strerror}). Check the path") from None
    if len(content) > max_mb * 10**6:
        raise InputError(f"{path}: over {max_mb} MB, too large for {kind}. Name the right file")
    return content


def check_folder_of(path: Path) -> None:
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}. Create it, or choose another")


def check_free(path: Path) -> None:
    """A link counts too, even one that leads nowhere: writing would follow it."""
    if os.path.lexists(path):
        raise InputError(f"{path} exists. Remove it, or choose another name")
