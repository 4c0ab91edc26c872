"""The JSON file beside each recording. `docs/archive.md` gives the format."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from airsift.archive import small_files
from airsift.archive.layout import AudioFormat

FORMAT = 1
_PADDING_S = 10.0  # at most: one chunk, and the part of the next that comes before the talk
_FADE_S = 2.0

Layer = Literal["speech", "music", "noise", "telephone"]


class Rds(msgspec.Struct, frozen=True):
    """What the broadcaster says of itself. Anyone with a transmitter can write these."""

    pi: str
    name: str | None
    programme_type: int | None
    radiotext: str | None


class MedianReception(msgspec.Struct, frozen=True):
    level_dbfs: float
    snr_db: float
    offset_hz: int
    pilot: bool


class Sidecar(msgspec.Struct, frozen=True, kw_only=True):
    format: Annotated[int, msgspec.Meta(le=FORMAT)] = FORMAT
    id: str
    station: str
    frequency_hz: int | None
    source: str | None = None
    """The file or stream that the audio came from, where it was not a frequency."""
    start: Annotated[datetime, msgspec.Meta(tz=True)]
    clock_synchronised: bool | None
    """None where the time came from a file, and not from this computer's clock."""
    age_clock: float | None = None
    offset_s: float
    duration_s: float
    sample_rate: int
    codec: AudioFormat
    size_bytes: int
    sha256: str
    model: str | None
    scores: list[float | None]
    reception: MedianReception | None = None
    rds: Rds | None = None
    layers: dict[Layer, list[tuple[float, float]]] | None = None
    """For each layer, its stretches in seconds from the start of the recording."""

    def main_layers(self) -> list[Layer]:
        """Without the music or noise that is only in the padding, where nearly all have some."""
        layers = self.layers or {}
        start_s, end_s = 0.0, self.duration_s
        if speech := layers.get("speech"):
            start_s = min(speech[0][0] + _FADE_S, _PADDING_S)
            end_s = max(speech[-1][1] - _FADE_S, end_s - _PADDING_S)

        def counts(layer: Layer, stretch: tuple[float, float]) -> bool:
            return layer in ("speech", "telephone") or (stretch[0] < end_s and stretch[1] > start_s)

        return [layer for layer in layers if any(counts(layer, each) for each in layers[layer])]

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n"


def read_sidecar(path: Path) -> Sidecar | None:
    """None if there is no such file, or if it is not one of ours."""
    return small_files.load(path, Sidecar)
