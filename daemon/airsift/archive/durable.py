"""Writing that survives a power cut."""

import os
import secrets
from pathlib import Path


def sync(path: Path) -> None:
    """Forces a file, or a folder's list of names, onto the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(root: Path, folder: Path) -> None:
    """Creates `folder` below `root`, but never `root`, which may be an unmounted disk."""
    if folder != root and not folder.is_dir():
        make_folder(root, folder.parent)
        folder.mkdir(exist_ok=True)
        sync(folder.parent)


def replace(path: Path, data: bytes, *, temporary: Path | None = None) -> None:
    """Readers see the old content or the new, and never a part."""
    temporary = temporary or path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        temporary.write_bytes(data)
        sync(temporary)
        temporary.replace(path)
    except OSError as error:  # the temporary name would mean nothing to the user
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        temporary.unlink(missing_ok=True)
    sync(path.parent)
