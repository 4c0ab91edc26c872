"""A recorded capture."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from airsift.errors import InputError
from airsift.sources.source import BUFFER_SAMPLES, Samples, SourceError
from airsift.sources.stated import INT24, Extent, Stated, stated_by_name
from airsift.sources.wav import is_wav, read_wav

_RATES_HZ = (225_000, 64_000_000)
_RECEIVER_TYPES = [np.dtype(name) for name in ("u1", "i1", "i2", "i4", "f4")]


class UnstatedError(InputError):
    """Something about a capture is unknown. `key` is the receiver's key that would state it."""

    def __init__(self, cause: str, key: str, choices: str = "") -> None:
        super().__init__(f"{cause}. Set `{key}`{choices}")
        self.cause, self.key, self.choices = cause, key, choices


def require(name: object, stated: Stated) -> tuple[str, int, int]:
    """The type of a component, the centre and the rate."""
    if stated.component is None:
        choices = ": cu8 (as rtl_sdr writes), cs8, cs16 or cf32"
        raise UnstatedError(f"{name} does not state its format", "format", choices)
    if stated.sample_rate_hz is not None and not (
        _RATES_HZ[0] <= stated.sample_rate_hz <= _RATES_HZ[1]
    ):
        raise InputError(
            f"{name} has {stated.sample_rate_hz:,} samples a second, and FM needs 225,000 to "
            "64 million. For audio, use `airsift sift`"
        )
    if stated.center_hz is None:
        raise UnstatedError(f"{name} does not state its centre frequency", "center")
    if stated.sample_rate_hz is None:
        raise UnstatedError(f"{name} does not state its rate", "sample_rate")
    return stated.component, stated.center_hz, stated.sample_rate_hz


@dataclass(frozen=True)
class IqFile:
    extent: Extent
    component: str
    center_hz: int
    sample_rate_hz: int
    start: float

    @classmethod
    def describe(cls, path: Path, given: Stated) -> "IqFile":
        """Completes what the user has said of a file with what its header and its name say."""
        try:
            if not path.is_file():
                raise InputError(
                    f"there is no file {path}. Write rtlsdr, rtl_tcp://host:1234 or a file"
                )
            extent, stated = _read_header(path, given)
            stat = extent.path.stat()
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
        stated = given | stated | stated_by_name(path)
        component, center_hz, rate_hz = require(path, stated)
        if (start := stated.start) is None:
            size_bytes = extent.size_bytes or stat.st_size - extent.offset_bytes
            start = stat.st_mtime - size_bytes / sample_bytes(component) / rate_hz
        return cls(extent, component, center_hz, rate_hz, start)

    def open(self) -> "IqFileFeed":
        return IqFileFeed(self)

    def __str__(self) -> str:
        return str(self.extent.path)


def _read_header(path: Path, given: Stated) -> tuple[Extent, Stated]:
    if path.name.endswith((".sigmf.gz", ".sigmf.xz", ".sigmf.zip")):
        raise InputError(f"{path} is compressed. Unpack it")
    in_pair = path.suffix.startswith(".sigmf-") and path.with_suffix(".sigmf-meta").exists()
    if in_pair or path.suffix == ".sigmf":
        from airsift.sources.sigmf_meta import read_sigmf  # its package is slow to import

        return read_sigmf(path, given)
    if not is_wav(path):
        return Extent(path), Stated()
    extent, stated = read_wav(path)
    # A header's time names no zone, and a name's can.
    return extent, Stated(start=stated_by_name(path).start) | stated


class IqFileFeed:
    def __init__(self, source: IqFile) -> None:
        extent, self._component = source.extent, source.component
        self._left_bytes = math.inf if extent.size_bytes is None else extent.size_bytes
        try:
            self._file = extent.path.open("rb")
            self._file.seek(extent.offset_bytes)
        except OSError as error:
            raise SourceError(f"cannot open {source}: {error.strerror}") from None

    def read(self) -> Samples | None:
        size = min(4 * BUFFER_SAMPLES * sample_bytes(self._component), self._left_bytes)
        data = np.empty(int(size), np.uint8)
        try:
            count = self._file.readinto(data.data)
        except OSError as error:
            raise SourceError(f"cannot read {self._file.name}: {error.strerror}") from None
        self._left_bytes -= count
        samples = to_samples(data[:count], self._component)
        return samples if len(samples) else None

    def close(self) -> None:
        self._file.close()


def sample_bytes(component: str) -> int:
    return 2 * (3 if component == INT24 else np.dtype(component).itemsize)


def to_samples(data: Samples, component: str) -> Samples:
    """The whole samples in these bytes, in a type that the receiver takes."""
    data = data[: len(data) - len(data) % sample_bytes(component)]
    if component == INT24:
        data, component = np.pad(data.reshape(-1, 3), ((0, 0), (1, 0))).ravel(), "<i4"
    samples = data.view(component).reshape(-1, 2)
    if samples.dtype in _RECEIVER_TYPES:
        return samples
    if samples.dtype.kind != "f":
        samples = samples / 2.0 ** (8 * samples.itemsize - 1) - (samples.dtype.kind == "u")
    return samples.astype(np.float32)
