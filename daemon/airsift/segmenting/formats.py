"""Layers as text: CSV, RTTM, Audacity labels or JSON."""

import csv
import io
import json
import re
from enum import StrEnum
from pathlib import PurePath
from typing import TYPE_CHECKING

from airsift.label_files import Region, format_labels

if TYPE_CHECKING:
    from airsift_dsp.layers.stretches import Layers

JSON_FORMAT = 1
CSV_COLUMNS = ("file", "start_s", "end_s", "layer")


class Format(StrEnum):
    CSV = "csv"
    RTTM = "rttm"
    AUDACITY = "audacity"
    JSON = "json"

    @property
    def suffix(self) -> str:
        return ".txt" if self == Format.AUDACITY else f".{self}"


class Document:
    """One text about any number of recordings: `opening`, `add` for each, and `closing`."""

    def __init__(self, kind: Format) -> None:
        self._kind, self._separator = kind, "\n"
        self.opening, self.closing = {
            Format.CSV: (",".join(CSV_COLUMNS) + "\n", ""),
            Format.JSON: ("[", "\n]\n"),
        }.get(kind, ("", ""))

    def add(self, path: str, layers: "Layers") -> str:
        regions = sorted(Region(*pair, layer) for layer in layers for pair in layers[layer])
        match self._kind:
            case Format.CSV:
                text = io.StringIO()
                rows = ((path, f"{r.start_s:.3f}", f"{r.end_s:.3f}", r.text) for r in regions)
                csv.writer(text, lineterminator="\n").writerows(rows)
                return text.getvalue()
            case Format.RTTM:
                return "".join(
                    f"SPEAKER {rttm_name(path)} 1 {start_s:.3f} {end_s - start_s:.3f}"
                    f" <NA> <NA> {layer} <NA> <NA>\n"
                    for start_s, end_s, layer in regions
                )
            case Format.AUDACITY:
                return format_labels(regions)
            case Format.JSON:
                before, self._separator = self._separator, ",\n"
                return before + json.dumps({"format": JSON_FORMAT, "file": path, "layers": layers})


def rttm_name(path: str) -> str:
    """RTTM names a recording without its folder or suffix, and splits its fields at spaces."""
    return re.sub(r"\s", "_", PurePath(path).stem)
