"""A sound's fingerprint: from its cache, or else from its clip."""

import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from airsift.archive import durable
from airsift.archive.codecs import Pcm, read_audio
from airsift.sounds.library import Sound, clip_path, fingerprint_path
from airsift_dsp.signals import Audio
from airsift_dsp.sounds.fingerprint import BANDS, VERSION, Fingerprint, fingerprint
from airsift_dsp.sounds.spectrogram import BINS

_CHECKSUM_BYTES = 4


class _Cache(msgspec.Struct, frozen=True):
    format: int
    samples: int
    peaks: bytes
    shapes: bytes
    powers: bytes


def to_audio(blocks: Iterable[Pcm]) -> Audio:
    pcm: Pcm = np.concatenate([np.zeros(0, np.int16), *blocks])
    return pcm.astype(np.float32) / np.float32(32768)


def load_fingerprint(root: Path, sound: Sound) -> Fingerprint:
    """Raises OSError if both the cache and the clip are lost."""
    with suppress(OSError, ValueError, msgspec.DecodeError):
        return _decode(fingerprint_path(root, sound).read_bytes())
    clip = fingerprint(to_audio(read_audio(clip_path(root, sound))))
    with suppress(OSError):  # a disk that is full or read-only costs only time
        save_fingerprint(root, sound, clip)
    return clip


def save_fingerprint(root: Path, sound: Sound, clip: Fingerprint) -> None:
    arrays = (clip.peaks, clip.shapes, clip.powers)
    record = msgspec.msgpack.encode(_Cache(VERSION, clip.samples, *(a.tobytes() for a in arrays)))
    durable.replace(fingerprint_path(root, sound), _checksum(record) + record)


def _decode(data: bytes) -> Fingerprint:
    checksum, record = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
    cache = msgspec.msgpack.decode(record, type=_Cache)
    if checksum != _checksum(record) or cache.format != VERSION:
        raise ValueError("the cache is damaged, or of another version")
    # Copies, since numba would compile each kernel again for arrays that are read-only.
    return Fingerprint(
        cache.samples,
        np.frombuffer(cache.peaks, np.int32).reshape(-1, 2).copy(),
        np.frombuffer(cache.shapes, np.int8).reshape(-1, BINS).copy(),
        np.frombuffer(cache.powers, np.float32).reshape(-1, BANDS).copy(),
    )


def _checksum(record: bytes) -> bytes:
    return zlib.crc32(record).to_bytes(_CHECKSUM_BYTES, "little")
