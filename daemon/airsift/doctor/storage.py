"""Can recordings be written where the config says?"""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from airsift.archive import layout
from airsift.archive.storage import room_bytes
from airsift.config.schema import Config
from airsift.doctor.finding import Finding, fault, ok, warning
from airsift.doctor.kernel import Kernel
from airsift.doctor.unit import Account, Unit
from airsift.health.status import DiskStatus

_FOR_OTHER_DISKS = ("/mnt", "/media", "/run/media")
# What deploy/airsift.service makes read-only or private.
CLOSED_TO_THE_SERVICE = (
    *("/boot", "/efi", "/etc", "/usr"),
    *("/home", "/root", "/run/user"),
    *("/tmp", "/var/tmp"),
)


def check_storage(
    config: Config, kernel: Kernel, account: Account, unit: Unit | None, live: DiskStatus | None
) -> Iterator[Finding]:
    """Gives the first fault only, since the later ones follow from it."""
    root = Path(os.path.realpath(config.storage.path))
    existing = next(folder for folder in (root, *root.parents) if os.path.exists(folder))  # noqa: PTH110 (never raises)
    found = (
        _closed(root, unit)
        or _unmounted(root, kernel)
        or _read_only(existing)
        or _denied(root, existing, config, account)
        or _full(existing, config)
    )
    if found:
        yield found
    elif live and live.problem:
        cure = "if the disk is in order now: sudo systemctl restart airsift"
        yield fault("storage", f"{root}: {live.problem}", cure)
    elif _is_below(root, _FOR_OTHER_DISKS) and existing.stat().st_dev == Path("/").stat().st_dev:
        yield warning("storage", f"{root} is on the system's own disk", "mount the disk it is for")
    else:
        free_gb = max(0, room_bytes(existing, config.storage.min_free_bytes)[0]) / 1e9
        yield ok("storage", f"{root}, {free_gb:,.1f} GB free")


def _is_below(path: Path, folders: tuple[str, ...]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _closed(root: Path, unit: Unit | None) -> Finding | None:
    if unit and _is_below(root, CLOSED_TO_THE_SERVICE) and not unit.grants(root):
        cure = "set storage.path to a folder in /var/lib/airsift, or on a disk of its own"
        return fault("storage", f"the service's sandbox keeps it from writing to {root}", cure)
    return None


def _unmounted(root: Path, kernel: Kernel) -> Finding | None:
    for line in "".join(kernel.read("etc/fstab")).splitlines():
        match line.partition("#")[0].split():
            case [_, written, *_]:
                point = Path(written.replace(r"\040", " "))
                if root.is_relative_to(point) and not os.path.ismount(os.path.realpath(point)):
                    cure = f"plug it in, and run: sudo mount {shlex.quote(str(point))}"
                    return fault("storage", f"the disk for {point} is not mounted", cure)
    return None


def _read_only(folder: Path) -> Finding | None:
    if os.statvfs(folder).f_flag & os.ST_RDONLY:
        cure = "Linux does this to a failing disk. See `sudo dmesg`, run fsck, and mount it again"
        return fault("storage", f"the disk of {folder} is read-only", cure)
    return None


def _denied(root: Path, existing: Path, config: Config, account: Account) -> Finding | None:
    user, quoted = account.name, shlex.quote(str(root))
    if not existing.is_dir():
        return fault("storage", f"{existing} is a file", "set storage.path to a folder")
    for folder in reversed((root.parent, *root.parent.parents)):
        if existing.is_relative_to(folder) and account.is_denied(folder, "x"):
            cure = f"mount the disk in /mnt, or run: sudo chmod o+x {shlex.quote(str(folder))}"
            return fault("storage", f"the user {user} may not enter {folder}", cure)
    inner = [layout.own_folder(root), *(root / station for station in config.stations)]
    for folder in (existing, *filter(os.path.isdir, inner)):
        if account.is_denied(folder, "w"):
            return fault(
                "storage",
                f"the user {user} may not write to {folder}",
                f"with the disk mounted: sudo mkdir -p {quoted}; sudo chown -R {user}: {quoted}. "
                f"For exFAT or NTFS, mount with the option uid={user} instead",
            )
    return None


def _full(folder: Path, config: Config) -> Finding | None:
    storage = config.storage
    if storage.when_full == "wait" and room_bytes(folder, storage.min_free_bytes)[0] < 0:
        cure = "move recordings away, or set `when_full: delete_oldest` under storage"
        return fault("storage", f"the disk of {folder} is full, so recording waits", cure)
    return None
