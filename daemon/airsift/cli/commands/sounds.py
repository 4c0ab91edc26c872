"""`airsift sounds`: known sounds, such as jingles and adverts."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from airsift.archive.layout import iso_time
from airsift.cli.options import (
    DEFAULT_CONFIG,
    DayOption,
    FromOption,
    JsonOption,
    StationsOption,
    ToOption,
    check_stations,
    open_archive,
    open_recorded_archive,
    time_range,
)
from airsift.cli.output import clock_time, print_json, print_table, printable, progress_bar
from airsift.errors import InputError

if TYPE_CHECKING:
    from airsift.sounds.library import Sound
    from airsift.sounds.suggest import Suggestion
    from airsift_dsp.signals import Audio

app = typer.Typer()
sounds = typer.Typer(no_args_is_help=True, help="Drop adverts and catch jingles, by their sound.")
app.add_typer(sounds, name="sounds", rich_help_panel="Use the archive")


class ActionName(StrEnum):
    RECORD = "record"
    DROP = "drop"
    MARK = "mark"


NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The sound's name.")]
ConfigOption = Annotated[
    Path,
    typer.Option(
        "--config", "-c", envvar="AIRSIFT_CONFIG", help="The YAML file, or an archive's folder."
    ),
]


@sounds.command()
def add(
    name: NameArgument,
    action: Annotated[
        ActionName, typer.Option(case_sensitive=False, help="What to do when it airs.")
    ],
    clip: Annotated[
        str | None, typer.Argument(metavar="CLIP", help="An audio file of the sound alone.")
    ] = None,
    record_for: Annotated[
        str | None,
        typer.Option("--for", metavar="TIME", help="How long `record` keeps. Default: 5 min."),
    ] = None,
    stations: StationsOption = None,
    heard_on: Annotated[
        str | None,
        typer.Option(metavar="STATION", help="In place of CLIP: its archive, --from and --to."),
    ] = None,
    start: FromOption = None,
    end: ToOption = None,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Add a sound. A running daemon listens for it within seconds."""
    from airsift.config.quantities import duration
    from airsift.sounds.adding import add_sound, read_range

    try:
        record_s = None if record_for is None else duration(record_for)
    except ValueError as error:
        raise InputError(f"--for {error}") from None
    root, loaded = open_archive(config)
    stations = check_stations(stations, root, loaded)
    if clip and not (heard_on or start or end):
        audio = _read(clip)
    elif heard_on and start and end and not clip:
        [heard_on] = check_stations([heard_on], root, loaded)
        audio = read_range(root, heard_on, *time_range(start, end, None))
    else:
        raise InputError("which audio? Give either a CLIP, or --heard-on with --from and --to")
    sound = add_sound(root, name, audio, action.value, stations=stations, record_s=record_s)
    where = ", ".join(sound.stations) or "all stations"
    print(printable(f"Added '{sound.name}' ({sound.duration_s:.1f} s): {_does(sound)}, on {where}"))
    if loaded and sound.action == "drop":
        for station, section in loaded.stations.items():
            if section.keep == "all" and sound.is_for(station):
                print(f"{station} has `keep: all`, so it is only marked there")


@sounds.command("list")
def list_(config: ConfigOption = DEFAULT_CONFIG, as_json: JsonOption = False) -> None:
    """List the known sounds."""
    from airsift.sounds.library import list_sounds

    found = list_sounds(open_archive(config)[0])
    if as_json:
        print_json(found)
        return
    print_table(
        ["Name", "Length", "Action", "Stations"],
        (
            [s.name, f"{s.duration_s:.1f} s", _does(s), ", ".join(s.stations) or "all"]
            for s in found
        ),
    )


@sounds.command()
def remove(name: NameArgument, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Remove a sound. Its past airings stay in the timeline."""
    from airsift.sounds.library import remove_sound

    print(printable(f"Removed '{remove_sound(open_archive(config)[0], name).name}'"))


@sounds.command()
def suggest(
    config: ConfigOption = DEFAULT_CONFIG,
    stations: StationsOption = None,
    start: FromOption = None,
    end: ToOption = None,
    day: DayOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find clips of 10 to 90 s that repeat in the archive. Nothing is added or dropped."""
    from airsift.archive.index import Selection
    from airsift.sounds.suggest import suggest as find_suggestions

    root, stations = _archive(config, stations)
    selection = Selection(stations, *time_range(start, end, day))
    with progress_bar("Listening") as progress:
        found = find_suggestions(root, selection, progress)
    if as_json:
        print_json([_describe(each) for each in found])
    elif found:
        rows = (
            [number, f"{each.duration_s:.1f} s", a.station, *_times(a.start, each.duration_s)]
            for number, each in enumerate(found, 1)
            for a in each.airings
        )
        print_table(["Clip", "Length", "Station", "From", "To"], rows)
    else:
        print("No unknown clip of 10 to 90 s repeats in these recordings")


@sounds.command()
def report(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="NAME", help="Only these sounds.")
    ] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    stations: StationsOption = None,
    start: FromOption = None,
    end: ToOption = None,
    day: DayOption = None,
) -> None:
    """Print each sound's airings by station and time, as CSV."""
    from airsift.sounds.library import find_sound, same_name
    from airsift.sounds.report import read_airings, write_report

    root, stations = _archive(config, stations)
    airings = read_airings(root, stations, *time_range(start, end, day), names or ())
    for name in names or ():
        if not any(same_name(airing.name, name) for _, airing in airings):
            find_sound(root, name)  # a misspelt name must not pass for a sound that never aired
    write_report(sys.stdout, airings)


def _archive(config: Path, stations: list[str] | None) -> tuple[Path, list[str]]:
    root, loaded = open_recorded_archive(config)
    return root, check_stations(stations, root, loaded)


def _read(clip: str) -> "Audio":
    import numpy as np

    from airsift.audio_files import read_audio_file
    from airsift.sounds.adding import LONGEST_CLIP_S, TOO_LONG
    from airsift_dsp.signals import AUDIO_RATE_HZ

    blocks, samples = [], 0
    for block in read_audio_file(clip):
        blocks.append(block)
        if (samples := samples + len(block)) > LONGEST_CLIP_S * AUDIO_RATE_HZ:
            raise InputError(f"{clip} is too long: {TOO_LONG}")
    return np.concatenate(blocks)


def _does(sound: "Sound") -> str:
    return f"record {clock_time(sound.record_s)}" if sound.record_s else sound.action


def _times(start: float, duration_s: float) -> tuple[str, str]:
    return iso_time(start), iso_time(start + duration_s)


def _describe(suggestion: "Suggestion") -> dict[str, object]:
    start, end = _times(suggestion.start, suggestion.duration_s)
    return {
        "station": suggestion.station,
        "start": start,
        "end": end,
        "duration_s": suggestion.duration_s,
        "airings": [{"station": a.station, "start": iso_time(a.start)} for a in suggestion.airings],
    }
