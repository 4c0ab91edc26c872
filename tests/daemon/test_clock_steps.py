"""The running daemon, while the computer's clock is stepped under it."""

import signal
import sys
import time

import pytest

from airsift.archive.layout import DAY_S
from airsift.archive.timeline import Chunk
from airsift_dsp.signals import CHUNK_SAMPLES
from tests.support.archives import entries, pcm, record, sidecars
from tests.support.cli import Running, wait_for
from tests.support.radio import pattern, write_capture, write_config

STEPPED = """
import os, time
real = time.time
time.time = lambda: real() + os.stat(os.environ["STEP_FILE"]).st_size - 10**9
from airsift.cli.main import main
main()
"""


def set_step(path, step_s):
    """The size of a sparse file can be changed in one step, unlike its content."""
    with path.open("ab") as file:
        file.truncate(10**9 + step_s)


@pytest.mark.parametrize("step_s", [400 * DAY_S, -400 * DAY_S, -20])
def test_a_step_overwrites_nothing_deletes_nothing_and_loses_no_sample(
    tmp_path, fake_dongle, step_s
):
    root, step_file = tmp_path / "archive", tmp_path / "step"
    (expired,) = record(root, start=time.time() - 40 * DAY_S)
    (recent,) = record(root, start=time.time() - 10 * DAY_S)
    capture = write_capture(tmp_path / "air.cu8", {0: pattern("S")})
    env = fake_dongle.play(capture, speed=20) | {"STEP_FILE": str(step_file)}
    config = write_config(tmp_path, {}, storage={"max_age": "30 days", "split_after": "5 s"})
    set_step(step_file, 0)
    with Running(config, env, [sys.executable, "-c", STEPPED]) as daemon:
        wait_for(lambda: not expired.exists())
        before = daemon.wait_until(lambda status: status.stations[0].kept_s > 20).stations[0].kept_s
        set_step(step_file, step_s)
        daemon.process.send_signal(signal.SIGHUP)  # which applies the limits at once
        daemon.wait_until(lambda status: status.stations[0].kept_s > before + 80)
        daemon.stop()
    live = sorted(sidecars(root), key=lambda sidecar: sidecar["id"])[1:]
    assert recent.exists()
    offsets = [round(sidecar["offset_s"] * 22_050) for sidecar in live]
    assert offsets == list(range(0, len(live) * CHUNK_SAMPLES, CHUNK_SAMPLES))
    assert len(pcm(*(sidecar["path"] for sidecar in live[:-1]))) == offsets[-1]
    starts = [chunk.start for chunk in entries(root, Chunk)]
    assert len(starts) == len(live) + 2
    assert step_s == -20 or max(starts) - min(starts) > 399 * DAY_S
