import os

import pytest
from hypothesis import settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _private_state(tmp_path_factory, monkeypatch):
    """The daemon remembers its storage folders; a test's must not reach the user's home."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))
    for name in ("STATE_DIRECTORY", "AIRSIFT_CONFIG", "NOTIFY_SOCKET"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def fake_dongle(tmp_path, tmp_path_factory):
    from tests.support.dongle import FakeDongle

    with FakeDongle(tmp_path, tmp_path_factory.getbasetemp()) as dongle:
        yield dongle
