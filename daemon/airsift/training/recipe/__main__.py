"""Rebuilds the shipped model: `python -m airsift.training.recipe --help`."""

from pathlib import Path
from typing import Annotated

import typer

from airsift.models.store import DEFAULT_PATH, save_model
from airsift.training.recipe.calibration import fit_default, held_out_experts
from airsift.training.recipe.corpus import (
    Library,
    read_corpus,
    read_listing,
    read_radio_news,
    seeded,
)
from airsift.training.recipe.learning import learn
from airsift.training.recipe.network import export
from airsift.training.recipe.pool import render_pool
from airsift.training.recipe.scenes import Mixer
from airsift.training.recipe.split import hold_out
from airsift_dsp.speech import rates
from airsift_dsp.speech.model import Model


def _folder(description: str) -> object:
    return typer.Argument(help=description, exists=True, file_okay=False)


def build(
    corpus: Annotated[Path, _folder("The corpus, with manifest.csv and extra.csv.")],
    extra: Annotated[Path, _folder("The corpus's extra part.")],
    more: Annotated[Path, _folder("The further training audio, with listing.csv.")],
    cache: Annotated[
        Path, typer.Argument(help="For the rendered pool; empty it if effects change.")
    ],
    output: Path = DEFAULT_PATH,
    seed: int = 0,
    reels_per_weight: Annotated[float, typer.Option(help="Scales the pool.", min=0)] = 3.0,
    steps: Annotated[int, typer.Option(min=1)] = 13_000,
    clips: Annotated[int, typer.Option(help="Held-out clips for the fusion.", min=24)] = 1500,
) -> None:
    """Trains the network on the train split, and fits the fusion on what it was not shown."""
    recordings = read_corpus(corpus, extra, "train") + read_radio_news(extra)
    taught, held_out = hold_out(recordings + read_listing(more / "listing.csv", more, "train"))
    pool = render_pool(Library(taught), cache, reels_per_weight=reels_per_weight, seed=seed)
    network = export(learn(Mixer(pool, seeded("scenes", seed)), steps=steps, seed=seed))
    (cache / "network.onnx").write_bytes(network)  # an hour's work, should the rest fail
    speech, garbage = held_out_experts(network, Library(held_out), clips=clips, seed=seed)
    model = Model("default", fit_default(speech, garbage), network)
    save_model(model, output)
    scores = model.fusion.score(speech), model.fusion.score(garbage)
    point = rates.at_threshold(*scores)
    typer.echo(
        f"Wrote {model.id} to {output}. On held-out chunks:"
        f" EER {rates.equal_error_rate(*scores):.2%}"
        f" (network alone {rates.equal_error_rate(speech[:, -1], garbage[:, -1]):.2%}),"
        f" FA {point.false_acceptance:.2%}, FR {point.false_rejection:.2%}."
    )


if __name__ == "__main__":
    typer.run(build)
