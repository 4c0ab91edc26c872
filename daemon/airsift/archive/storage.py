"""The storage folder: is it there, is it ours alone, and has it room?"""

import errno
import fcntl
import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Self

from airsift.archive import durable, layout
from airsift.errors import InputError

_DEFAULT_FLOOR_BYTES = 500_000_000
_DEFAULT_FLOOR_SHARE = 0.05  # for disks so small that the default would be much of them


class Claim:
    """The sole right to record into a folder. The kernel frees it when its holder dies.

    An `unattended` claim remembers, outside the folder, that the folder was used. From then on
    its absence means an unmounted disk, and recording must not fill the disk beneath.
    """

    def __init__(self, root: Path, *, unattended: bool = False) -> None:
        self.root = root
        self._memory = _memory_of(root) if unattended else None
        self._mount: str | None = None
        self._lock: int | None = None
        if self._memory:
            with suppress(OSError):
                self._mount = self._memory.read_text()

    def secure(self) -> bool:
        """Makes sure of the claim, and returns whether it is a new one.

        Raises OSError while the disk is away, and InputError if another process holds it.
        """
        own = layout.own_folder(self.root)
        if self._lock is not None:
            with suppress(OSError):
                if os.path.samestat(os.fstat(self._lock), own.stat()):
                    return False
            self.release()
        if not own.is_dir():
            self._create()
        lock = os.open(own, os.O_RDONLY)  # a folder, so that this works on a read-only disk
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(lock)
            raise InputError(
                f"another airsift is recording into {self.root}. Stop it, or use another folder"
            ) from None
        self._lock, self._mount = lock, _mount_point(self.root)
        if self._memory:
            with suppress(OSError):  # with no home to write to, we remember only while we run
                self._memory.parent.mkdir(parents=True, exist_ok=True)
                durable.replace(self._memory, self._mount.encode())
        return True

    def release(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def __enter__(self) -> Self:
        self.secure()
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    def _create(self) -> None:
        if self._mount and not (self.root.is_dir() and _mount_point(self.root) == self._mount):
            remedy = f"mount its disk, or create {layout.own_folder(self.root)} to start afresh"
            raise OSError(errno.ENODEV, f"the storage folder is gone: {remedy}")
        layout.own_folder(self.root).mkdir(parents=True, exist_ok=True)


def _memory_of(root: Path) -> Path:
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
    folder = os.environ.get("STATE_DIRECTORY") or Path(home, "airsift")
    return Path(folder, "storage-folders", fingerprint(root))


def fingerprint(root: Path) -> str:
    """A short name for the folder at this path."""
    return hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:24]


def _mount_point(path: Path) -> str:
    path = path.resolve()
    return str(next(folder for folder in (path, *path.parents) if folder.is_mount()))


def room_bytes(root: Path, min_free_bytes: int | None) -> tuple[int, int]:
    """What may still be written before the floor is reached, and that floor."""
    usage = shutil.disk_usage(next(folder for folder in (root, *root.parents) if folder.exists()))
    if min_free_bytes is None:
        min_free_bytes = min(_DEFAULT_FLOOR_BYTES, int(_DEFAULT_FLOOR_SHARE * usage.total))
    return usage.free - min_free_bytes, min_free_bytes
