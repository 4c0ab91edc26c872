"""Recordings on disk, and the commands that take them, run in this process for speed."""

import os

import soundfile
from typer.testing import CliRunner

from airsift.cli.main import build_app
from airsift.models.store import save_model
from airsift_dsp.signals import AUDIO_RATE_HZ
from tests.support.archives import NOON
from tests.support.radio import loudness_model, pattern


def write(path, audio, rate_hz=AUDIO_RATE_HZ, start=NOON, **options):
    """`audio` may be a `pattern`. Its modification time says that it began at `start`."""
    audio = pattern(audio) if isinstance(audio, str) else audio
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(os.fsencode(path), audio, rate_hz, **options)
    os.utime(path, (0, start + len(audio) / rate_hz))
    return path


def loudness_file(folder):
    save_model(loudness_model(), path := folder / "loudness.json")
    return path


def invoke(*arguments):
    """Returns standard output. An InputError is raised, and warnings go to the log."""
    result = CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def contents(root):
    """Every file of an archive that is part of its truth."""
    files = (path for path in root.rglob("*") if path.is_file() and ".airsift" not in path.parts)
    return {str(path.relative_to(root)): path.read_bytes() for path in files}
