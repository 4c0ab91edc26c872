"""Mixture files: one JSON document, its arrays as little-endian float32 in base64."""

from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from airsift.archive import durable
from airsift.errors import InputError
from airsift_dsp.layers.by_gmms import Gmms
from airsift_dsp.layers.gmm import Gmm
from airsift_dsp.speech.frames import FrameClass

FORMAT = 1
DEFAULT_PATH = Path(__file__).with_name("gmms.json")
_MAX_BYTES = 16 << 20  # 1,024 mixtures take 3 MB; this stops a recording being read as a model
_CLASSES = {each.name.lower(): each for each in FrameClass}


class _Head(msgspec.Struct):
    kind: Literal["gmms"]
    format: int


class _Mixture(msgspec.Struct):
    weights: bytes
    means: bytes
    variances: bytes


class _Document(_Head):
    classes: dict[str, _Mixture]
    second_pass: tuple[_Mixture, _Mixture] | None


def holds_gmms(path: Path) -> bool:
    try:
        msgspec.json.decode(_read(path), type=_Head)
    except (OSError, ValueError):
        return False
    return True


def load_gmms(path: Path | None = None) -> Gmms:
    """The mixtures at `path`, or the shipped ones."""
    remedy = "name a file that `airsift train-layers` wrote" if path else "reinstall airsift"
    path = path or DEFAULT_PATH
    try:
        content = _read(path)
        if (version := msgspec.json.decode(content, type=_Head).format) != FORMAT:
            raise ValueError(f"it has format {version}, and this airsift reads format {FORMAT}")
        document = msgspec.json.decode(content, type=_Document)
        pair = document.second_pass
        return Gmms(
            {_CLASSES[name]: _unpack(mixture) for name, mixture in document.classes.items()},
            pair and (_unpack(pair[0]), _unpack(pair[1])),
        )
    except OSError as error:
        raise InputError(f"cannot read the model {path} ({error.strerror}): {remedy}") from error
    except (KeyError, ValueError) as error:
        raise InputError(f"{path} is damaged or holds no mixtures ({error}): {remedy}") from error


def save_gmms(gmms: Gmms, path: Path) -> None:
    classes = {each.name.lower(): _pack(gmm) for each, gmm in gmms.classes.items()}
    pair = gmms.second_pass
    document = _Document("gmms", FORMAT, classes, pair and (_pack(pair[0]), _pack(pair[1])))
    try:
        durable.replace(path, msgspec.json.format(msgspec.json.encode(document)) + b"\n")
    except OSError as error:
        raise InputError(f"cannot write {path} ({error.strerror}): choose another place") from error


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_MAX_BYTES)


def _pack(gmm: Gmm) -> _Mixture:
    return _Mixture(*(a.astype("<f4").tobytes() for a in (gmm.weights, gmm.means, gmm.variances)))


def _unpack(mixture: _Mixture) -> Gmm:
    weights, means, variances = (np.frombuffer(b, "<f4") for b in msgspec.structs.astuple(mixture))
    return Gmm(weights, means.reshape(len(weights), -1), variances.reshape(len(weights), -1))
