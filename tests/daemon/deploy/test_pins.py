"""The installer takes exactly the pins. When these fail, run deploy/pin.sh."""

import re
import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import needs

TEXT = (needs.ROOT / "deploy/requirements.txt").read_text()
LINES = [line for line in TEXT.splitlines() if not line.startswith("#")]


def test_pins_are_plain_versions():
    assert [line for line in LINES if not re.fullmatch(r"[a-z0-9-]+==[0-9a-z.]+", line)] == []
    assert "://" not in TEXT


def test_pins_meet_every_requirement_but_those_of_training():
    project = tomllib.loads((needs.ROOT / "pyproject.toml").read_text())["project"]
    extras = [each for name, each in project["optional-dependencies"].items() if name != "train"]
    wanted = [Requirement(text) for each in (project["dependencies"], *extras) for text in each]
    pins = dict(line.split("==") for line in LINES)
    pinned = [(each, pins.get(canonicalize_name(each.name))) for each in wanted]
    assert [str(each) for each, pin in pinned if not pin or pin not in each.specifier] == []
    assert "pyrtlsdrlib" in pins  # the driver, which comes by an extra of pyrtlsdr
    assert "torch" not in pins
