"""One station's kept audio, joined into one file."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from airsift.archive.codecs import DAMAGE_REMEDY, Pcm, check_length, write_audio
from airsift.archive.index import Selection
from airsift.archive.kept import Kept, read_kept
from airsift.archive.layout import AudioFormat
from airsift.errors import InputError
from airsift_dsp.signals import AUDIO_RATE_HZ

_SLACK_S = 0.5


def joined_s(parts: Sequence[Kept], within: Selection) -> float:
    return sum(min(each.end, within.end) - max(each.start, within.start) for each in parts)


def write_joined(
    root: Path, parts: Sequence[Kept], within: Selection, target: Path, codec: AudioFormat
) -> None:
    """Writes what they hold within the selected time, one after another."""
    if len(stations := sorted({each.station for each in parts})) > 1:
        raise InputError(f"audio is joined for one station. Choose one of: {', '.join(stations)}")
    check_length(codec, joined_s(parts, within))

    def blocks() -> Iterator[Pcm]:
        for each in parts:
            with suppress(FileNotFoundError):  # moved away or deleted since it was found
                yield from _whole(root, each, within)

    write_audio(target, codec, blocks())


def _whole(root: Path, part: Kept, within: Selection) -> Iterator[Pcm]:
    missing_s = joined_s([part], within)
    for block in read_kept(root, part, within.start, within.end):
        missing_s -= len(block) / AUDIO_RATE_HZ
        yield block
    if missing_s > _SLACK_S:
        raise OSError(None, f"cut short: {DAMAGE_REMEDY}", str(part.path(root)))
