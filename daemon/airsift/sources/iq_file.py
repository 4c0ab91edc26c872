"""A recorded capture."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from airsift.errors import InputError
from airsift.sources.source import BLOCK_SAMPLES, Samples, SourceError

_COMPONENT_TYPES = {"cu8": "u1", "cs8": "i1", "cs16": "<i2", "cf32": "<f4"}
_RTL_SDR_SUFFIXES = {"bin": "cu8", "dat": "cu8"}


@dataclass(frozen=True)
class IqFile:
    path: Path
    format: str
    center_hz: int
    sample_rate_hz: int
    start: float

    @classmethod
    def describe(
        cls,
        path: Path,
        sample_format: str | None,
        center_hz: int | None,
        sample_rate_hz: int | None,
        start: float | None,
    ) -> "IqFile":
        """Completes what the user has said of a file with what the file says."""
        if not path.is_file():
            raise InputError(
                f"there is no file {path}. Write rtlsdr, rtl_tcp://host:1234 or a file"
            )
        suffix = path.suffix.lower().lstrip(".")
        sample_format = sample_format or _RTL_SDR_SUFFIXES.get(suffix, suffix)
        if sample_format not in _COMPONENT_TYPES:
            raise InputError(
                f"{path} does not state its format. Set `format`: cu8, cs8, cs16, cf32"
            )
        if center_hz is None:
            raise InputError(f"{path} does not state its centre frequency. Set `center`")
        if sample_rate_hz is None:
            raise InputError(f"{path} does not state its rate. Set `sample_rate`")
        if start is None:
            stat = path.stat()
            sample_bytes = 2 * np.dtype(_COMPONENT_TYPES[sample_format]).itemsize
            start = stat.st_mtime - stat.st_size / sample_bytes / sample_rate_hz
        return cls(path, sample_format, center_hz, sample_rate_hz, start)

    def open(self) -> "IqFileFeed":
        return IqFileFeed(self)

    def __str__(self) -> str:
        return str(self.path)


class IqFileFeed:
    def __init__(self, source: IqFile) -> None:
        self._type = np.dtype(_COMPONENT_TYPES[source.format])
        try:
            self._file = source.path.open("rb")
        except OSError as error:
            raise SourceError(f"cannot open {source}: {error.strerror}") from None

    def read(self) -> Samples | None:
        block = np.empty((4 * BLOCK_SAMPLES, 2), self._type)
        try:
            count = self._file.readinto(block.data) // block[0].nbytes
        except OSError as error:
            raise SourceError(f"cannot read {self._file.name}: {error.strerror}") from None
        return block[:count] if count else None

    def close(self) -> None:
        self._file.close()
