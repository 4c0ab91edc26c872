"""`airsift score`."""

import csv
import sys
from functools import partial

import typer

from airsift.cli.file_options import PANEL, FilesArgument, ModelOption, WorkersOption
from airsift.cli.loading import loading

app = typer.Typer()


@app.command(rich_help_panel=PANEL)
def score(files: FilesArgument, model: ModelOption = None, workers: WorkersOption = None) -> None:
    """Score each five seconds of recordings, as CSV. Above zero is speech."""
    with loading():
        from airsift.audio_files import find_audio_files
        from airsift.offline.batch import Batch
        from airsift.offline.scoring import job_model, score_job

        batch = Batch(find_audio_files(files), workers=workers)
        job_model(model)
    print("file,start_s,score,speech", flush=True)
    for path, chunks in batch.run(partial(score_job, model)):
        rows = ((path, f"{c.start_s:.3f}", f"{c.score:.6g}", int(c.speech)) for c in chunks)
        csv.writer(sys.stdout, lineterminator="\n").writerows(rows)
        sys.stdout.flush()
    batch.check()
