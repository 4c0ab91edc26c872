"""`airsift list` and `airsift export`."""

import sys
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO, cast

import typer

from airsift.cli.options import (
    INSTALLED_CONFIG,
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
from airsift.cli.output import clock_time, counted, print_json, print_table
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
    config: ArchiveArgument = INSTALLED_CONFIG,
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


@app.command(rich_help_panel="Use the archive")
def export(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A new .flac, .wav, .opus, .csv or .json file.")
    ],
    config: ArchiveArgument = INSTALLED_CONFIG,
    stations: StationsOption = None,
    start: FromOption = None,
    end: ToOption = None,
    day: DayOption = None,
    with_layers: WithOption = None,
    without_layers: WithoutOption = None,
    starred: StarredOption = False,
) -> None:
    """Join one station's recordings into one audio file, or write a table of recordings."""
    from airsift.archive.export import export_audio
    from airsift.archive.index import find

    kind = output.suffix.lower().lstrip(".")
    if kind not in ("flac", "wav", "opus", "csv", "json"):
        raise InputError(f"cannot export as {output}. End it in .flac, .wav, .opus, .csv or .json")
    check_free(output)
    check_folder_of(output)
    root, selection = _select(
        config, stations, time_range(start, end, day), with_layers, without_layers, starred
    )
    recordings = find(root, selection)
    with ExitStack() as unless_done:
        unless_done.callback(output.unlink, missing_ok=True)
        if kind in ("csv", "json"):
            # Excel takes a CSV file for UTF-8 only if it has the byte-order mark.
            encoding = "utf-8-sig" if kind == "csv" else "utf-8"
            with output.open("w", encoding=encoding, newline="") as file:
                _write_table(file, kind, root, recordings)
        else:
            export_audio(root, recordings, selection, output, cast("AudioFormat", kind))
        unless_done.pop_all()
    print(f"Exported {counted(len(recordings), 'recording')} to {output}")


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
