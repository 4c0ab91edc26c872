"""Everything that turns audio into a score: the fusion, and the network that it was fitted with."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from airsift_dsp.speech.fusion import PAPER_EXPERTS, Fusion


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    fusion: Fusion
    network: bytes | None = None
    """The ninth expert, as ONNX. Without it, the model has the paper's eight."""

    def __post_init__(self) -> None:
        fusion, count = self.fusion, PAPER_EXPERTS + (self.network is not None)
        vectors = (fusion.weights, fusion.speech_mean, fusion.garbage_mean)
        if any(v.shape != (count,) for v in vectors) or fusion.covariance.shape != (count, count):
            raise ValueError(f"the fusion is not one of {count} experts")

    @cached_property
    def network_id(self) -> str | None:
        return None if self.network is None else _short_hash(self.network)

    @cached_property
    def id(self) -> str:
        """The name, and a hash of all that affects a score."""
        fusion = self.fusion
        numbers = [*fusion.weights, *fusion.speech_mean, *fusion.garbage_mean, fusion.threshold]
        content = np.array(numbers, "<f8").tobytes() + (self.network or b"")
        return f"{self.name}-{_short_hash(content)}"


def _short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:8]
