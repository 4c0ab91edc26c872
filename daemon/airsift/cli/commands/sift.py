"""`airsift sift`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from airsift.cli.file_options import PANEL, FilesArgument, ModelOption, WorkersOption
from airsift.cli.loading import loading
from airsift.cli.output import clock_time, counted
from airsift.errors import InputError

app = typer.Typer()


class Format(StrEnum):
    FLAC = "flac"
    WAV = "wav"
    OPUS = "opus"


@app.command(rich_help_panel=PANEL)
def sift(
    files: FilesArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The archive.")],
    model: ModelOption = None,
    station: Annotated[
        str | None,
        typer.Option("--station", "-s", help="File all under this. Default: each file's name."),
    ] = None,
    codec: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="Of the recordings.")
    ] = Format.FLAC,
    padding: Annotated[bool, typer.Option(help="Keep five seconds around speech.")] = True,
    speech_file: Annotated[
        Path | None, typer.Option(help="Also join all the speech into this .flac, .wav or .opus.")
    ] = None,
    labels: Annotated[
        bool, typer.Option("--labels", help="Also write Audacity labels for each file.")
    ] = False,
    workers: WorkersOption = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run on a Dask cluster that shares these folders."),
    ] = None,
) -> None:
    """Keep the speech of recordings, as an archive. A rerun skips what is done."""
    with loading():
        from airsift.audio_files import find_audio_files
        from airsift.offline import sifting
        from airsift.offline.scoring import job_model
        from airsift.offline.speech_file import SpeechFile

        tried = job_model(model)

    if output.exists() and not output.is_dir():
        raise InputError(f"{output} is a file. Name a folder, and use --speech-file for one file")
    joined = SpeechFile(speech_file, output) if speech_file else None
    paths = find_audio_files(files)
    if speech_file and speech_file.exists():  # the last run's, in a folder that is being sifted
        paths = [path for path in paths if Path(path).resolve() != speech_file.resolve()]
    options = sifting.Options(
        model=tried,
        station=None if station is None else _spelling(station, output),
        codec=codec.value,
        padding=padding,
        labels=labels,
        workers=workers,
        scheduler=scheduler,
    )
    sifted = sifting.sift(paths, output, options)
    receipts = sifted.receipts
    recordings = sum(len(receipt.recordings) for receipt in receipts)
    before = f" ({sifted.done_before} done before)" if sifted.done_before else ""
    print(
        f"Kept {clock_time(sum(receipt.kept_s for receipt in receipts))}"
        f" of {clock_time(sum(receipt.duration_s for receipt in receipts))}"
        f" from {counted(len(receipts), 'file')}{before},"
        f" as {counted(recordings, 'recording')} in {output}"
    )
    if joined and recordings:
        joined.write(receipts)
    if joined:
        print(f"Joined in {joined.path}" if recordings else f"No speech to write to {joined.path}")
    sifted.batch.check()


def _spelling(station: str, root: Path) -> str:
    """The archive's own, if it has the station already."""
    from airsift.archive.layout import check_station_name, comparable, stations

    try:
        check_station_name(station)
    except ValueError as error:
        raise InputError(f"--station: {error}") from None
    return next((s for s in stations(root) if comparable(s) == comparable(station)), station)
