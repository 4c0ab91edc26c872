import shutil

import pytest

from tests.support.console import deaf_config, record_programme, serving


@pytest.fixture(autouse=True)
def _no_password(monkeypatch):
    monkeypatch.delenv("AIRSIFT_PASSWORD", raising=False)


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    record_programme(root := tmp_path_factory.mktemp("original"))
    return root


@pytest.fixture
def root(original, tmp_path):
    return shutil.copytree(original, tmp_path / "archive")


@pytest.fixture
def client(root):
    with serving(root, deaf_config(root)) as client:
        yield client
