"""The JSON file beside each recording. `docs/archive.md` gives the format."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from airsift.archive import small_files
from airsift.archive.layout import AudioFormat

FORMAT = 1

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

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n"


def read_sidecar(path: Path) -> Sidecar | None:
    """None if there is no such file, or if it is not one of ours."""
    return small_files.load(path, Sidecar)
