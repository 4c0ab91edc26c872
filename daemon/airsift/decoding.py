"""From whatever FFmpeg can demultiplex to the pipeline's audio.

packets -> frames -> blocks of floats -> mono -> 22,050 Hz
"""

import itertools
from collections.abc import Iterable, Iterator

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from airsift_dsp.downmix import Downmix
from airsift_dsp.resampling import resample
from airsift_dsp.signals import AUDIO_RATE_HZ, Audio

_LOWEST_RATE_HZ, _HIGHEST_RATE_HZ = 1_000, 3_072_000
_LONGEST_PACKET_S = 10  # a damaged packet's length may be damaged too


class Decoding:
    """Iterate over it for a container's first audio stream, in blocks of about `block_s`.

    The rate and the channels may change on the way. A packet that cannot be decoded becomes
    silence, so that later times stay right. The container's own errors are raised, after all the
    audio that came before them.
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
        try:
            for packet in self._container.demux(self._container.streams.audio[0]):
                self.position_bytes = packet.pos or self.position_bytes
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    lost_s = float((packet.duration or 0) * (packet.time_base or 0))
                    lost_s = min(max(lost_s, 0), _LONGEST_PACKET_S)
                    self.bad_packets += 1
                    self.damaged_s += lost_s
                    yield np.zeros(round(lost_s * AUDIO_RATE_HZ), np.float32)
                else:
                    self.good_packets += bool(frames)
                    yield from frames
        except (av.FFmpegError, OSError) as error:
            self._error = error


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
