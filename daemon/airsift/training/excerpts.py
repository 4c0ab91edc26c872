"""Cuts the training excerpts that a listing names out of git clones and Debian packages.

    python -m airsift.training.excerpts docs/training-data/listing.csv SOURCES OUT

A row takes `seconds` of `path` from `start_s` on; rows that share a `file` are joined in order.
SOURCES holds a folder for each `repo`: `owner+name` is a clone, read at `commit`, and
`debian+name` is the package `debian:name`, whose version is in `commit`, unpacked by `dpkg -x`.
Channels are mixed, unless the path ends in `#channel=N`, which picks one, counted from 0.
"""

import csv
import io
import re
import subprocess
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
import soundfile
import soxr
import typer

from airsift_dsp.signals import AUDIO_RATE_HZ, Audio

# Decoded MP3 overshoots full scale, and FLAC would clip it.
HEADROOM = 0.6


@dataclass(frozen=True)
class Excerpt:
    """A stretch of one original recording."""

    repo: str
    commit: str
    path: str
    start_s: float
    seconds: float


def read_listing(listing: Path) -> dict[str, list[Excerpt]]:
    """Each file to write, with its excerpts in order."""
    files = defaultdict(list)
    with listing.open(encoding="utf-8-sig", newline="") as lines:
        for row in csv.DictReader(lines):
            span = float(row["start_s"]), float(row["seconds"])
            files[row["file"]].append(Excerpt(row["repo"], row["commit"], row["path"], *span))
    return files


def cut(excerpt: Excerpt, sources: Path) -> Audio:
    """The excerpt in mono at the detector's rate; shorter than asked if the original ends."""
    path, _, channel = excerpt.path.partition("#channel=")
    end_s = excerpt.start_s + excerpt.seconds
    channels, rate_hz = _decode(_original(excerpt, path, sources), end_s)
    mono = channels[int(channel)] if channel else channels.mean(axis=0)
    span = mono[round(excerpt.start_s * rate_hz) : round(end_s * rate_hz)]
    audio: Audio = soxr.resample(HEADROOM * span, rate_hz, AUDIO_RATE_HZ)
    return audio


def write(target: Path, excerpts: list[Excerpt], sources: Path) -> None:
    """Join the excerpts into one FLAC file, which gets its name only when complete."""
    audio = np.concatenate([cut(excerpt, sources) for excerpt in excerpts])
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_suffix(".part")
    soundfile.write(partial, audio, AUDIO_RATE_HZ, format="FLAC")
    partial.rename(target)


def main(listing: Path, sources: Path, out: Path) -> None:
    """Write the files of LISTING that OUT lacks. Names what it cannot cut, and then exits 1."""
    faults = set()
    for file, excerpts in read_listing(listing).items():
        if (out / file).exists():
            continue
        if absent := {e.repo for e in excerpts if not _folder(e.repo, sources).is_dir()}:
            faults |= {f"{repo}: expected in {_folder(repo, sources)}" for repo in absent}
            continue
        try:
            write(out / file, excerpts, sources)
        except (OSError, av.FFmpegError) as error:
            faults.add(f"{file}: {error}")
    if faults:
        typer.echo("\n".join(sorted(faults)), err=True)
        raise typer.Exit(1)


def _folder(repo: str, sources: Path) -> Path:
    return sources / re.sub("[/:]", "+", repo)


def _original(excerpt: Excerpt, path: str, sources: Path) -> bytes:
    folder = _folder(excerpt.repo, sources)
    if excerpt.repo.startswith("debian:"):
        return (folder / path).read_bytes()
    command = ["git", "-C", str(folder), "cat-file", "blob", f"{excerpt.commit}:{path}"]
    git = subprocess.run(command, capture_output=True, check=False)
    if git.returncode:
        raise OSError(git.stderr.decode(errors="replace").strip())
    return git.stdout


def _decode(original: bytes, end_s: float) -> tuple[Audio, int]:
    """(channels, samples) from the start to at least `end_s`, and their rate in Hz."""
    to_float = av.AudioResampler(format="fltp")
    blocks = []
    samples = 0
    with av.open(io.BytesIO(original), "r", metadata_errors="replace") as container:
        track = container.streams.audio[0]
        for frame in container.decode(track):
            blocks += [block.to_ndarray() for block in to_float.resample(frame)]
            samples += frame.samples
            if samples >= end_s * track.rate:
                break
        return np.concatenate(blocks, axis=1, dtype=np.float32), track.rate


if __name__ == "__main__":
    typer.run(main)
