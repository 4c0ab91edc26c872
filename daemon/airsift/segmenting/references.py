"""The true layers of a recording, from any of the formats that `airsift segment` writes."""

import csv
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePath

import msgspec

from airsift.errors import InputError
from airsift.label_files import Region, read_label_file, read_labels_whole
from airsift.segmenting.formats import CSV_COLUMNS, JSON_FORMAT, Format, rttm_name
from airsift_dsp.layers.stretches import LAYERS, Layers, union

_SLACK_S = 2.0
_WORDS = (*LAYERS, "silence")


class _Entry(msgspec.Struct):
    """Of `segment`'s JSON. A recording's sidecar fits too."""

    layers: dict[str, list[tuple[float, float]]]
    file: str = ""
    format: int = JSON_FORMAT


def reference_for(audio: Path) -> Path:
    """The labels beside a recording, under its name with or without its suffix.

    JSON is not looked for: beside an archive's recording, it holds what airsift itself found.
    """
    suffixes = [kind.suffix for kind in Format if kind != Format.JSON]
    names = {stem + suffix for stem in (audio.stem, audio.name) for suffix in suffixes}
    found = sorted(path for name in names if (path := audio.parent / name).is_file())
    if not found:
        raise InputError(f"{audio} has no labels. Export them from Audacity as {audio.stem}.txt")
    if len(found) > 1:
        raise InputError(f"both {found[0]} and {found[1]} may be the labels of {audio}. Move one")
    return found[0]


def read_reference(path: Path, audio: Path) -> Layers:
    """A label may name several layers, as "speech + music" does. Telephone is speech as well."""
    layers: Layers = {layer: [] for layer in LAYERS}
    for start_s, end_s, text in _regions(path, audio):
        words = re.findall(r"\w+", text.casefold().replace("_", " "))
        if not words or not set(words) <= set(_WORDS):
            raise InputError(
                f"{path}: the label {text[:60]!r} at {start_s:g} s is no layer."
                f" Use {', '.join(_WORDS[:-1])} or {_WORDS[-1]}, and join several with +"
            )
        if not 0 <= start_s <= end_s < math.inf:
            raise InputError(f"{path}: a label runs from {start_s:g} s to {end_s:g} s. Correct it")
        for layer in LAYERS:
            if layer in words or (layer == "speech" and "telephone" in words):
                layers[layer].append((start_s, end_s))
    return {layer: union(stretches) for layer, stretches in layers.items()}


def _regions(path: Path, audio: Path) -> list[Region]:
    text = read_labels_whole(path).decode("utf-8-sig", errors="surrogateescape")
    first_words = set(re.findall(r"\w+", text.lstrip().partition("\n")[0].casefold()))
    if path.suffix.lower() == Format.RTTM.suffix:
        named = _from_rttm(text)
    elif path.suffix.lower() == Format.JSON.suffix:
        named = _from_json(text)
    elif first_words >= set(CSV_COLUMNS):
        named = _from_csv(text)
    else:
        return read_label_file(path)
    by_name = defaultdict(list)
    try:
        for name, region in named:
            by_name[name].append(region)
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}: {error}. Write it as `airsift segment` does") from None
    return by_name[_name_of(audio, list(by_name), path)] if by_name else []


def _name_of(audio: Path, names: list[str], path: Path) -> str:
    """Which of the recordings in a label file is `audio`. It may have been moved or renamed."""
    if len(names) == 1:
        return names[0]
    here = [name for name in names if Path(name).absolute() == audio.absolute()]
    alike = [n for n in names if PurePath(n).name == audio.name or n == rttm_name(audio.name)]
    if len(matches := here or alike) != 1:
        raise InputError(f"{path} names {len(matches)} recordings like {audio}. It must name one")
    return matches[0]


def _from_rttm(text: str) -> Iterator[tuple[str, Region]]:
    for number, line in enumerate(text.splitlines(), 1):
        if (fields := line.split()) and not fields[0].startswith((";", "#", "SPKR-INFO")):
            try:
                _, name, _, start, duration, _, _, layer, *_ = fields
                yield name, Region(float(start), float(start) + float(duration), layer)
            except ValueError:
                raise ValueError(f"line {number} is not RTTM") from None


def _from_json(text: str) -> Iterator[tuple[str, Region]]:
    entries = msgspec.json.decode(text, type=list[_Entry] | _Entry)
    for entry in entries if isinstance(entries, list) else [entries]:
        if entry.format != JSON_FORMAT:
            raise ValueError(f"it has format {entry.format}, not {JSON_FORMAT}")
        for layer, stretches in entry.layers.items():
            yield from ((entry.file, Region(*stretch, layer)) for stretch in stretches)


def _from_csv(text: str) -> Iterator[tuple[str, Region]]:
    """A spreadsheet may have saved it with semicolons and decimal commas, or with tabs."""
    lines = text.lstrip().splitlines(keepends=True)
    rows = csv.reader(lines, delimiter=max(",;\t", key=lines[0].count), skipinitialspace=True)
    heading = [cell.strip().casefold() for cell in next(rows)]
    for row in rows:
        if any(map(str.strip, row)):
            try:
                name, start, end, layer = (row[heading.index(column)] for column in CSV_COLUMNS)
                start_s, end_s = (float(time.replace(",", ".")) for time in (start, end))
            except (IndexError, ValueError):
                raise ValueError(f"line {rows.line_num} is not {', '.join(CSV_COLUMNS)}") from None
            yield name, Region(start_s, end_s, layer)


def check_length(layers: Layers, duration_s: float, path: Path, audio: Path) -> None:
    """Labels far beyond the end are those of another recording, or are not in seconds."""
    last_s = max((stretches[-1][1] for stretches in layers.values() if stretches), default=0)
    if last_s > duration_s + _SLACK_S:
        raise InputError(
            f"{path} has labels up to {last_s:g} s, but {audio} lasts {duration_s:.1f} s."
            " Check that they belong together"
        )
