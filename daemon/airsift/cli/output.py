"""Tables and amounts, for a terminal or for a pipe."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns. No cell is ever shortened, or read as markup or as terminal codes."""
    from rich.cells import cell_len

    table = [list(columns), *([printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for number, row in enumerate(table):
        cells = (cell + " " * (w - cell_len(cell)) for cell, w in zip(row, widths, strict=True))
        line = "  ".join(cells).rstrip()
        print(f"\x1b[1m{line}\x1b[0m" if number == 0 and sys.stdout.isatty() else line)


def print_json(value: object, file: TextIO | None = None) -> None:
    import msgspec

    print(json.dumps(msgspec.to_builtins(value), indent=1, ensure_ascii=False), file=file)


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to tell the share that is done. Only a terminal shows it."""
    from rich.console import Console
    from rich.progress import Progress

    hidden = not sys.stderr.isatty()
    with Progress(console=Console(stderr=True), transient=True, disable=hidden) as bar:
        task = bar.add_task(description, total=1)
        yield lambda share: bar.update(task, completed=share)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def printable(text: str) -> str:
    """A broadcaster's control characters must not reach the terminal."""
    return text.translate(_CONTROLS)


_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], " ")


def clock_time(duration_s: float) -> str:
    minutes, seconds = divmod(round(duration_s), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def gigabytes(size_bytes: float) -> str:
    return f"{size_bytes / 1e9:,.1f} GB"
