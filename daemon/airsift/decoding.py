"""From whatever FFmpeg can demultiplex to the pipeline's audio.

packets -> frames -> blocks of floats -> mono -> 22,050 Hz
"""

import itertools
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TypeAlias

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from airsift_dsp.downmix import Downmix
from airsift_dsp.resampling import resample
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio

Packet: TypeAlias = "av.Packet[av.AudioStream]"

_LOWEST_RATE_HZ, _HIGHEST_RATE_HZ = 1_000, 3_072_000
_LONGEST_PACKET_S = 10  # a damaged packet's length may be damaged too
_LEAST_HOLE_S = 0.5
_MAX_RETRIES = 10_000  # each passes over 64 kB of damage


class Decoding:
    """Iterate over it for a container's first audio stream, in blocks of about `block_s`.

    The rate and the channels may change on the way. A packet that cannot be decoded becomes
    silence, and so does a hole that the timestamps show, so that later times stay right. The
    container's own errors are raised, after all the audio that came before them.
    """

    def __init__(self, container: InputContainer, block_s: float = 1.0) -> None:
        self._container, self._block_s = container, block_s
        self.good_packets = self.bad_packets = self.position_bytes = 0
        self.damaged_s = 0.0
        self._error: Exception | None = None

    def __iter__(self) -> Iterator[Audio]:
        for form, run in itertools.groupby(self._frames(), _form):
            if form is None:
                yield from (gap for gap in run if isinstance(gap, np.ndarray))
            else:
                frames = (frame for frame in run if isinstance(frame, av.AudioFrame))
                yield from filter(len, _convert(frames, *form[:2], self._block_s))
        if self._error:
            raise self._error

    def _frames(self) -> Iterator[av.AudioFrame | Audio]:
        holes = _Holes()
        try:
            for packet in audio_packets(self._container):
                self.position_bytes = packet.pos or self.position_bytes
                if hole_s := holes(packet):
                    yield from self._silence(hole_s)
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    self.bad_packets += 1
                    yield from self._silence(min(max(_duration_s(packet), 0), _LONGEST_PACKET_S))
                else:
                    self.good_packets += bool(frames)
                    if not packet.duration:  # what FLAC's parser has gathered across damage
                        holes.allow(sum(frame.samples / frame.sample_rate for frame in frames))
                    yield from frames
        except (av.FFmpegError, OSError) as error:
            self._error = error

    def _silence(self, duration_s: float) -> Iterator[Audio]:
        self.damaged_s += duration_s
        for left in range(round(duration_s * AUDIO_RATE_HZ), 0, -AUDIO_RATE_HZ):
            yield np.zeros(min(left, AUDIO_RATE_HZ), np.float32)


def audio_packets(container: InputContainer) -> Iterator[Packet]:
    """Of the first audio stream. In a damaged transport stream, FFmpeg asks to be called again."""
    for _ in range(_MAX_RETRIES):
        with suppress(BlockingIOError):
            yield from container.demux(container.streams.audio[0])
            return
    raise ValueError("most of it is damaged")


def packets_duration_s(container: InputContainer) -> float:
    """As `Decoding` would give it, holes included."""
    holes = _Holes()
    return sum(holes(packet) + _duration_s(packet) for packet in audio_packets(container))


class _Holes:
    """Gives the seconds that are missing before each packet.

    A timestamp may be damaged too, so a leap counts only if the bytes passed over could hold it.
    """

    def __init__(self) -> None:
        self._due_s = math.inf
        self._position_bytes = 0
        self._heard_s = self._room_s = 0.0

    def __call__(self, packet: Packet) -> float:
        if packet.pos and packet.pos != self._position_bytes:  # an Ogg page's packets share one
            self._room_s = (packet.pos / (self._position_bytes or packet.pos) - 1) * self._heard_s
            self._position_bytes = packet.pos
        start_s = self._due_s if packet.pts is None else float(packet.pts * (packet.time_base or 0))
        leap_s, duration_s = start_s - self._due_s, _duration_s(packet)
        hole_s = leap_s if _LEAST_HOLE_S < leap_s < 2 * self._room_s else 0.0
        self._due_s = start_s + duration_s
        self._heard_s += hole_s + duration_s
        self._room_s -= hole_s
        return hole_s

    def allow(self, duration_s: float) -> None:
        """The last packet held this much more than it stated."""
        self._due_s += duration_s


def _duration_s(packet: Packet) -> float:
    return float((packet.duration or 0) * (packet.time_base or 0))


def _form(frame: av.AudioFrame | Audio) -> tuple[int, int, str] | None:
    if isinstance(frame, np.ndarray):
        return None
    return frame.sample_rate, frame.layout.nb_channels, frame.format.name


def _convert(
    frames: Iterable[av.AudioFrame], rate_hz: int, channels: int, block_s: float
) -> Iterator[Audio]:
    # Not FFmpeg's converter: it starts threads for each file, which outlive it and spoil a fork.
    arrays = (
        block.to_ndarray().T if block.format.is_planar else block.to_ndarray().reshape(-1, channels)
        for block in _gather(frames, round(block_s * rate_hz))
    )
    return conform(arrays, rate_hz)


def _gather(frames: Iterable[av.AudioFrame], samples: int) -> Iterator[av.AudioFrame]:
    fifo = av.AudioFifo()
    for frame in frames:
        frame.pts = None  # or the queue would refuse a stream whose timestamps jump
        fifo.write(frame)
        while fifo.samples >= samples and (block := fifo.read(samples)):
            yield block
    if block := fifo.read():
        yield block


def conform(blocks: Iterable[NDArray[np.generic]], rate_hz: float) -> Iterator[Audio]:
    """From blocks of floats or PCM, with a row a sample and a column a channel."""
    # A damaged header's 1 Hz would turn a small file into days of audio.
    if not _LOWEST_RATE_HZ <= rate_hz <= _HIGHEST_RATE_HZ:
        raise ValueError(f"{rate_hz} Hz is no sample rate for audio")
    return resample(map(Downmix(), map(_floats, blocks)), rate_hz)


def _floats(samples: NDArray[np.generic]) -> NDArray[np.float32]:
    if samples.dtype.kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):  # the downmix silences such values
            return samples.astype(np.float32, copy=False)
    if samples.dtype.name not in ("uint8", "int16", "int32"):
        raise ValueError(f"{samples.dtype} has no known full scale: pass floats, int16 or int32")
    floats = samples.astype(np.float32)
    floats *= np.float32(2.0 ** (1 - 8 * samples.itemsize))
    return floats - np.float32(1) if samples.dtype.kind == "u" else floats
