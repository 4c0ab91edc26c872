import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from airsift.errors import InputError
from airsift.models.store import DEFAULT_PATH, load_model, save_model
from airsift_dsp.speech import fusion
from airsift_dsp.speech.model import Model

DEFAULT = load_model()
EIGHT = Model("Радио 1", fusion.fit(*np.random.default_rng(0).standard_normal((2, 50, 8))))


def test_the_default_has_nine_experts_ignores_level_and_is_under_a_megabyte():
    assert len(DEFAULT.fusion.weights) == 9
    assert not DEFAULT.fusion.weights[list(fusion.LEVEL_EXPERTS)].any()
    assert DEFAULT_PATH.stat().st_size < 1_000_000


@pytest.mark.parametrize("model", [DEFAULT, EIGHT], ids=["nine", "eight"])
def test_a_saved_model_comes_back_the_same(model, tmp_path):
    save_model(model, tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    assert (loaded.id, loaded.network_id) == (model.id, model.network_id)
    np.testing.assert_array_equal(loaded.fusion.covariance, model.fusion.covariance)
    assert [path.name for path in tmp_path.iterdir()] == ["model.json"]


def test_the_id_follows_the_threshold_and_the_network():
    moved = replace(DEFAULT, fusion=DEFAULT.fusion.with_threshold(1))
    other = replace(DEFAULT, network=b"other")
    assert len({DEFAULT.id, moved.id, other.id}) == 3
    assert DEFAULT.network_id == moved.network_id != other.network_id


def edited(**changes):
    return lambda text: json.dumps(json.loads(text) | changes).encode()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: b"", "damaged"),
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: b"\x80\x04\x95 a pickle", "not a model"),
        (lambda text: text[:-5000] + text[-5000:-4000].swapcase() + text[-4000:], "match its id"),
        (edited(threshold=3.0), "match its id"),
        (edited(format=2), "format 2"),
        (edited(network=None), "8 experts"),
        (edited(covariance=[[1.0], []]), "damaged"),
    ],
)
def test_a_damaged_model_is_named_with_the_cause(damage, cause, tmp_path):
    path = tmp_path / "model.json"
    path.write_bytes(damage(DEFAULT_PATH.read_bytes()))
    with pytest.raises(InputError, match=cause) as raised:
        load_model(path)
    assert str(path) in str(raised.value)


def test_a_missing_file_or_folder_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="cannot read"):
        load_model(tmp_path / "none.json")
    with pytest.raises(InputError, match="cannot write"):
        save_model(EIGHT, tmp_path / "none" / "model.json")


def test_loading_a_model_imports_nothing_heavy():
    code = (
        "import sys; from airsift.models.store import load_model; load_model();"
        "sys.exit(bool({'numba', 'onnxruntime', 'scipy'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
