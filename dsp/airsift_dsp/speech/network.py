"""The ninth expert: a small network, run by onnxruntime.

The graph embeds one new chunk's spectrum, and reads it together with the embeddings of the chunks
before. So the costly half hears each chunk once, and each frame still has five seconds of context
on both sides.
"""

import os
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from airsift_dsp.signals import Audio
from airsift_dsp.speech.frames import FRAMES_PER_CHUNK
from airsift_dsp.speech.spectrogram import mel_power

# onnxruntime keeps a device id and reports to its maker unless it finds this as it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

_LOGIT_SCALE = 2.0


@dataclass(frozen=True, slots=True, eq=False)
class Opinion:
    """Of one chunk."""

    talk: NDArray[np.float32]
    """A logit for each frame."""
    classes: NDArray[np.float32]
    """Log-probabilities, a row a frame and a column a `FrameClass`."""

    @property
    def expert(self) -> float:
        """From -1 for garbage to 1 for speech.

        Bounded, so that easy chunks form two tight clusters. LDA then trusts it as it deserves,
        which it would not if it took the spread of very sure logits for doubt.
        """
        return float(np.tanh(self.talk.mean() / _LOGIT_SCALE))


class Network:
    """Hears one stream, a chunk at a time. Only the last chunk may be partial."""

    def __init__(self, onnx: bytes) -> None:
        self._session = _session(onnx)
        self._earlier = np.empty((0, self._session.get_inputs()[1].shape[1]), np.float32)
        self._newest: Opinion | None = None

    def __call__(self, chunk: Audio) -> Opinion | None:
        """The opinion of the chunk before this one, if there was one."""
        inputs = {"mel": mel_power(chunk), "earlier": self._earlier}
        talk, classes, embeddings = self._session.run(None, inputs)
        new = len(self._earlier)
        self._earlier = embeddings[-2 * FRAMES_PER_CHUNK :]
        self._newest = Opinion(talk[new:], classes[new:])
        before = slice(new - FRAMES_PER_CHUNK, new)
        return Opinion(talk[before], classes[before].copy()) if new else None

    def flush(self) -> Opinion | None:
        """The opinion of the last chunk. Starts afresh."""
        newest, self._newest, self._earlier = self._newest, None, self._earlier[:0]
        return newest


@lru_cache(maxsize=16)
def _session(onnx: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # the caller's: none to spin
    options.enable_mem_pattern = False  # it would keep a plan for each length of partial chunk
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])
