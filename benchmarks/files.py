"""CPU time of `airsift score` and `airsift sift`, beside FFmpeg merely decoding the same files."""

import argparse
import resource
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

from airsift.cli.output import print_table

AIRSIFT = [sys.executable, "-m", "airsift"]
FFMPEG = ["ffmpeg", "-v", "error", "-nostdin"]
CLIP_S = 10


def cpu_s(*command):
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return used() - before


def encode(target, seconds):
    """The demo's talk and then its music, at 44.1 kHz in stereo."""
    inputs = []
    for name in ("talk-1", "music-1"):
        inputs += ["-t", seconds / 2, "-i", files("airsift") / f"demo/audio/{name}.ogg"]
    cpu_s(*FFMPEG, *inputs, "-filter_complex", "concat=v=0:a=1", "-ar", 44_100, "-ac", 2, target)
    return target


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=20, help="of audio in each row")
    minutes = parser.parse_args().minutes
    rows = []
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        clip = encode(root / "clip.wav", CLIP_S)
        cpu_s(*AIRSIFT, "sift", clip, "-o", root / "warm")  # so that numba's cache is filled
        rows.append([f"one {CLIP_S} s WAV", clip, [clip]])
        (clips := root / "clips").mkdir()
        for number in range(60 * minutes // CLIP_S):
            (clips / f"{number}.wav").write_bytes(clip.read_bytes())
        rows.append([f"{minutes} min as {CLIP_S} s WAVs", clips, []])
        for suffix in ("wav", "mp3"):
            minute, long = encode(root / f"minute.{suffix}", 60), root / f"long.{suffix}"
            cpu_s(*FFMPEG, "-stream_loop", minutes - 1, "-i", minute, "-c", "copy", long)
            rows.append([f"one {minutes} min {suffix.upper()}", long, [long]])
        table = []
        for number, (name, path, for_ffmpeg) in enumerate(rows):
            seconds = [
                cpu_s(*AIRSIFT, "score", path),
                cpu_s(*AIRSIFT, "sift", path, "-o", root / f"out{number}"),
                *(
                    cpu_s(*FFMPEG, "-i", p, "-ac", 1, "-ar", 22_050, "-f", "null", "-")
                    for p in for_ffmpeg
                ),
            ]
            table.append([name, *(f"{each:.1f} s" for each in seconds), "-"][:4])
    print_table(["CPU time for", "score", "sift", "FFmpeg alone"], table)


if __name__ == "__main__":
    main()
