"""`airsift train`."""

from contextlib import suppress
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from airsift.cli.file_options import PANEL, WorkersOption
from airsift.cli.labelled import Sources, SourcesArgument, StationOption, UnlabelledOption
from airsift.cli.options import DayOption, FromOption, ToOption, time_range
from airsift.cli.output import print_table
from airsift.errors import InputError
from airsift.user_files import check_folder_of

if TYPE_CHECKING:
    from airsift.training.fitting import Aim, Training

app = typer.Typer()


class Experts(StrEnum):
    ALL = "all"
    PAPER = "paper"


class AimName(StrEnum):
    KEEP_SPEECH = "keep-speech"
    EQUAL_ERROR = "equal-error"
    MISS_NONE = "miss-none"


@app.command(rich_help_panel=PANEL)
def train(
    paths: SourcesArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model's file, NAME.json.")],
    station: StationOption = None,
    start: FromOption = None,
    end: ToOption = None,
    day: DayOption = None,
    unlabelled: UnlabelledOption = None,
    model: Annotated[
        Path | None,
        typer.Option("--model", "-m", help="Start from this. Default: the output, if it exists."),
    ] = None,
    experts: Annotated[
        Experts, typer.Option(case_sensitive=False, help="`paper` leaves out the network.")
    ] = Experts.ALL,
    aim: Annotated[
        AimName | None,
        typer.Option(case_sensitive=False, help="The operating point. Default: keep-speech."),
    ] = None,
    miss_rate: Annotated[
        str | None, typer.Option(metavar="SHARE", help="Aim to miss this much speech, as in 1%.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Write it even if it is worse.")] = False,
    workers: WorkersOption = None,
) -> None:
    """Train a station's own model from labelled audio, in seconds."""
    from airsift.models.store import load_model, save_model
    from airsift.offline.labelled import examples_of
    from airsift.training import fitting

    wanted = _aim(aim, miss_rate)
    check_folder_of(output)
    sources = Sources(paths, station, time_range(start, end, day), unlabelled, workers)
    replaced = load_model(output) if output.exists() else None  # refuses a file that is no model
    in_use = sources.timeline.model if sources.timeline else None
    origin = model or (output if replaced else in_use)
    if experts is Experts.ALL and not load_model(origin).network:
        origin = None
    measuring = load_model(origin)
    base = fitting.without_network(measuring) if experts is Experts.PAPER else measuring
    old = replaced or base
    if old.network_id not in (None, measuring.network_id):
        raise InputError(f"{output} has another network than {origin}. Write to a new file")

    examples = examples_of(sources.score(origin))
    if len(examples.speech) and examples.speech.all() and not station:
        raise InputError(
            "only speech is labelled, and digital silence teaches nothing. "
            "Label garbage too, or add --unlabelled garbage"
        )
    training = fitting.train(examples, old, output.stem, base=base, aim=wanted)
    _report(training, old.id)
    if training.objection and not force:
        raise InputError(f"Nothing was written: {training.objection}, or add --force")
    if force or training.new_error <= training.old_error:
        save_model(training.model, output)
        print(f"Wrote {output}. Name it as the station's `model` in the config, and reload.")
        if sources.timeline and sources.timeline.taught:
            print("Then undo the model on the console's Teach page, which overrides the config.")
    elif replaced and wanted == "keep-speech":
        print(f"Left {output} as it is: the new model is worse. Label more, or add --force.")
    else:
        fusion = fitting.aimed(old.fusion, examples, wanted)
        save_model(replace(old, name=output.stem, fusion=fusion), output)
        print(
            f"Wrote {output} with the old weights: the new are worse. Label more, or add --force."
        )
    sources.batch.check()


def _aim(aim: AimName | None, miss_rate: str | None) -> "Aim":
    if miss_rate is None:
        if aim is AimName.MISS_NONE:
            return 0.0
        return "equal-error" if aim is AimName.EQUAL_ERROR else "keep-speech"
    if aim:
        raise InputError("--aim and --miss-rate each set the threshold. Give one of them")
    number, percent, rest = miss_rate.replace(",", ".").partition("%")
    with suppress(ValueError):
        share = float(number) / (100 if percent else 1)
        # A bare 0.5 or 0.2 was most likely meant in percent.
        if not rest.strip() and 0 <= share <= (0.5 if percent else 0.05):
            return share
    raise InputError(f"--miss-rate {miss_rate} is unclear. Write it from 0% to 50%, as in 0.5%")


def _report(training: "Training", old_id: str) -> None:
    print(f"{training.speech_chunks} chunks of speech and {training.garbage_chunks} of garbage\n")
    rows = [
        (f"old: {old_id}", training.old, training.old_error),
        (f"new: {training.model.id}", training.new, training.new_error),
    ]
    print_table(
        ["Cross-validated", "Garbage kept (FA)", "Speech missed (FR)", "Error"],
        (
            [name, *map("{:.2%}".format, (point.false_acceptance, point.false_rejection, error))]
            for name, point, error in rows
        ),
    )
    print(flush=True)
