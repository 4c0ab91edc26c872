"""Tables and amounts, for a terminal or for a pipe."""

import sys
from collections.abc import Iterable, Sequence


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns. No cell is ever shortened, or read as markup or as terminal codes."""
    from rich.cells import cell_len

    table = [list(columns), *([printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for number, row in enumerate(table):
        cells = (cell + " " * (w - cell_len(cell)) for cell, w in zip(row, widths, strict=True))
        line = "  ".join(cells).rstrip()
        print(f"\x1b[1m{line}\x1b[0m" if number == 0 and sys.stdout.isatty() else line)


def printable(text: str) -> str:
    """A broadcaster's control characters must not reach the terminal."""
    return text.translate(_CONTROLS)


_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], " ")


def clock_time(duration_s: float) -> str:
    minutes, seconds = divmod(round(duration_s), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def gigabytes(size_bytes: float) -> str:
    return f"{size_bytes / 1e9:,.1f} GB"
