"""What some tests need of the machine. They skip without it, except in CI, where they fail."""

import importlib
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def program(name):
    return shutil.which(name) or missing(name)


def module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        return missing(f"the Python module {name}")


def shared(relative):
    """A path in the reference material that lies beside the repository."""
    path = ROOT.parent / "shared" / relative
    return path if path.exists() else missing(f"../shared/{relative}")
