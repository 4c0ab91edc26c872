"""Model files: one JSON document that carries its network, in base64."""

from pathlib import Path

import numpy as np

from airsift.models.files import FORMAT, Versioned, read_model_file, write_model_file
from airsift_dsp.speech.fusion import Fusion
from airsift_dsp.speech.model import Model

DEFAULT_PATH = Path(__file__).with_name("default.json")


class _Document(Versioned):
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
    return read_model_file(path or DEFAULT_PATH, _Document, _build, remedy)


def save_model(model: Model, path: Path) -> None:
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
    write_model_file(path, document)


def _build(document: _Document) -> Model:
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
