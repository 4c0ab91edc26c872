import csv
import subprocess

import numpy as np
import pytest
import soundfile
import typer

from airsift.training import excerpts
from airsift_dsp.signals import AUDIO_RATE_HZ
from tests.support import needs

HEADER = "file,group,repo,commit,path,start_s,seconds"


def duet(path):
    """Two seconds: 400 then 800 Hz on the left, 3 kHz on the right."""
    t = np.arange(96_000) / 48_000
    left = np.sin(2 * np.pi * np.where(t < 1, 400, 800) * t)
    path.parent.mkdir(parents=True)
    soundfile.write(path, 0.5 * np.c_[left, np.sin(2 * np.pi * 3000 * t)], 48_000)


def run(folder, *rows):
    (folder / "listing.csv").write_text("\n".join([HEADER, *rows]), encoding="utf-8")
    excerpts.main(folder / "listing.csv", folder, folder / "out")


def amplitude(audio, hz):
    return 2 * abs(np.mean(audio * np.exp(2j * np.pi * hz * np.arange(len(audio)) / AUDIO_RATE_HZ)))


def test_rows_are_cut_from_their_channel_and_joined_in_order(tmp_path):
    duet(tmp_path / "debian+game/duet.wav")
    run(
        tmp_path,
        "a.flac,g,debian:game,1.0,duet.wav#channel=0,1.25,0.5",
        "a.flac,g,debian:game,1.0,duet.wav#channel=1,0,0.5",
        "a.flac,g,debian:game,1.0,duet.wav,0.25,0.5",
    )
    audio, rate_hz = soundfile.read(tmp_path / "out/a.flac")
    assert (rate_hz, len(audio)) == (AUDIO_RATE_HZ, 1.5 * AUDIO_RATE_HZ)
    heard = [[amplitude(part, hz) for hz in (400, 800, 3000)] for part in np.split(audio, 3)]
    np.testing.assert_allclose(heard, [[0, 0.3, 0], [0, 0, 0.3], [0.15, 0, 0.15]], atol=0.003)


def test_a_clone_is_read_at_the_listed_commit(tmp_path):
    clone = tmp_path / "owner+name"
    duet(clone / "duét.flac")
    git = [needs.program("git"), "-C", clone, "-c", "user.name=t", "-c", "user.email=t@localhost"]
    for step in ("init", "add .", "commit -m add", "tag listed", "rm *.flac", "commit -m remove"):
        subprocess.run([*git, *step.split()], check=True, capture_output=True)
    run(tmp_path, "a.flac,g,owner/name,listed,duét.flac,0,1")
    assert amplitude(soundfile.read(tmp_path / "out/a.flac")[0], 400) == pytest.approx(0.15, 0.01)


def test_missing_and_broken_originals_are_named_and_the_rest_is_cut(tmp_path, capsys):
    duet(tmp_path / "debian+game/duet.wav")
    (tmp_path / "debian+game/broken.mp3").write_text("not audio")
    with pytest.raises(typer.Exit):
        run(
            tmp_path,
            "a.flac,g,owner/absent,abc,x.wav,0,1",
            "b.flac,g,debian:game,1.0,broken.mp3,0,1",
            "c.flac,g,debian:game,1.0,duet.wav,0,1",
        )
    faults = capsys.readouterr().err
    assert "owner+absent" in faults
    assert "b.flac" in faults
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["c.flac"]


def test_every_listed_repository_is_credited():
    def repos(name):
        with (needs.ROOT / "docs/training-data" / name).open(encoding="utf-8") as lines:
            return {row["repo"] for row in csv.DictReader(lines)}

    assert repos("listing.csv") == repos("sources.csv")
