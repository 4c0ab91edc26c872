"""Adding a sound to the library, from any audio or from a range of the archive."""

import fcntl
import math
import os
import secrets
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import get_args

import msgspec
import numpy as np

from airsift.archive import durable, layout
from airsift.archive.codecs import Pcm, to_audio, to_pcm, write_audio
from airsift.archive.index import Selection
from airsift.archive.kept import find_kept, read_kept
from airsift.archive.storage import Claim
from airsift.errors import InputError
from airsift.sounds import library
from airsift.sounds.fingerprints import save_fingerprint
from airsift.sounds.library import DEFAULT_RECORD_S, Action, Sound
from airsift.sounds.reel import DRIFT_S
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio
from airsift_dsp.sounds.fingerprint import fingerprint
from airsift_dsp.sounds.suitability import flaw

LONGEST_CLIP_S = 600
TOO_LONG = f"a clip may last {LONGEST_CLIP_S // 60} minutes. Cut it down to the sound itself"
_MOST_SOUNDS_S = 10 * 3600  # about 250 MB of the daemon's memory
_LONGEST_NAME = 200
_CLIP_PEAK = 0.9


def add_sound(
    root: Path,
    name: str,
    audio: Audio,
    action: Action,
    *,
    stations: Sequence[str] = (),
    record_s: float | None = None,
) -> Sound:
    """With no stations named, it is for all. Raises InputError, with the reason, if refused."""
    sound = Sound(
        id=secrets.token_hex(8),
        name=_checked_name(name),
        action=action,
        record_s=_checked_record_s(action, record_s),
        stations=tuple(dict.fromkeys(stations)),
        duration_s=round(len(audio) / AUDIO_RATE_HZ, 3),
        added=datetime.now(UTC).replace(microsecond=0),
    )
    if sound.duration_s > LONGEST_CLIP_S:
        raise InputError(TOO_LONG)
    if not math.isfinite(peak := float(np.abs(audio).max(initial=0))):
        raise InputError("the clip is damaged: some samples are not numbers. Save it again")
    # A decoded MP3 often peaks above full scale.
    pcm = to_pcm(audio * np.float32(min(1, _CLIP_PEAK / (peak or 1))))
    if reason := flaw(clip := fingerprint(to_audio([pcm]))):
        raise InputError(f"the clip {reason}. Use a longer or livelier part of the sound")
    with _editing(root), ExitStack() as unless_done:
        _check_room(library.list_sounds(root), sound)
        for path in (library.clip_path, library.fingerprint_path):
            unless_done.callback(path(root, sound).unlink, missing_ok=True)
        write_audio(library.clip_path(root, sound), "flac", [pcm])
        durable.sync(library.clip_path(root, sound))
        save_fingerprint(root, sound, clip)
        entry = msgspec.json.format(msgspec.json.encode(sound), indent=1) + b"\n"
        durable.replace(library.entry_path(root, sound), entry)
        unless_done.pop_all()
    return sound


def read_range(root: Path, station: str, start: float, end: float) -> Audio:
    """What a station aired between two times. Raises InputError unless all of it was kept."""
    if not start < end:
        raise InputError("the range is empty. Select the whole of the sound")
    if end - start > LONGEST_CLIP_S:
        raise InputError(TOO_LONG)
    pieces: list[Pcm] = []
    reached = start
    for recording in find_kept(root, Selection([station], start, end)):
        runs_on = abs(recording.start - reached) < DRIFT_S
        if runs_on or (not pieces and recording.start <= start):
            pieces += read_kept(root, recording, recording.start if pieces else start, end)
            reached = recording.end
    if not pieces or reached < end - DRIFT_S:
        raise InputError(
            f"no recording of {station} holds {layout.iso_time(reached)}. Select audio "
            "that was kept, or keep everything until the sound airs again"
        )
    return to_audio(pieces)


def _checked_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name.strip())
    if not layout.is_printable(name):
        raise InputError("a sound's name must be printable text. Choose another")
    if len(name) > _LONGEST_NAME:
        raise InputError(f"a sound's name may have {_LONGEST_NAME} characters. Shorten it")
    return name


def _checked_record_s(action: Action, record_s: float | None) -> float | None:
    if action not in get_args(Action):
        raise InputError(f"there is no action '{action}'. Use record, drop or mark")
    if action != "record":
        if record_s is not None:
            raise InputError(f"a time to record means nothing to '{action}'. Leave it out")
        return None
    if record_s is not None and not 1 <= record_s <= layout.DAY_S:
        raise InputError("the time to record is out of range. Give one from 1 s to 24 h")
    return record_s or DEFAULT_RECORD_S


def _check_room(sounds: Sequence[Sound], new: Sound) -> None:
    for sound in sounds:
        if library.same_name(sound.name, new.name):
            raise InputError(f"there is a sound '{sound.name}'. Remove it, or use another name")
    if sum(sound.duration_s for sound in (*sounds, new)) > _MOST_SOUNDS_S:
        raise InputError(
            f"the library holds {_MOST_SOUNDS_S // 3600} hours of clips at most. Remove some"
        )


@contextmanager
def _editing(root: Path) -> Iterator[None]:
    """Makes the library's folder, and keeps any other process from adding the same name."""
    folder, own = library.folder(root), layout.own_folder(root)
    missing = [path for path in (*reversed(root.parents), root, own, folder) if not path.exists()]
    if own in missing:
        with Claim(root, unattended=True):  # creates the archive, unless its disk is away
            pass
    durable.make_folder(root, folder)
    if os.geteuid() == 0:  # after `sudo`, the daemon's own user must still be able to write
        for made in missing:
            above = made.parent.stat()
            with suppress(PermissionError):  # FAT has no owners
                os.chown(made, above.st_uid, above.st_gid, follow_symlinks=False)
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)
