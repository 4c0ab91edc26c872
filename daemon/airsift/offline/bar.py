"""A progress bar over files, by their size. Only a terminal gets one."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


class Bar:
    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = list(paths)
        self._done_files = self._done_bytes = 0
        self._display: Progress | None = None

    def show(self) -> None:
        if self._display or not sys.stderr.isatty():
            return
        from rich.console import Console
        from rich.progress import Progress, SpinnerColumn

        self._display = Progress(
            SpinnerColumn(),
            *Progress.get_default_columns(),
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=sys.stdout.isatty(),  # rows for a file or a pipe must go there
            speed_estimate_period=600,
        )
        self._display.add_task("", total=sum(map(_size_bytes, self._paths)))
        self.reach(0)
        self._display.start()

    def reach(self, position_bytes: int) -> None:
        """Within the file under way."""
        if display := self._display:
            display.update(
                display.task_ids[0],
                description=f"{self._done_files} of {len(self._paths)} files",
                completed=self._done_bytes + position_bytes,
            )

    def finish(self, path: str) -> None:
        self._done_files += 1
        self._done_bytes += _size_bytes(path)
        self.reach(0)

    def close(self) -> None:
        if self._display:
            self._display.stop()
            self._display = None


def _size_bytes(path: str) -> int:
    try:
        return Path(path).stat().st_size
    except OSError:
        return 0
