"""What a user says is in a recording: by the folder that it is in, or by labels beside it."""

import math
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from airsift.archive.timeline import Label
from airsift.audio_files import find_audio_files
from airsift.errors import InputError
from airsift.label_files import read_label_file
from airsift.training.labels import Class, overlay

CLASSES: dict[str, Class] = {
    "speech": "speech",
    "speech_over_music": "speech",
    "talk": "speech",
    "telephone": "speech",
    "garbage": "garbage",
    "music": "garbage",
    "noise": "garbage",
    "silence": "garbage",
}
"""The words that name a folder or a label, in any case."""
_BENEATH_TALK = ("music", "noise")  # as layers: where talk is labelled too, it is talk over them
_HOW = (
    "Put it in a folder named speech or garbage, or put its Audacity labels beside it as NAME.txt"
)


def find_truth(paths: Sequence[str], unlabelled: Class | None) -> dict[str, list[Label]]:
    """Each recording's labels, in seconds from its start, in order and without overlaps."""
    truth: dict[str, list[Label]] = {}
    seen, unknown = set(), []
    for given, path in _recordings(paths):
        if (real := Path(path).resolve()) in seen:  # twice, it would be tested on itself
            continue
        seen.add(real)
        if (labels := _labels_of(Path(path), Path(given), unlabelled)) is None:
            unknown.append(path)
        else:
            truth[path] = labels
    if unknown:
        others = f", nor do {len(unknown) - 1} more" if unknown[1:] else ""
        raise InputError(f"{unknown[0]} has no labels{others}. {_HOW}")
    return truth


def _recordings(paths: Sequence[str]) -> Iterator[tuple[str, str]]:
    for given in paths:
        if not Path(given).exists():
            raise InputError(f"there is no {given}. Check the path")
        if Path(given).suffix.lower() != ".txt":  # as `*` names them, with their recordings
            yield from ((given, path) for path in find_audio_files([given]))


def _labels_of(audio: Path, given: Path, unlabelled: Class | None) -> list[Label] | None:
    whole = _folder_class(audio, given)
    names = (audio.with_suffix(".txt"), audio.with_suffix(".TXT"), Path(f"{audio}.txt"))
    file = next((name for name in names if name.is_file()), None)
    if file and not (whole and _is_transcript(file)):
        return overlay([Label(0, math.inf, unlabelled), *_read(file)])
    return [Label(0, math.inf, whole)] if whole else None


def _folder_class(audio: Path, given: Path) -> Class | None:
    """The nearest folder that names one. Folders above what was given say nothing."""
    depth = max(1, len(audio.parts) - len(given.parts))
    folders = reversed(Path(os.path.abspath(audio)).parent.parts[-depth:])  # noqa: PTH100
    return next(filter(None, (CLASSES.get(_word(folder)) for folder in folders)), None)


def _is_transcript(file: Path) -> bool:
    """Speech corpora keep the words spoken in NAME.txt, with no table of times."""
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        return not re.search(r"^\W*\d[\d.,:]*\W+\d", text.read(4096), re.MULTILINE)


def _read(file: Path) -> list[Label]:
    """Lowest first: where labels overlap, the shorter one is the correction."""
    regions = [region._replace(text=_word(region.text)) for region in read_label_file(file)]
    for start_s, _, word in regions:
        if word not in CLASSES:
            raise InputError(
                f"{file}: the label at {start_s:g} s is {word[:60]!r}."
                f" Name it one of: {', '.join(CLASSES)}"
            )
    regions.sort(key=lambda r: (r.text not in _BENEATH_TALK, r.start_s - r.end_s, CLASSES[r.text]))
    return [Label(start_s, end_s - start_s, CLASSES[word]) for start_s, end_s, word in regions]


def _word(text: str) -> str:
    return "_".join(text.casefold().replace("-", " ").split())
