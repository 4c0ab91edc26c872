"""Model files: one JSON document that carries its network, in base64."""

from pathlib import Path

import msgspec
import numpy as np

from airsift.archive import durable
from airsift.errors import InputError
from airsift_dsp.speech.fusion import Fusion
from airsift_dsp.speech.model import Model

FORMAT = 1
DEFAULT_PATH = Path(__file__).with_name("default.json")
_MAX_BYTES = 64 << 20  # a model is under 1 MB; this stops a recording being read as one


class _Versioned(msgspec.Struct):
    format: int


class _Document(_Versioned):
    name: str
    id: str
    weights: list[float]
    threshold: float
    speech_mean: list[float]
    garbage_mean: list[float]
    covariance: list[list[float]]
    network: bytes | None


def load_model(path: Path | None = None) -> Model:
    """The model at `path`, or the shipped default."""
    remedy = "reinstall airsift" if path is None else "name a file that `airsift train` wrote"
    path = path or DEFAULT_PATH
    try:
        with path.open("rb") as file:
            return _decode(file.read(_MAX_BYTES))
    except OSError as error:
        raise InputError(f"cannot read the model {path} ({error.strerror}): {remedy}") from error
    except ValueError as error:
        raise InputError(f"{path} is damaged or is not a model ({error}): {remedy}") from error


def save_model(model: Model, path: Path) -> None:
    """Replaces `path` in one step, so that no reader finds half a model."""
    fusion = model.fusion
    document = _Document(
        FORMAT,
        model.name,
        model.id,
        fusion.weights.tolist(),
        float(fusion.threshold),
        fusion.speech_mean.tolist(),
        fusion.garbage_mean.tolist(),
        fusion.covariance.tolist(),
        model.network,
    )
    try:
        durable.replace(path, msgspec.json.format(msgspec.json.encode(document)) + b"\n")
    except OSError as error:
        raise InputError(
            f"cannot write the model {path} ({error.strerror}): choose another place"
        ) from error


def _decode(content: bytes) -> Model:
    version = msgspec.json.decode(content, type=_Versioned).format
    if version != FORMAT:
        raise ValueError(f"it has format {version}, and this airsift reads format {FORMAT}")
    document = msgspec.json.decode(content, type=_Document)
    fusion = Fusion(
        np.array(document.weights),
        document.threshold,
        np.array(document.speech_mean),
        np.array(document.garbage_mean),
        np.array(document.covariance),
    )
    model = Model(document.name, fusion, document.network)
    if model.id != document.id:
        raise ValueError("its content does not match its id")
    return model
