"""Other people's recordings, as the pipeline's audio.

for path in find_audio_files(["talk.mp3", "old-tapes/"]):
    for audio in read_audio_file(path):
        ...
"""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeAlias

import av
from av.container import InputContainer

from airsift.decoding import Decoding, packets_duration_s
from airsift.errors import InputError
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio

log = logging.getLogger(__name__)

FilePath: TypeAlias = str | os.PathLike[str]
Progress: TypeAlias = Callable[[int], None] | None
"""Is told how many bytes of a file have been read."""

SUFFIXES = frozenset(
    {".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".au", ".caf", ".flac", ".mp2"}
    | {".mp3", ".ogg", ".oga", ".opus", ".aac", ".m4a", ".m4b", ".mp4", ".mka", ".webm", ".wma"}
    | {".amr", ".ts"}
)
"""What is taken from a folder. A file that is named is read whatever its suffix."""
_TAGS = (b"ID3", b"id3 ", b"TAG", b"APETAGEX", b"LIST")
_UTC_IN_NAME = re.compile(r"(?<!\d)\d{8}T\d{6}Z")
_NOTABLE_LOSS_S = 1.0
_PLACEHOLDER_BYTES = 0x7FFF_0000  # a program that writes to a pipe states some huge length


def find_audio_files(paths: Iterable[FilePath]) -> list[str]:
    """Each path as given, but a folder as the audio files at any depth in it, in order of name."""
    found = []
    for path in (os.fspath(path) for path in paths):
        files = list(_walk(path, ())) if path and Path(path).is_dir() else [path]
        if not files:
            raise InputError(f"there is no audio file in {path}. Name another folder")
        found += files
    return found


def _walk(folder: str, above: tuple[Path, ...]) -> Iterator[str]:
    if (real := Path(folder).resolve()) in above:  # a link that leads round in a circle
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield folder  # so that it is reported in its turn, like any file that cannot be read
        return
    for entry in entries:
        if entry.name.startswith("."):  # such as the "._talk.wav" that macOS leaves on a stick
            continue
        if entry.is_dir():
            yield from _walk(entry.path, (*above, real))
        elif Path(entry.name).suffix.lower() in SUFFIXES:
            yield entry.path


def read_audio_file(path: FilePath, progress: Progress = None) -> Iterator[Audio]:
    """In constant memory. Raises InputError if the file is broken, perhaps after some blocks.

    A file that is cut short or damaged in places gives what it still holds, and logs a warning.
    """
    with _opened(path) as container:
        decoding, samples = Decoding(container), 0
        for audio in decoding:
            samples += len(audio)
            if progress:
                progress(decoding.position_bytes)
            yield audio
        if not samples:
            raise ValueError("it holds no audio")
        if decoding.bad_packets > decoding.good_packets:
            raise ValueError("most of it is damaged")
        lost_s = decoding.damaged_s + _missing_s(container, Path(path), samples / AUDIO_RATE_HZ)
        if lost_s > _NOTABLE_LOSS_S:
            log.warning("%s is damaged or cut short: %.0f s are missing", os.fspath(path), lost_s)


def duration_of(path: FilePath) -> float:
    """In seconds. It counts packets, since a header's figure may be stale or a guess."""
    with _opened(path) as container:
        return packets_duration_s(container)


def start_of(path: FilePath) -> float:
    """The UTC time in its name or its tags, or else its modification time less its duration."""
    with _opened(path) as container:
        tagged = container.metadata.get("creation_time", "")
    for text in [*_UTC_IN_NAME.findall(Path(path).name), tagged]:
        with suppress(ValueError):
            stated = datetime.fromisoformat(text)
            # Without a zone it is not known; and recorders with no clock write 1904 or 1970.
            if stated.tzinfo and stated > datetime(1971, 1, 1, tzinfo=UTC):
                return stated.timestamp()
    return Path(path).stat().st_mtime - duration_of(path)


@contextmanager
def _opened(path: FilePath) -> Iterator[InputContainer]:
    name = os.fspath(path)
    # A name is never a URL, and a playlist that passes for a recording must not reach the network.
    options = {"protocol_whitelist": "file"}
    try:
        if (surplus_bytes := _wav_surplus_bytes(Path(name))) is not None:
            options["ignore_length"] = str(int(surplus_bytes > 0))
            # FFmpeg would spend 30 ms on each file, searching its samples for a hidden DTS stream.
            options["max_probe_packets"] = "1"
        with av.open(f"file:{name}", container_options=options, metadata_errors="ignore") as opened:
            if not opened.streams.audio:
                raise ValueError("it holds no audio")
            yield opened
    except OSError as error:
        raise InputError(f"cannot read {name} ({error.strerror}): check the path") from error
    except av.error.PatchWelcomeError as error:  # such as Ogg streams of two kinds in a chain
        raise InputError(f"cannot read {name} (FFmpeg cannot read all of it): split it") from error
    except (av.FFmpegError, ValueError) as error:
        cause = "it is not audio, or is damaged" if isinstance(error, av.FFmpegError) else error
        raise InputError(f"cannot read {name} ({cause}): check that it plays") from error


def _wav_surplus_bytes(path: Path) -> int | None:
    """How far a WAV file's audio goes past its stated end, as after a crash or beyond 4 GiB.

    Below zero, it was cut short. None if it is no WAV file.
    """
    if path.is_fifo():  # looking would use up its first bytes
        return None
    with path.open("rb") as file:
        head = file.read(12)
        stated_bytes = 8 + int.from_bytes(head[4:8], "little")
        if head[:4] != b"RIFF" or head[8:] != b"WAVE":
            return None
        surplus_bytes = file.seek(0, os.SEEK_END) - stated_bytes
        if surplus_bytes < 0:
            return 0 if stated_bytes > _PLACEHOLDER_BYTES else surplus_bytes
        file.seek(stated_bytes)
        beyond = file.read(16)
    return surplus_bytes if len(beyond) == 16 and not beyond.lstrip(b"\0").startswith(_TAGS) else 0


def _missing_s(container: InputContainer, path: Path, heard_s: float) -> float:
    """Of the length in the header, for the formats that state it exactly."""
    stream, formats = container.streams.audio[0], container.format.name.split(",")
    if "wav" in formats and stream.bit_rate:
        return max(0, -8 * (_wav_surplus_bytes(path) or 0) / stream.bit_rate)
    if "flac" in formats or "m4a" in formats:
        return max(0, float((stream.duration or 0) * (stream.time_base or 0)) - heard_s)
    return 0
