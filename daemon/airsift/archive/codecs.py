"""Audio files: 16-bit blocks at the pipeline's rate, in and out."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np
import soundfile
from numpy.typing import NDArray

from airsift.archive.layout import AudioFormat
from airsift.errors import InputError
from airsift_dsp.resampling import resample
from airsift_dsp.signals import AUDIO_RATE_HZ, CHUNK_SAMPLES, Audio

Pcm: TypeAlias = NDArray[np.int16]

DAMAGE_REMEDY = "restore it, or move it away"

_OPUS_RATE_HZ = 24_000  # Opus has no 22,050
_OPUS_BITS_PER_S = 25_000
# libFLAC's level 2, of 8: the highest with fixed predictors, which are the cheap ones.
_FLAC_EFFORT = 0.25


def to_pcm(audio: Audio) -> Pcm:
    scaled = audio * np.float32(32768)
    np.rint(scaled, out=scaled).clip(-32768, 32767, out=scaled)
    return scaled.astype(np.int16)


def to_audio(blocks: Iterable[Pcm]) -> Audio:
    """Joined."""
    pcm: Pcm = np.concatenate([np.zeros(0, np.int16), *blocks])
    return np.divide(pcm, 32768, dtype=np.float32)


def stored_rate_hz(codec: AudioFormat) -> int:
    return _OPUS_RATE_HZ if codec == "opus" else AUDIO_RATE_HZ


def check_length(codec: AudioFormat, duration_s: float) -> None:
    if codec == "wav" and duration_s > 2**31 / AUDIO_RATE_HZ:  # 32 bits count its bytes
        raise InputError("a WAV file holds 27 hours at most. Ask for a .flac file")


def write_audio(path: Path, codec: AudioFormat, blocks: Iterable[Pcm]) -> None:
    """The same blocks always give the same bytes. A full disk raises OSError."""
    if codec == "opus":
        _write_opus(path, blocks)
        return
    effort = _FLAC_EFFORT if codec == "flac" else None
    with (
        _WatchedFile(path) as file,
        soundfile.SoundFile(
            file, "w", AUDIO_RATE_HZ, 1, "PCM_16", format=codec, compression_level=effort
        ) as sound,
    ):
        for block in blocks:
            sound.write(block)
            file.check()


def read_audio(path: Path, start_s: float = 0.0, end_s: float | None = None) -> Iterator[Pcm]:
    """Part of one of our own recordings."""
    with path.open("rb") as file:
        try:
            yield from _read(soundfile.SoundFile(file), start_s, end_s)
        except soundfile.LibsndfileError as error:
            cause = f"damaged audio ({error.error_string.rstrip('.')}): {DAMAGE_REMEDY}"
            raise OSError(None, cause, str(path)) from None


def _read(sound: soundfile.SoundFile, start_s: float, end_s: float | None) -> Iterator[Pcm]:
    with sound:
        first = min(max(0, round(start_s * sound.samplerate)), sound.frames)
        last = sound.frames if end_s is None else min(round(end_s * sound.samplerate), sound.frames)
        if first < last:
            sound.seek(first)
            blocks = sound.blocks(CHUNK_SAMPLES, frames=last - first, dtype="float32")
            yield from map(to_pcm, resample(blocks, sound.samplerate))


def _write_opus(path: Path, blocks: Iterable[Pcm]) -> None:
    import av  # 25 MB that the other formats do without

    audio = (to_audio([block]) for block in blocks)
    with path.open("wb") as file, av.open(file, "w", "ogg", {"fflags": "+bitexact"}) as container:
        stream = container.add_stream("libopus", _OPUS_RATE_HZ, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.bit_rate = _OPUS_BITS_PER_S
        position = 0
        for block in resample(audio, AUDIO_RATE_HZ, _OPUS_RATE_HZ):
            if not len(block):
                continue
            frame = av.AudioFrame.from_ndarray(to_pcm(block)[np.newaxis], "s16", "mono")
            frame.sample_rate, frame.pts = _OPUS_RATE_HZ, position
            position += len(block)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


class _WatchedFile(io.FileIO):
    """Keeps a write's error for us. libsndfile would lose one that comes while it closes."""

    def __init__(self, path: Path) -> None:
        self._error: OSError | None = None
        super().__init__(path, "w+")

    def write(self, data: bytes) -> int:  # type: ignore[override]
        written = 0
        try:
            while written < len(data) and not self._error:
                written += super().write(data[written:])
        except OSError as error:
            self._error = error
        return len(data)

    def check(self) -> None:
        if self._error:
            raise self._error

    def __exit__(self, *_: object) -> None:
        self.close()
        self.check()
