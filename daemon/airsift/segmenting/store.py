"""Mixture files: one JSON document, its arrays as little-endian float32 in base64."""

from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from airsift.errors import InputError
from airsift.models.files import FORMAT, Versioned, read_model_file, write_model_file
from airsift_dsp.layers.by_gmms import Gmms
from airsift_dsp.layers.gmm import Gmm
from airsift_dsp.speech.frames import FrameClass

DEFAULT_PATH = Path(__file__).with_name("gmms.json")
_CLASSES = {each.name.lower(): each for each in FrameClass}


class _Head(Versioned):
    kind: Literal["gmms"]


class _Mixture(msgspec.Struct):
    weights: bytes
    means: bytes
    variances: bytes


class _Document(_Head):
    classes: dict[str, _Mixture]
    second_pass: tuple[_Mixture, _Mixture] | None


def holds_gmms(path: Path) -> bool:
    try:
        return read_model_file(path, _Head, lambda _: True, remedy="")
    except InputError:
        return False


def load_gmms(path: Path | None = None) -> Gmms:
    """The mixtures at `path`, or the shipped ones."""
    remedy = "name a file that `airsift train-layers` wrote" if path else "reinstall airsift"
    return read_model_file(path or DEFAULT_PATH, _Document, _build, remedy)


def save_gmms(gmms: Gmms, path: Path) -> None:
    classes = {each.name.lower(): _pack(gmm) for each, gmm in gmms.classes.items()}
    pair = gmms.second_pass
    document = _Document(FORMAT, "gmms", classes, pair and (_pack(pair[0]), _pack(pair[1])))
    write_model_file(path, document)


def _build(document: _Document) -> Gmms:
    pair = document.second_pass
    return Gmms(
        {_CLASSES[name]: _unpack(mixture) for name, mixture in document.classes.items()},
        pair and (_unpack(pair[0]), _unpack(pair[1])),
    )


def _pack(gmm: Gmm) -> _Mixture:
    return _Mixture(*(a.astype("<f4").tobytes() for a in (gmm.weights, gmm.means, gmm.variances)))


def _unpack(mixture: _Mixture) -> Gmm:
    weights, means, variances = (np.frombuffer(b, "<f4") for b in msgspec.structs.astuple(mixture))
    return Gmm(weights, means.reshape(len(weights), -1), variances.reshape(len(weights), -1))
