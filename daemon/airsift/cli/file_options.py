"""Arguments of the commands that work on audio files."""

from pathlib import Path
from typing import Annotated

import typer

PANEL = "Work on audio files"

# Text and not Path, which would drop the "./" of a path that is to be shown as it was given.
FilesArgument = Annotated[
    list[str], typer.Argument(metavar="FILE", help="Audio files, or folders of them.")
]
ModelOption = Annotated[
    Path | None, typer.Option("--model", "-m", help="A model from `airsift train`.")
]
WorkersOption = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, help="Files at a time. Default: one a core.")
]
