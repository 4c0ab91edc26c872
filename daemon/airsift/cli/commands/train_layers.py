"""`airsift train-layers`."""

from pathlib import Path
from typing import Annotated

import typer

from airsift.cli.file_options import PANEL, FilesArgument
from airsift.cli.output import clock_time, print_table
from airsift.segmenting.method import MIXTURES, MOST_MIXTURES, STEPS
from airsift.user_files import check_folder_of, check_free

app = typer.Typer()


@app.command(rich_help_panel=PANEL)
def train_layers(
    files: FilesArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A new .json file, for `segment --model`.")
    ],
    mixtures: Annotated[
        int, typer.Option(min=1, max=MOST_MIXTURES, help="Gaussians for each class, at most.")
    ] = MIXTURES,
    steps: Annotated[
        int, typer.Option(min=0, help="Of discriminative training; the paper has none.")
    ] = STEPS,
    seed: Annotated[int, typer.Option(min=0, help="For the random draws.")] = 0,
) -> None:
    """Train the GMM segmenter on recordings, each with its labels beside it (NAME.txt)."""
    import numpy as np

    from airsift.audio_files import find_audio_files, read_audio_file
    from airsift.segmenting.examples import CLASSES, Examples
    from airsift.segmenting.references import check_length, read_reference, reference_for
    from airsift.segmenting.store import save_gmms
    from airsift.segmenting.training import check_installed, train_gmms

    check_installed()
    check_free(output)
    check_folder_of(output)
    paths = {audio: reference_for(audio) for audio in map(Path, find_audio_files(files))}
    references = {audio: read_reference(path, audio) for audio, path in paths.items()}
    rng = np.random.default_rng(seed)
    examples = Examples(rng)
    for audio, layers in references.items():
        check_length(layers, examples.add(read_audio_file(audio), layers), paths[audio], audio)
    gmms = train_gmms(examples, rng, mixtures=mixtures, steps=steps)
    save_gmms(gmms, output)
    sizes = {each: len(gmm.weights) for each, gmm in gmms.classes.items()}
    rows = (
        [each.name.lower(), clock_time(examples.seconds(each)), sizes.get(each, "none: too little")]
        for each in CLASSES
    )
    print_table(["Class", "Labelled", "Mixtures"], rows)
    print(f"Wrote {output}. Use it with: airsift segment --model {output} FILE")
