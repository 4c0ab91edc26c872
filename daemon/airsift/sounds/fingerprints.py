"""A sound's fingerprint: from its cache, or else from its clip."""

from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np

from airsift.archive import caches, durable
from airsift.archive.codecs import read_audio, to_audio
from airsift.sounds.library import Sound, clip_path, fingerprint_path
from airsift_dsp.sounds.fingerprint import BANDS, VERSION, Fingerprint, fingerprint
from airsift_dsp.sounds.spectrogram import BINS


class _Cache(msgspec.Struct, frozen=True):
    format: int
    samples: int
    peaks: bytes
    shapes: bytes
    powers: bytes


def load_fingerprint(root: Path, sound: Sound) -> Fingerprint:
    """Raises OSError if both the cache and the clip are lost."""
    cache = caches.unseal(fingerprint_path(root, sound), _Cache)
    if cache and cache.format == VERSION:
        return _unpack(cache)
    clip = fingerprint(to_audio(read_audio(clip_path(root, sound))))
    with suppress(OSError):  # a disk that is full or read-only costs only time
        save_fingerprint(root, sound, clip)
    return clip


def save_fingerprint(root: Path, sound: Sound, clip: Fingerprint) -> None:
    arrays = (clip.peaks, clip.shapes, clip.powers)
    cache = _Cache(VERSION, clip.samples, *(array.tobytes() for array in arrays))
    durable.replace(fingerprint_path(root, sound), caches.seal(cache))


def _unpack(cache: _Cache) -> Fingerprint:
    # Copies, since numba would compile each kernel again for arrays that are read-only.
    return Fingerprint(
        cache.samples,
        np.frombuffer(cache.peaks, np.int32).reshape(-1, 2).copy(),
        np.frombuffer(cache.shapes, np.int8).reshape(-1, BINS).copy(),
        np.frombuffer(cache.powers, np.float32).reshape(-1, BANDS).copy(),
    )
