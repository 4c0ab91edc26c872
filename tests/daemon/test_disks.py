"""A really small filesystem, really full or read-only. Mounting one needs root."""

import subprocess
import time
from itertools import pairwise

import pytest

from airsift.archive.timeline import Chunk
from airsift_dsp.signals import CHUNK_SAMPLES
from tests.support import needs
from tests.support.archives import entries, pcm, sidecars
from tests.support.cli import Running, wait_for
from tests.support.radio import pattern, write_capture, write_config


@pytest.fixture
def disk(tmp_path):
    (root := tmp_path / "archive").mkdir()
    mount = [needs.program("mount"), "-t", "tmpfs", "-o", "size=12M", "tmpfs", root]
    if subprocess.run(mount, capture_output=True, check=False).returncode:
        needs.missing("the right to mount")
    yield root
    subprocess.run(["umount", "--lazy", root], check=True)


@pytest.fixture
def on_air(tmp_path, fake_dongle):
    return fake_dongle.play(write_capture(tmp_path / "talk.cu8", {0: pattern("S")}), speed=20)


def fill(root):
    with pytest.raises(OSError, match="No space"):
        (root / "ballast").write_bytes(bytes(13_000_000))


def remount(root, mode):
    command = ["mount", "-o", f"remount,{mode}", root]
    wait_for(lambda: not subprocess.run(command, capture_output=True, check=False).returncode)


@pytest.mark.parametrize(
    ("spoil", "mend", "min_free", "cause"),
    [
        (fill, lambda root: (root / "ballast").unlink(), "0 MB", "No space"),
        (fill, lambda root: (root / "ballast").unlink(), "1 MB", "floor"),
        (lambda root: remount(root, "ro"), lambda root: remount(root, "rw"), "1 MB", "Read-only"),
    ],
    ids=["full", "floor", "read-only"],
)
def test_it_alarms_stays_up_and_resumes_with_nothing_lost(
    tmp_path, disk, on_air, spoil, mend, min_free, cause
):
    config = write_config(tmp_path, {}, storage={"split_after": "15 s", "min_free": min_free})
    with Running(config, on_air) as daemon:
        daemon.wait_until(lambda status: status.stations[0].kept_s)
        spoil(disk)
        daemon.wait_until(lambda status: any(cause in alarm.message for alarm in status.alarms))
        mend(disk)
        remount(disk, "size=200M")
        daemon.wait_until(lambda status: not status.disk.problem)
        daemon.stop()
    chunks, found = entries(disk, Chunk), sidecars(disk)
    assert all(a.end == pytest.approx(b.start, abs=0.002) for a, b in pairwise(chunks))
    assert -(-len(pcm(*(sidecar["path"] for sidecar in found))) // CHUNK_SAMPLES) == len(chunks)


def test_delete_oldest_records_on_past_the_size_of_the_disk(tmp_path, disk, on_air):
    storage = {
        "split_after": "15 s",
        "format": "wav",
        "min_free": "6 MB",
        "when_full": "delete_oldest",
    }
    (disk / "mine.wav").write_bytes(b"the user's")
    began = time.time()
    with Running(write_config(tmp_path, {}, storage=storage), on_air) as daemon:
        wait_for(lambda: daemon.log.count("Recorded") >= 20, 120)  # 13 MB
        daemon.stop()
    assert entries(disk, Chunk)[0].start == pytest.approx(began, abs=60)
    assert sidecars(disk)[0]["offset_s"] > 0
    assert (disk / "mine.wav").exists()
