"""The choice between the two segmenters. Commands import this, so it loads no numpy until used."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from airsift.errors import InputError

if TYPE_CHECKING:
    from airsift.audio_files import Progress
    from airsift_dsp.layers.stretches import Layers
    from airsift_dsp.signals import Audio


Segmenter: TypeAlias = "Callable[[Iterable[Audio]], Layers]"

MIXTURES = 32
MOST_MIXTURES = 1024
STEPS = 2000
"""Of sharpening, as the shipped mixtures had."""


class Method(StrEnum):
    NETWORK = "network"
    GMM = "gmm"


@lru_cache(maxsize=4)
def segmenter(method: Method | None, model: Path | None) -> Segmenter:
    """Without a method, the one that `model` is for; without either, the network.

    It is loaded and tried once in a process. Call it before forking, and no worker has to.
    """
    import numpy as np

    from airsift.segmenting.store import holds_gmms

    is_gmm = holds_gmms(model) if model else method == Method.GMM
    if is_gmm and method == Method.NETWORK:
        raise InputError(f"{model} holds mixtures, and no network. Leave out --method")
    segment = _by_gmms(model) if is_gmm or method == Method.GMM else _by_network(model)
    segment([np.zeros(1000, np.float32)])
    return segment


def segment_job(
    method: Method | None, model: Path | None, path: str, progress: "Progress" = None
) -> "Layers":
    from airsift.audio_files import read_audio_file

    return segmenter(method, model)(read_audio_file(path, progress))


def _by_gmms(path: Path | None) -> Segmenter:
    from airsift.segmenting.store import load_gmms
    from airsift_dsp.layers.by_gmms import segment_by_gmms

    return partial(segment_by_gmms, gmms=load_gmms(path))


def _by_network(path: Path | None) -> Segmenter:
    from airsift.offline.scoring import job_model
    from airsift_dsp.layers.by_network import segment_by_network

    if not (model := job_model(path)).network:
        raise InputError(f"the model {path} has no network to find layers with. Leave out --model")
    return partial(segment_by_network, model=model)
