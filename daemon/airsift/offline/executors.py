"""Where jobs run. This is all that differs between one computer and a cluster."""

import ctypes
import multiprocessing
import signal
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager

from airsift.errors import InputError

_PR_SET_PDEATHSIG = 1
_CONNECT_TIMEOUT_S = 10


@contextmanager
def processes(count: int) -> Iterator[Executor]:
    """Forked, so that they start at once with the libraries and the model already loaded."""
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _follow_parent)
    try:
        yield pool
    finally:
        # After Ctrl-C or an error, nobody wants to wait for the files under way.
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        pool.shutdown()


def _follow_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


@contextmanager
def cluster(address: str) -> Iterator[Executor]:
    """A Dask cluster, which runs a lost worker's jobs again on another."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install airsift[dask]") from None
    try:
        client = Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {address} ({error})."
            " Give the address that `dask scheduler` prints, such as tcp://host:8786"
        ) from error
    with client:
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]
