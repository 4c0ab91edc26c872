"""The library of known sounds, in the archive. `docs/sounds.md` gives the format.

    .sounds/ID.json             the name, and what to do when it airs
    .sounds/ID.flac             the clip
    .sounds/ID.fingerprint      a cache, made from the clip

A sound exists once its JSON file does, and never changes.
"""

import logging
import os
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import msgspec

from airsift.archive import durable
from airsift.archive.layout import comparable
from airsift.errors import InputError

log = logging.getLogger(__name__)

FORMAT = 1
DEFAULT_RECORD_S = 300.0

Action: TypeAlias = Literal["record", "drop", "mark"]


class Sound(msgspec.Struct, frozen=True, kw_only=True):
    format: Annotated[int, msgspec.Meta(le=FORMAT)] = FORMAT
    id: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]+\Z")]
    name: str
    action: Action
    record_s: float | None = None
    """For `record`: how long to keep, from the start of the match."""
    stations: tuple[str, ...] = ()
    """None named means all."""
    duration_s: float
    added: datetime

    def is_for(self, station: str) -> bool:
        return not self.stations or comparable(station) in map(comparable, self.stations)


def folder(root: Path) -> Path:
    return root / ".sounds"


def entry_path(root: Path, sound: Sound) -> Path:
    return folder(root) / f"{sound.id}.json"


def clip_path(root: Path, sound: Sound) -> Path:
    return folder(root) / f"{sound.id}.flac"


def fingerprint_path(root: Path, sound: Sound) -> Path:
    return folder(root) / f"{sound.id}.fingerprint"


def list_sounds(root: Path) -> list[Sound]:
    """In order of name. A file that cannot be read is logged, and passed over."""
    try:
        names = os.listdir(folder(root))  # noqa: PTH208 (`glob` would hide a failing disk)
    except (FileNotFoundError, NotADirectoryError):
        return []
    entries = (name for name in names if name.endswith(".json") and name[0] != ".")
    sounds = filter(None, (_read(folder(root) / name) for name in entries))
    return sorted(sounds, key=lambda sound: comparable(sound.name))


def find_sound(root: Path, name: str) -> Sound:
    """Whatever the name's case."""
    for sound in list_sounds(root):
        if same_name(sound.name, name):
            return sound
    raise InputError(f"there is no sound '{name}'. `airsift sounds list` shows their names")


def remove_sound(root: Path, name: str) -> Sound:
    """Its past airings stay in the timeline."""
    sound = find_sound(root, name)
    for path in (entry_path, clip_path, fingerprint_path):
        path(root, sound).unlink(missing_ok=True)
    durable.sync(folder(root))
    return sound


def same_name(one: str, other: str) -> bool:
    return comparable(one.strip()) == comparable(other.strip())


def _read(path: Path) -> Sound | None:
    try:
        sound = msgspec.json.decode(path.read_bytes(), type=Sound)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        log.warning("%s is damaged or from a newer airsift, and is left out: %s", path, error)
    except FileNotFoundError:  # it was removed just now
        pass
    except OSError as error:
        log.warning("%s cannot be read, and is left out: %s", path, error.strerror)
    else:
        return sound if sound.id == path.stem else None  # or else a copy, such as a backup
    return None
