"""`airsift evaluate`."""

from dataclasses import asdict, astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from airsift.cli.file_options import PANEL, ModelOption, WorkersOption
from airsift.cli.labelled import Sources, SourcesArgument, StationOption, UnlabelledOption
from airsift.cli.options import DayOption, FromOption, JsonOption, ToOption, time_range
from airsift.cli.output import clock_time, print_json, print_table
from airsift.errors import InputError
from airsift.segmenting.method import Method

if TYPE_CHECKING:
    from airsift.offline.evaluation import Evaluation

app = typer.Typer()


@app.command(rich_help_panel=PANEL)
def evaluate(
    paths: SourcesArgument,
    model: ModelOption = None,
    station: StationOption = None,
    start: FromOption = None,
    end: ToOption = None,
    day: DayOption = None,
    unlabelled: UnlabelledOption = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw missed speech against kept garbage, as an .svg file.")
    ] = None,
    training: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Also draw this training audio, dotted; repeatable."),
    ] = None,
    layers: Annotated[
        bool, typer.Option("--layers", help="Measure `airsift segment`, by class error time.")
    ] = False,
    method: Annotated[
        Method | None, typer.Option(case_sensitive=False, help="With --layers: the segmenter.")
    ] = None,
    as_json: JsonOption = False,
    workers: WorkersOption = None,
) -> None:
    """Measure how often a model is wrong on labelled audio."""
    from airsift.offline import evaluation, figure
    from airsift.offline.scoring import job_model

    if layers:
        if any((station, start, end, day, unlabelled, plot, training)):
            raise InputError("--layers takes only --method, --model, --json and --jobs")
        _evaluate_layers(paths, method, model, as_json, workers)
        return
    if method:
        raise InputError("--method chooses a segmenter. Add --layers")
    if plot and not (plot.suffix.lower() == ".svg" and plot.parent.is_dir()):
        raise InputError(f"cannot draw {plot}. Name an .svg file in a folder that exists")
    if training and not plot:
        raise InputError("--training is for the picture. Add --plot FILE.svg")
    sources = Sources(paths, station, time_range(start, end, day), unlabelled, workers)
    dotted = Sources(training or [], unlabelled=unlabelled, workers=workers)
    model = model or (sources.timeline.model if sources.timeline else None)
    labelled, model_id = sources.score(model), job_model(model).id
    result = evaluation.evaluate(labelled)
    if as_json:
        print_json({"model": model_id, **asdict(result)})
    else:
        _report(result, model_id)
    if plot:
        trained_on = evaluation.scores_by_class(dotted.score(model)) if training else None
        picture = figure.draw(model_id, evaluation.scores_by_class(labelled), trained_on)
        plot.write_text(picture, encoding="utf-8")
    sources.batch.check()
    dotted.batch.check()


def _evaluate_layers(
    paths: list[str], method: Method | None, model: Path | None, as_json: bool, workers: int | None
) -> None:
    from airsift.audio_files import find_audio_files
    from airsift.segmenting.evaluation import error_table, evaluate_layers
    from airsift.segmenting.references import reference_for

    pairs = [(audio, reference_for(audio)) for audio in map(Path, find_audio_files(paths))]
    errors = evaluate_layers(pairs, method, model, workers=workers)
    if as_json:
        print_json(errors)
    else:
        print_table(*error_table(errors))


def _report(result: "Evaluation", model_id: str) -> None:
    print(f"{model_id} on {result.speech_chunks} chunks of speech", end=" ")
    print(f"and {result.garbage_chunks} of garbage\n")
    stages = {
        "by chunk": result.by_chunk,
        "after the filter": result.after_filter,
        "after the padding": result.after_padding,
    }
    print_table(
        ["Errors", "Garbage kept (FA)", "Speech missed (FR)", "EER"],
        ([name, *map("{:.2%}".format, astuple(errors))] for name, errors in stages.items()),
    )
    print()
    print_table(["Expert", "EER"], ([name, f"{eer:.2%}"] for name, eer in result.experts.items()))
    if result.worst:
        print()
        print_table(
            ["Kept", "Missed", "Of", "First at", "Worst"],
            ([m.accepted, m.missed, m.chunks, clock_time(m.first_s), m.name] for m in result.worst),
        )
