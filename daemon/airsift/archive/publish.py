"""From a finished spool to a recording and its sidecar, exactly once.

The audio gets its name when it is whole, then the sidecar does, and only then does the spool go.
After a crash at any step, publishing the same spool again finishes the job and doubles nothing.
"""

import hashlib
import logging
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from statistics import median_low

import msgspec
import numpy as np
from numpy.typing import NDArray

from airsift.archive import durable, layout
from airsift.archive.codecs import Pcm, stored_rate_hz, to_audio, write_audio
from airsift.archive.layout import AudioFormat
from airsift.archive.sidecar import Layer, MedianReception, Sidecar, read_sidecar
from airsift.archive.spool import Decided, read_spool
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio
from airsift_dsp.speech.frames import FrameClass

log = logging.getLogger(__name__)


def publish(root: Path, spool: Path, codec: AudioFormat) -> tuple[Path, Sidecar] | None:
    """Returns the audio file and its sidecar, or None if the spool holds nothing whole."""
    if (first := next(read_spool(spool), None)) is None:
        spool.unlink()
        return None
    folder = layout.day_folder(root, first.station, layout.day_of(first.chunk.start))
    durable.make_folder(root, folder)
    part = folder / f".{spool.stem}.part"
    try:
        sidecar = _encode(spool, part, codec)
        audio, stored = find_name(folder, sidecar)
        if not stored:
            if not audio.exists():
                durable.sync(part)
                part.rename(audio)
            durable.replace(audio.with_suffix(".json"), sidecar.encode(), temporary=part)
    finally:
        part.unlink(missing_ok=True)
    spool.unlink()
    return audio, stored or sidecar


def find_name(folder: Path, sidecar: Sidecar) -> tuple[Path, Sidecar | None]:
    """A free name, or the one that an earlier attempt took, with the sidecar if it got that far."""
    for stem in layout.stems(sidecar.station, sidecar.start.timestamp()):
        audio, beside = folder / f"{stem}.{sidecar.codec}", folder / f"{stem}.json"
        if beside.exists():
            if (stored := read_sidecar(beside)) and stored.id == sidecar.id:
                return audio.with_suffix(f".{stored.codec}"), stored
        elif not audio.exists() or sha256_of(audio) == sidecar.sha256:
            break
    return audio, None


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _encode(spool: Path, target: Path, codec: AudioFormat) -> Sidecar:
    chunks: list[Decided] = []
    samples = 0

    def blocks() -> Iterator[Pcm]:
        nonlocal samples
        for decided in read_spool(spool):
            chunks.append(msgspec.structs.replace(decided, pcm=b""))
            samples += len(block := np.frombuffer(decided.pcm, "<i2"))
            yield block

    write_audio(target, codec, blocks())
    first = chunks[0]
    return Sidecar(
        id=spool.stem,
        station=first.station,
        frequency_hz=first.frequency_hz,
        source=first.source,
        start=datetime.fromtimestamp(first.chunk.start, UTC),
        clock_synchronised=first.clock_synchronised,
        age_clock=first.age_clock,
        offset_s=round(first.offset_s, 6),
        duration_s=round(samples / AUDIO_RATE_HZ, 6),
        sample_rate=stored_rate_hz(codec),
        codec=codec,
        size_bytes=target.stat().st_size,
        sha256=sha256_of(target),
        model=first.scorer.model,
        scores=[decided.chunk.score for decided in chunks],
        reception=_median_reception(chunks),
        rds=next((decided.rds for decided in reversed(chunks) if decided.rds), None),
        layers=_layers(spool) if any(decided.frames for decided in chunks) else None,
    )


def _layers(spool: Path) -> dict[Layer, list[tuple[float, float]]] | None:
    """From the frame outputs that the detector left in the spool. None if that fails."""

    def unpack(decided: Decided) -> tuple[Audio, NDArray[np.float32] | None]:
        audio = to_audio([np.frombuffer(decided.pcm, "<i2")])
        frames = np.frombuffer(decided.frames, "<f2").reshape(-1, len(FrameClass))
        return audio, frames.astype(np.float32) if len(frames) else None

    try:
        from airsift_dsp.layers.by_network import layers_from_frames  # loads numba

        return layers_from_frames(map(unpack, read_spool(spool)))
    except Exception:
        log.exception("Could not find the layers of a recording, which is kept without them")
        return None


def _median_reception(chunks: list[Decided]) -> MedianReception | None:
    signals = [msgspec.structs.astuple(d.chunk.signal) for d in chunks if d.chunk.signal]
    return MedianReception(*map(median_low, zip(*signals, strict=True))) if signals else None
