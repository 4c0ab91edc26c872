import os
import signal
import subprocess

import pytest

from airsift.errors import InputError
from tests.support import needs
from tests.support.cli import AIRSIFT, wait_for
from tests.support.files import contents, invoke, loudness_file, write


@pytest.fixture
def client(tmp_path):
    """Of two workers in processes of their own, on loopback."""
    dask = needs.module("distributed")
    with (
        dask.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            local_directory=tmp_path / "dask",
        ) as cluster,
        dask.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def holders(folder, pids):
    """Those of the processes that have a file of the folder open."""
    process = needs.module("psutil").Process
    return [pid for pid in pids if any(str(folder) in f.path for f in process(pid).open_files())]


@pytest.mark.timeout(1200)  # four interpreters start, which takes minutes on a crowded machine
def test_a_cluster_that_loses_a_worker_gives_the_same_files_as_a_local_run(tmp_path, client):
    for number in range(6):
        write(tmp_path / f"in/{number}.wav", "." * number + "SSS....SS...." * 4)
    arguments = ["sift", tmp_path / "in", "-m", loudness_file(tmp_path), "--labels", "-o"]
    invoke(*arguments, tmp_path / "local", "-j", 1)
    pids = list(client.run(os.getpid).values())

    def kill_one_at_work():
        assert run.poll() is None, "it ended before a worker could be killed"
        for pid in holders(tmp_path / "in", pids):
            os.kill(pid, signal.SIGSTOP)
            caught = bool(holders(tmp_path / "in", [pid]))
            os.kill(pid, signal.SIGKILL if caught else signal.SIGCONT)
            return caught
        return False

    command = [*AIRSIFT, *arguments, tmp_path / "cluster", "--scheduler", client.scheduler.address]
    with subprocess.Popen(command) as run:
        try:
            wait_for(kill_one_at_work, 600)
            assert run.wait(600) == 0
        finally:
            run.kill()
    assert len(contents(tmp_path / "local")) > 6 * 8
    assert contents(tmp_path / "cluster") == contents(tmp_path / "local")


def test_a_bad_address_is_named(tmp_path):
    needs.module("distributed")
    with pytest.raises(InputError, match="cannot reach a Dask scheduler at nonsense://"):
        invoke(
            "sift",
            write(tmp_path / "a.wav", "S"),
            "-o",
            tmp_path / "out",
            "--scheduler",
            "nonsense://",
        )
