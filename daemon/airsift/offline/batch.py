"""One job for each of many files: on all cores, in order, with a progress bar.

batch = Batch(paths)
for path, result in batch.run(job):  # job(path, progress) is a module's function, or a partial
    ...
batch.check()
"""

import itertools
import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import closing, suppress
from functools import partial
from typing import TypeAlias, TypeVar

from airsift.audio_files import Progress
from airsift.errors import InputError
from airsift.offline import executors
from airsift.offline.bar import Bar

log = logging.getLogger(__name__)

_T = TypeVar("_T")
Job: TypeAlias = Callable[[str, Progress], _T]
_Task: TypeAlias = tuple[str, Job[_T]]

_AHEAD = 2000  # jobs handed out while an earlier one runs; enough to keep a large cluster busy


class Batch:
    def __init__(
        self, paths: Sequence[str], *, workers: int | None = None, scheduler: str | None = None
    ) -> None:
        self.paths = paths
        self.skipped: list[str] = []
        self._workers = min(workers or len(os.sched_getaffinity(0)), len(paths))
        self._scheduler = scheduler

    def run(self, job: Job[_T]) -> Iterator[tuple[str, _T]]:
        """A broken file is named on standard error, and left out. An OSError ends the run."""
        return self.run_each(itertools.repeat(job))

    def run_each(self, jobs: Iterable[Job[_T]]) -> Iterator[tuple[str, _T]]:
        """As `run`, with a job of its own for each file."""
        tasks = deque(zip(self.paths, jobs, strict=False))
        with closing(Bar(self.paths)) as bar:
            for path, outcome in self._outcomes(tasks, bar):
                try:
                    result = outcome()
                except OSError:
                    raise
                except CancelledError:
                    raise OSError("lost the Dask scheduler. Run again to do the rest") from None
                except Exception as error:  # one odd file must not cost the other thousands
                    known = isinstance(error, InputError)
                    log.error("%s", error if known else f"failed on {path}: {error!r}")
                    self.skipped.append(path)
                else:
                    yield path, result
                bar.finish(path)

    def check(self) -> None:
        """Raises InputError if any file was broken."""
        if self.skipped:
            raise InputError(
                f"Skipped {len(self.skipped)} of {len(self.paths)} files tried: see above"
            )

    def _outcomes(
        self, tasks: deque[_Task[_T]], bar: Bar
    ) -> Iterator[tuple[str, Callable[[], _T]]]:
        if self._workers <= 1 and not self._scheduler:
            bar.show()
            yield from ((path, partial(job, path, bar.reach)) for path, job in tasks)
            return
        while tasks:
            yield from self._until_a_crash(tasks, bar)
            if tasks:  # any of those under way may be to blame, so the first is tried alone
                path, job = tasks.popleft()
                yield path, partial(_run_alone, job, path)

    def _until_a_crash(
        self, tasks: deque[_Task[_T]], bar: Bar
    ) -> Iterator[tuple[str, Callable[[], _T]]]:
        address = self._scheduler
        with executors.cluster(address) if address else executors.processes(self._workers) as pool:
            futures: deque[Future[_T]] = deque()
            while tasks:
                try:
                    for k in range(len(futures), min(len(tasks), _AHEAD)):
                        futures.append(pool.submit(tasks[k][1], tasks[k][0], None))
                except BrokenExecutor:
                    return
                bar.show()  # only now: its thread must not be running at a fork
                future = futures.popleft()
                with suppress(CancelledError):
                    if isinstance(future.exception(), BrokenExecutor):
                        bar.close()
                        return
                yield tasks.popleft()[0], future.result


def _run_alone(job: Job[_T], path: str) -> _T:
    with executors.processes(1) as pool:
        try:
            return pool.submit(job, path, None).result()
        except BrokenExecutor:
            raise InputError(f"cannot read {path} (it crashes the decoder): convert it") from None
