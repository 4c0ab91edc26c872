"""Wall time of every command that ends by itself, on a usual input and on ten times as much.

    python -m benchmarks.commands YEAR

YEAR is the archive of `benchmarks.year`. The peer is a Python that only imports NumPy, which sets
the scale of the machine. A first run has no compiled kernels; every other figure is the best of
three.
"""

import itertools
import os
import pty
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

from airsift.archive import layout
from airsift.archive.layout import DAY_S
from airsift.cli.output import print_table
from airsift.demo.band import clip
from airsift_dsp.signals import AUDIO_RATE_HZ
from benchmarks.gnuradio_peer import RATE_HZ, write_band
from benchmarks.year import STATIONS, build
from tests.support.cli import AIRSIFT
from tests.support.radio import write_config

ITEM_S = 20
_numbers = itertools.count()


def wall_s(command):
    """Each {} in the command becomes a new number, for outputs that must not exist yet."""
    times_s = []
    for number in itertools.islice(_numbers, 3):
        began = time.monotonic()
        done = subprocess.run([str(word).format(number) for word in command], capture_output=True)
        times_s.append(time.monotonic() - began)
        assert not done.stderr, done.stderr
    return min(times_s)


def demo_s(env):
    """Until the first chunk is drawn in a terminal, and until the last file is listed."""
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm", "COLUMNS": "100"} | env
    began, shown, times_s = time.monotonic(), b"", []
    with subprocess.Popen([*AIRSIFT, "demo"], stdout=theirs, env=env) as demo:
        for sign in (b"100% kept", b"of the airtime"):
            while sign not in shown:
                shown += os.read(ours, 65_536)
            times_s.append(time.monotonic() - began)
        demo.terminate()
    return times_s


def write_programme(path, minutes):
    """The demo's talk and music in turn, with Audacity labels beside it."""
    kinds = list(itertools.islice(itertools.cycle(["talk", "music"]), 60 * minutes // ITEM_S))
    items = [clip(f"{kind}-{n // 2 % 3 + 1}") for n, kind in enumerate(kinds)]
    audio = np.concatenate([np.resize(item, ITEM_S * AUDIO_RATE_HZ) for item in items])
    soundfile.write(path, audio, AUDIO_RATE_HZ)
    words = (kind.replace("talk", "speech") for kind in kinds)
    labels = (f"{n * ITEM_S}\t{(n + 1) * ITEM_S}\t{word}\n" for n, word in enumerate(words))
    path.with_suffix(".txt").write_text("".join(labels))


def commands(folder, year, scale):
    """By the usual input, which `scale` multiplies."""
    folder.mkdir()
    (folder / "archive").symlink_to(year)
    names = [*STATIONS, *(f"more-{n}" for n in range(8 * scale - 8))]
    stations = {name: {"frequency": 99 + n / 40} for n, name in enumerate(names)}
    config = write_config(folder, {}, stations=stations, receivers={"roof": {}})
    write_programme(audio := folder / "programme.flac", 6 * scale)
    write_band(capture := folder / "band.cu8", scale)
    soundfile.write(sound := folder / "sound.flac", clip("talk-1")[: 3 * scale * 22_050], 22_050)
    sifted = folder / "sifted"
    subprocess.run([*AIRSIFT, "sift", audio, "-o", sifted], check=True, capture_output=True)
    days = ["--from", layout.iso_time(time.time() - scale * DAY_S)]
    tuning = ["--center", "100M", "--sample-rate", RATE_HZ]
    adding = ["sounds", "add", "{}", sound, "--action", "mark", "-c", sifted]
    return {
        ("--help", ""): ["--help"],
        ("check", "8 stations"): ["check", config],
        ("status", "8 stations, a year of 8 stored"): ["status", config],
        ("doctor", "8 stations"): ["doctor", config],
        ("list", "a day of 8"): ["list", year, *days],
        ("export, a table", "a day of 8"): ["export", year, *days, "-o", folder / "{}.csv"],
        ("sounds report", "a day of 8"): ["sounds", "report", "-c", year, *days],
        ("scan", "1 s of capture"): ["scan", "--source", capture, *tuning, "--json"],
        ("score", "6 min"): ["score", audio],
        ("sift", "6 min"): ["sift", audio, "-o", folder / "sifted-{}"],
        ("export, audio", "6 min"): ["export", sifted, "-o", folder / "{}.flac"],
        ("segment", "6 min"): ["segment", audio],
        ("segment --method gmm", "6 min"): ["segment", audio, "--method", "gmm"],
        ("train", "6 min"): ["train", audio, "-o", folder / "model-{}.json"],
        ("evaluate", "6 min"): ["evaluate", audio],
        ("train-layers", "6 min"): ["train-layers", audio, "-o", folder / "gmms-{}.json"],
        ("sounds suggest", "6 min"): ["sounds", "suggest", "-c", sifted],
        ("sounds add", "3 s"): adding,
    }


def main(year):
    if not year.exists():
        build(year)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_STATE_HOME"] = os.environ["TMPDIR"] = scratch
        for name, env in ("first run", {"NUMBA_CACHE_DIR": scratch}), ("later", {}):
            print("demo, {}: first result {:.1f} s, all {:.1f} s".format(name, *demo_s(env)))
        peer_s = wall_s([sys.executable, "-c", "import numpy"])
        usual, large = (commands(Path(scratch, str(scale)), year, scale) for scale in (1, 10))
        rows = []
        for key in usual:
            usual_s, large_s = (wall_s([*AIRSIFT, *each[key]]) for each in (usual, large))
            rows.append([*key, f"{usual_s:.2f} s", f"{usual_s / peer_s:.1f}", f"{large_s:.2f} s"])
    print_table(["Command", "Usual input", "Time", f"/ {peer_s:.2f} s", "Ten times"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
