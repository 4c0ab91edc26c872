"""The operator's star and note on a recording: a small file beside it, so no index holds them."""

from pathlib import Path

import msgspec

from airsift.archive import durable

SUFFIX = ".note"


class Note(msgspec.Struct, frozen=True, kw_only=True):
    format: int = 1
    starred: bool = False
    text: str = ""


def read_note(audio: Path) -> Note:
    try:
        return msgspec.json.decode(audio.with_suffix(SUFFIX).read_bytes(), type=Note)
    except FileNotFoundError:
        return Note()
    except (msgspec.DecodeError, UnicodeDecodeError):
        return Note(starred=True)  # someone cared about this recording: let retention spare it


def write_note(audio: Path, note: Note) -> None:
    durable.replace(audio.with_suffix(SUFFIX), msgspec.json.encode(note))
