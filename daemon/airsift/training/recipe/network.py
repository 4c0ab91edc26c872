"""The ninth expert in PyTorch, and its export to ONNX.

The front hears each chunk alone, once. One stack of 2-D convolutions reads its level-normalised
log-mel spectrum. Another reads a map of pitch salience, in which a melody has the same shape in any
key and any voice. Together they give an embedding for each frame.

The back reads the embeddings of five seconds either way, through dilated convolutions, and gives
each frame a logit for talk and one for each `FrameClass`.

Time is the last axis of every map: onnxruntime convolves along it, and is slow if it is short.
"""

import io
import warnings

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from airsift_dsp.mel import BIN_HZ
from airsift_dsp.speech.frames import FRAMES_PER_CHUNK, HOPS_PER_FRAME, FrameClass
from airsift_dsp.speech.spectrogram import BANDS, TRIANGLES

CHUNK_HOPS = FRAMES_PER_CHUNK * HOPS_PER_FRAME
_WIDTH = 96
_DILATIONS = (1, 2, 4, 8, 16, 24)  # they add up to one chunk
_FLOOR = 1e-5  # of the chunk's mean power in a band
_PITCHES_HZ = np.geomspace(70, 840, 88)  # about half a semitone apart


def _sieve() -> Tensor:
    """(pitches, bands): each pitch's harmonics count for it, and the gaps between them against."""
    harmonic = BIN_HZ[:, None] / _PITCHES_HZ
    strength = np.select([harmonic <= 0.25, harmonic < 0.75], [0, 0.5], 1) * (
        BIN_HZ[:, None] < 3500
    )
    comb = np.cos(2 * np.pi * harmonic) * strength / np.sqrt(np.maximum(harmonic, 1))
    sieve = TRIANGLES / TRIANGLES.sum(axis=1, keepdims=True) @ comb
    sieve -= sieve.mean(axis=0)
    return torch.tensor((sieve / np.linalg.norm(sieve, axis=0)).T, dtype=torch.float32)


def _layer(
    inputs: int, outputs: int, kernel: tuple[int, int], stride: tuple[int, int], dilation: int = 1
) -> nn.Sequential:
    """Sizes are (frequency, time)."""
    padding = (kernel[0] // 2, kernel[1] // 2 * dilation)
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, (1, dilation), bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Network(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self) -> None:
        super().__init__()
        self.timbre = nn.Sequential(
            _layer(2, 16, (5, 5), (2, 2)),
            _layer(16, 32, (3, 3), (2, 1)),
            _layer(32, 48, (3, 3), (1, 1), dilation=2),
            _layer(48, 64, (3, 3), (2, 3)),
        )
        self.sieve = _sieve()
        self.melody = nn.Sequential(
            _layer(1, 16, (7, 7), (2, 3)),
            _layer(16, 32, (3, 5), (2, 2)),
            _layer(32, 48, (3, 3), (2, 1)),
        )
        self.embedding = _layer(64 * BANDS // 8 + 2 * 48, _WIDTH, (1, 1), (1, 1))
        self.back = nn.ModuleList(_layer(_WIDTH, _WIDTH, (1, 3), (1, 1), d) for d in _DILATIONS)
        self.head = nn.Conv2d(_WIDTH, 1 + len(FrameClass), 1)

    def forward(self, mel: Tensor) -> Tensor:
        """(examples, hops, bands), whole chunks or part of one, to (examples, frames, 9)."""
        embeddings = self.embed(mel.reshape(-1, min(mel.shape[1], CHUNK_HOPS), BANDS))
        return self.read(embeddings.reshape(len(mel), -1, _WIDTH))

    def embed(self, mel: Tensor) -> Tensor:
        level = (
            torch.log(mel / (mel.mean((1, 2), keepdim=True) + 1e-20) + _FLOOR).transpose(1, 2) / 4
        )
        # The second plane is blind to a station's tone; the first still shows a held chord.
        planes = torch.stack([level + 1, (level - level.mean(2, keepdim=True)) * 2], dim=1)
        timbre = self.timbre(planes)
        melody = self.melody((self.sieve @ torch.exp(level)).unsqueeze(1))
        columns = torch.cat([timbre.flatten(1, 2), melody.amax(2), melody.mean(2)], dim=1)
        return self.embedding(columns.unsqueeze(2)).flatten(2).transpose(1, 2)

    def read(self, embeddings: Tensor) -> Tensor:
        state = embeddings.transpose(1, 2).unsqueeze(2)
        for layer in self.back:
            state = state + layer(state)
        return self.head(state).flatten(2).transpose(1, 2)


class _Streaming(nn.Module):  # type: ignore[misc, unused-ignore]
    """The graph that `airsift_dsp.speech.network` runs."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, mel: Tensor, earlier: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        embeddings = torch.cat([earlier, self.network.embed(mel[None])[0]])
        logits = self.network.read(embeddings[None])[0]
        return logits[:, 0], logits[:, 1:].log_softmax(1), embeddings


def export(network: Network) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            _Streaming(network).eval(),
            (torch.ones(CHUNK_HOPS, BANDS), torch.ones(FRAMES_PER_CHUNK, _WIDTH)),
            file,
            input_names=["mel", "earlier"],
            output_names=["talk", "classes", "embeddings"],
            dynamic_axes={"mel": {0: "hops"}, "earlier": {0: "earlier_frames"}}
            | {name: {0: "frames"} for name in ("talk", "classes", "embeddings")},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    _halve_weights(model.graph)
    return bytes(model.SerializeToString())


def _halve_weights(graph: onnx.GraphProto) -> None:
    """Stores the weights in half precision. onnxruntime widens them once, as it loads."""
    for weight in graph.initializer:
        name, values = weight.name, onnx.numpy_helper.to_array(weight)
        if values.ndim == 4:
            weight.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            widen = onnx.helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, widen)
