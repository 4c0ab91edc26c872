"""The metadata of a SigMF recording, or of an uncompressed SigMF archive."""

import json
import warnings
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sigmf
from sigmf.sigmffile import dtype_info, get_dataset_filename_from_metadata, get_sigmf_filenames

from airsift.errors import InputError
from airsift.sources.stated import Extent, Stated

_MAX_META_BYTES = 64_000_000
_MAX_PAUSE_S = 1.0


def read_sigmf(path: Path, given: Stated) -> tuple[Extent, Stated]:
    try:
        with warnings.catch_warnings(action="ignore"):  # of truncated data, which we can read
            extent, meta = _open_archive(path) if path.suffix == ".sigmf" else _open_pair(path)
        return extent, _stated(path, meta, given)
    except (InputError, OSError):
        raise
    except Exception as error:  # the package lets through whatever odd metadata may cause
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise InputError(f"{path} is not valid SigMF ({cause}). Mend its metadata") from None


def _open_archive(path: Path) -> tuple[Extent, Any]:
    meta = sigmf.fromarchive(path, skip_checksum=True)
    return Extent(path, meta.data_offset, meta.data_size_bytes), meta


def _open_pair(path: Path) -> tuple[Extent, Any]:
    """Not `sigmf.fromfile`, which refuses data that end in the middle of a sample."""
    names = get_sigmf_filenames(path)
    if names["meta_fn"].stat().st_size > _MAX_META_BYTES:
        raise InputError(f"{names['meta_fn']} is over 64 MB. Remove its annotations")
    document = json.loads(names["meta_fn"].read_bytes())
    meta = sigmf.SigMFFile(metadata=document)
    if (data := get_dataset_filename_from_metadata(names["meta_fn"], document)) is None:
        raise InputError(f"there is no file {names['data_fn']}. Put it beside its metadata")
    offset = int((meta.get_captures() or [{}])[0].get(sigmf.HEADER_BYTES_KEY, 0))
    trailing = int(meta.get_global_field(sigmf.TRAILING_BYTES_KEY, 0))
    if min(offset, trailing) < 0:
        raise ValueError("a negative number of bytes")
    size = max(0, data.stat().st_size - offset - trailing) if trailing else None
    return Extent(data, offset, size), meta


def _stated(path: Path, meta: Any, given: Stated) -> Stated:
    info = dtype_info(meta.get_global_field(sigmf.DATATYPE_KEY))
    if not info["is_complex"] or meta.get_global_field(sigmf.NUM_CHANNELS_KEY) != 1:
        raise InputError(f"{path} does not hold one channel of I and Q. Use another file")
    rate_hz = round(float(meta.get_global_field(sigmf.SAMPLE_RATE_KEY) or 0)) or None
    captures = meta.get_captures()
    centers = {round(float(c[sigmf.FREQUENCY_KEY])) for c in captures if c.get(sigmf.FREQUENCY_KEY)}
    if len(centers) > 1 or any(capture.get(sigmf.HEADER_BYTES_KEY) for capture in captures[1:]):
        raise InputError(f"{path} holds several captures. Split it into a file for each")
    starts = []
    if given.start is None and (clock_hz := given.sample_rate_hz or rate_hz):
        first = meta.get_global_field(sigmf.OFFSET_KEY)
        starts = [
            _time(capture[sigmf.DATETIME_KEY])
            - max(0, capture.get(sigmf.SAMPLE_START_KEY, 0) - first) / clock_hz
            for capture in captures
            if sigmf.DATETIME_KEY in capture
        ]
    if starts and max(starts) - min(starts) > _MAX_PAUSE_S:
        raise InputError(f"{path} has pauses between its captures. Set `start` to join them")
    component = info["component_dtype"].str
    return Stated(component, min(centers, default=None), rate_hz, starts[0] if starts else None)


def _time(text: str) -> float:
    """Not the package's parser, which refuses the "+00:00" that recorders do write."""
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
