"""A coloured bar for each station, as in Figure 2 of Pigeon and Verlinde."""

import math

from rich.console import Group
from rich.table import Table
from rich.text import Text

from airsift.archive.spool import Decided
from airsift.archive.timeline import Chunk, State
from airsift.config.quantities import megahertz
from airsift.demo.band import DURATION_S, STATIONS
from airsift_dsp.signals import CHUNK_S

_CELLS = round(DURATION_S / CHUNK_S)
# Each has its own shape too, for pipes and for colour-blind eyes.
_SPEECH = Text("█", "green3")
_PADDING = Text("▒", "yellow3")
_DROPPED = Text("·", "red3")


class Bars:
    def __init__(self) -> None:
        self._chunks: dict[str, list[Chunk]] = {station.name: [] for station in STATIONS}

    def add(self, decided: Decided) -> None:
        self._chunks[decided.station].append(decided.chunk)

    def __rich__(self) -> Group:
        table = Table.grid(padding=(0, 2))
        for station in STATIONS:
            chunks = list(self._chunks[station.name])
            bar = Text().join(map(_cell, chunks[:_CELLS]))
            bar.pad_right(_CELLS - len(bar))
            frequency = megahertz(station.frequency_hz).rjust(9)
            table.add_row(station.name, frequency, bar, f"{_share_kept(chunks):4.0%} kept")
        key = Text.assemble(
            "\n", _SPEECH, " speech   ", _PADDING, " padding   ", _DROPPED, " dropped"
        )
        return Group(table, key)

    def share_kept(self) -> float:
        return _share_kept([chunk for chunks in self._chunks.values() for chunk in chunks])


def _cell(chunk: Chunk) -> Text:
    return _SPEECH if chunk.state is State.SPEECH else _PADDING if chunk.kept else _DROPPED


def _share_kept(chunks: list[Chunk]) -> float:
    heard_s = sum(chunk.duration_s for chunk in chunks) or math.inf
    return sum(chunk.duration_s for chunk in chunks if chunk.kept) / heard_s
