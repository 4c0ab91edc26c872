"""`airsift list` and `airsift export`."""

import sys
from contextlib import ExitStack
from enum import StrEnum
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO, cast

import typer

from airsift.cli.options import (
    DEFAULT_CONFIG,
    ArchiveArgument,
    DayOption,
    FromOption,
    JsonOption,
    StationsOption,
    ToOption,
    check_stations,
    open_recorded_archive,
    time_range,
)
from airsift.cli.output import clock_time, counted, print_json, print_table, printable
from airsift.errors import InputError
from airsift.user_files import check_folder_of, check_free

if TYPE_CHECKING:
    from airsift.archive.index import Recording, Selection
    from airsift.archive.layout import AudioFormat
    from airsift.archive.sidecar import Layer

app = typer.Typer()


class LayerName(StrEnum):
    SPEECH = "speech"
    MUSIC = "music"
    NOISE = "noise"
    TELEPHONE = "telephone"


WithOption = Annotated[
    list[LayerName] | None,
    typer.Option("--with", "--layer", case_sensitive=False, help="Only those with this layer."),
]
WithoutOption = Annotated[
    list[LayerName] | None,
    typer.Option("--without", case_sensitive=False, help="Only those without this layer."),
]
StarredOption = Annotated[bool, typer.Option("--starred", help="Only starred recordings.")]


@app.command("list", rich_help_panel="Use the archive")
def list_recordings(
    config: ArchiveArgument = DEFAULT_CONFIG,
    stations: StationsOption = None,
    start: FromOption = None,
    end: ToOption = None,
    day: DayOption = None,
    with_layers: WithOption = None,
    without_layers: WithoutOption = None,
    starred: StarredOption = False,
    as_json: JsonOption = False,
) -> None:
    """List recordings by station, time and layer."""
    from airsift.archive.index import find
    from airsift.archive.layout import iso_time
    from airsift.archive.spool import unpublished

    root, selection = _select(
        config, stations, time_range(start, end, day), with_layers, without_layers, starred
    )
    recordings = find(root, selection)
    if as_json:
        _write_table(sys.stdout, "json", root, recordings)
        return
    print_table(
        ["Start", "Length", "Station", "Layers", "File"],
        (
            [
                f"{iso_time(r.start)[:19]}Z",
                clock_time(r.duration_s),
                r.station,
                r.layers,
                r.path(root),
            ]
            for r in recordings
        ),
    )
    if not recordings:
        print(f"No finished recording matches{_in_words(selection)}.", file=sys.stderr)
    for _, first, _ in unpublished(root):
        station, since = first.station, first.chunk.start
        if station in (selection.stations or [station]) and since < selection.end:
            note = f"{station} has a recording under way, since {iso_time(since)[:19]}Z."
            print(printable(note), file=sys.stderr)


@app.command(rich_help_panel="Use the archive")
def export(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A new .flac, .wav, .opus, .csv or .json file.")
    ],
    config: ArchiveArgument = DEFAULT_CONFIG,
    stations: StationsOption = None,
    start: FromOption = None,
    end: ToOption = None,
    day: DayOption = None,
    with_layers: WithOption = None,
    without_layers: WithoutOption = None,
    starred: StarredOption = False,
) -> None:
    """Join one station's recordings into one audio file, or write a table of recordings."""
    kind = output.suffix.lower().lstrip(".")
    if kind not in ("flac", "wav", "opus", "csv", "json"):
        raise InputError(f"cannot export as {output}. End it in .flac, .wav, .opus, .csv or .json")
    check_free(output)
    check_folder_of(output)
    root, selection = _select(
        config, stations, time_range(start, end, day), with_layers, without_layers, starred
    )
    with ExitStack() as unless_done:
        unless_done.callback(output.unlink, missing_ok=True)
        write = _export_table if kind in ("csv", "json") else _export_audio
        written = write(root, selection, output, kind)
        unless_done.pop_all()
    print(f"Exported {written} to {output}")


def _export_table(root: Path, selection: "Selection", output: Path, kind: str) -> str:
    from airsift.archive.index import find

    recordings = find(root, selection)
    # Excel takes a CSV file for UTF-8 only if it has the byte-order mark.
    with output.open("w", encoding="utf-8-sig" if kind == "csv" else "utf-8", newline="") as file:
        _write_table(file, kind, root, recordings)
    return counted(len(recordings), "recording")


def _export_audio(root: Path, selection: "Selection", output: Path, kind: str) -> str:
    from airsift.archive.joining import joined_s, write_joined
    from airsift.archive.kept import find_kept

    if not (parts := find_kept(root, selection)):
        raise InputError(f"no recording matches{_in_words(selection)}. Widen the selection")
    write_joined(root, parts, selection, output, cast("AudioFormat", kind))
    return f"{clock_time(joined_s(parts, selection))} from {counted(len(parts), 'recording')}"


def _in_words(selection: "Selection") -> str:
    """The times as they were understood, for whoever meant another zone."""
    from airsift.archive.layout import iso_time

    ends = {"from": selection.start, "to": selection.end}
    return "".join(f" {word} {iso_time(t)[:19]} UTC" for word, t in ends.items() if isfinite(t))


def _select(
    config: Path,
    stations: list[str] | None,
    times: tuple[float, float],
    with_layers: list[LayerName] | None,
    without_layers: list[LayerName] | None,
    starred: bool,
) -> "tuple[Path, Selection]":
    from airsift.archive.index import Selection

    root, loaded = open_recorded_archive(config)
    return root, Selection(
        check_stations(stations, root, loaded),
        *times,
        with_layers=cast("list[Layer]", with_layers or []),
        without_layers=cast("list[Layer]", without_layers or []),
        starred=starred or None,
    )


def _write_table(file: TextIO, kind: str, root: Path, recordings: "list[Recording]") -> None:
    from airsift.archive.export import COLUMNS, describe, write_csv

    rows = (describe(root, recording) for recording in recordings)
    if kind == "csv":
        write_csv(file, COLUMNS, rows)
    else:
        print_json(list(rows), file)
