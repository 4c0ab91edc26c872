"""`airsift segment`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from airsift.cli.file_options import PANEL, FilesArgument, WorkersOption
from airsift.cli.loading import loading
from airsift.errors import InputError
from airsift.segmenting.formats import Document, Format, rttm_name
from airsift.segmenting.method import Method, segment_job, segmenter
from airsift.user_files import check_free

app = typer.Typer()


@app.command(rich_help_panel=PANEL)
def segment(
    files: FilesArgument,
    kind: Annotated[
        Format, typer.Option("--format", "-f", case_sensitive=False, help="What to write.")
    ] = Format.CSV,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Write a file for each recording here."),
    ] = None,
    telephone: Annotated[
        bool, typer.Option("--telephone", help="Add telephone callers, as a fourth layer.")
    ] = False,
    method: Annotated[
        Method | None,
        typer.Option(case_sensitive=False, help="The network (the default), or the Aholab GMMs."),
    ] = None,
    model: Annotated[
        Path | None,
        typer.Option("--model", "-m", help="A model from `airsift train` or `train-layers`."),
    ] = None,
    workers: WorkersOption = None,
) -> None:
    """Find speech, music and noise in recordings, as layers that overlap."""
    from airsift.archive import durable
    from airsift.audio_files import find_audio_files
    from airsift.offline.batch import Batch

    paths = list(dict.fromkeys(find_audio_files(files)))
    _check_destination(paths, kind, output)
    with loading():
        segmenter(method, model)
    batch = Batch(paths, workers=workers)
    results = (
        (path, {name: each for name, each in layers.items() if telephone or name != "telephone"})
        for path, layers in batch.run(partial(segment_job, method, model))
    )
    if output:
        output.mkdir(parents=True, exist_ok=True)
        for path, layers in results:
            document = Document(kind)
            text = document.opening + document.add(path, layers) + document.closing
            durable.replace(_target(path, kind, output), text.encode(errors="surrogateescape"))
    else:
        document = Document(kind)
        print(document.opening, end="", flush=True)
        for path, layers in results:
            print(document.add(path, layers), end="", flush=True)
        print(document.closing, end="", flush=True)
    batch.check()


def _target(path: str, kind: Format, folder: Path) -> Path:
    return folder / (Path(path).stem + kind.suffix)


def _check_destination(paths: list[str], kind: Format, output: Path | None) -> None:
    """Before the work: no recording's layers may pass for another's, or replace corrected ones."""
    if output:
        if output.exists() and not output.is_dir():
            raise InputError(f"{output} is not a folder. Name a folder, or redirect with >")
        _check_distinct(paths, lambda path: Path(path).stem.casefold())
        for path in paths:
            check_free(_target(path, kind, output))
    elif kind == Format.AUDACITY and len(paths) > 1:
        raise InputError("Audacity labels are for one recording. Add --output DIR, for a file each")
    elif kind == Format.RTTM:
        _check_distinct(paths, rttm_name)


def _check_distinct(paths: list[str], name_of: Callable[[str], str]) -> None:
    first: dict[str, str] = {}
    for path in paths:
        if (other := first.setdefault(name_of(path), path)) != path:
            raise InputError(f"{other} and {path} would get the same name. Segment them apart")
