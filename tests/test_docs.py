"""The manual is complete, its links lead somewhere, and its examples run."""

import re
import shlex
import subprocess
import sys
import time
import typing

import numpy as np
import pytest
import soundfile
import typer.main
import yaml

from airsift.cli.main import build_app
from airsift.config.fields import Section
from airsift.config.plan import load_plan
from airsift.config.schema import Config
from airsift.demo.band import clip
from airsift_dsp.signals import AUDIO_RATE_HZ
from tests.support.archives import record
from tests.support.cli import airsift
from tests.support.needs import ROOT
from tests.support.radio import write_capture

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PROGRAM = typer.main.get_command(build_app())
MINIMAL = {"storage": {"path": "recordings"}, "stations": {"news": {"frequency": 100.3}}}
# These need a dongle, a server, a terminal or hours of labels, and have tests of their own.
# Here they are only parsed, as is a command that needs their output or names an absolute path.
NOT_RUN = {"run", "scan", "doctor", "mirror", "console", "demo", "train-layers"}


def blocks(page, *languages):
    return re.findall(rf"(?ms)^```(?:{'|'.join(languages)})\n(.*?)^```", page.read_text())


def commands(page):
    lines = "".join(blocks(page, "sh", "console"))
    found = re.findall(r"(?m)(?:^|\$ |sudo |uv run |\| )airsift ([^#>|&\n]+)", lines)
    return [shlex.split(line) for line in found]


def pages_with(examples):
    return pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda p: p.name)


@pytest.fixture
def desk(tmp_path):
    """The files that the examples name."""
    talk, music = (clip(name)[: 40 * AUDIO_RATE_HZ] for name in ("talk-1", "music-1"))
    show = np.concatenate([talk, music])
    files = dict.fromkeys(["show.wav", "news.mp3", "interview.wav", "tapes/show.wav"], show)
    files |= {"soap.mp3": music[: 20 * AUDIO_RATE_HZ], "jingle.wav": talk[: 3 * AUDIO_RATE_HZ]}
    for number in (1, 2, 3):
        for folder in ("labelled", "other-day"):
            files[f"{folder}/speech/{number}.wav"] = clip(f"talk-{number}")
            files[f"{folder}/garbage/{number}.wav"] = clip(f"music-{number}")
    for name, audio in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(tmp_path / name, audio, AUDIO_RATE_HZ)
    (tmp_path / "airsift.yaml").write_text(yaml.safe_dump(MINIMAL))
    record(tmp_path / "recordings", start=time.time() - 60)
    return tmp_path


@pages_with(commands)
def test_the_commands_run(page, desk):
    for words in commands(page):
        if words[0] in NOT_RUN or any(word.startswith(("/", "mine.")) for word in words):
            command = PROGRAM.commands[words[0]]
            command.make_context(words[0], words[1:])
        else:
            no_daemon = words[0] == "status"
            airsift(*words, code=int(no_daemon), cwd=desk, env={"AIRSIFT_CONFIG": "airsift.yaml"})


@pages_with(lambda page: blocks(page, "python"))
def test_the_python_runs(page, desk):
    write_capture(desk / "band.cu8", {300_000: clip("talk-1")[:AUDIO_RATE_HZ]}, 2_400_000)
    given = (
        "import soundfile\n"
        "audio, _ = soundfile.read('show.wav', 15 * 22050, dtype='float32')\n"
        "jingle, advert = audio[: 3 * 22050], audio[5 * 22050 :]\n"
    )
    code = given + "".join(blocks(page, "python"))
    assert subprocess.run([sys.executable, "-c", code], cwd=desk, check=True, stdout=-1).stdout


@pages_with(lambda page: blocks(page, "yaml"))
def test_the_configs_load(page, tmp_path):
    (tmp_path / "news.json").touch()
    for block in blocks(page, "yaml"):
        rest = {key: value for key, value in MINIMAL.items() if f"{key}:" not in block}
        (tmp_path / "c.yaml").write_text(block + (yaml.safe_dump(rest) if rest else ""))
        assert load_plan(tmp_path / "c.yaml").receivers


def keys_of(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Section):
        for name, field in annotation.model_fields.items():
            yield field.alias or name
            yield from keys_of(field.annotation)
    for argument in typing.get_args(annotation):
        yield from keys_of(argument)


def test_every_key_and_command_is_described():
    keys, text = set(keys_of(Config)), (ROOT / "docs/config.md").read_text()
    assert {"frequency", "raise_after", "box"} <= keys
    assert not {key for key in keys if f"`{key}`" not in text}
    names = {name for name, command in PROGRAM.commands.items() if not command.hidden}
    assert set(re.findall(r"\| `airsift (\S+)`", (ROOT / "docs/commands.md").read_text())) == names


def test_every_link_leads_somewhere_and_the_readme_names_every_page():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if anchor:
                titles = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                slugs = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in slugs, (page, name, anchor)
    assert not [page for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()]
