"""Rebuilds the shipped mixtures: `python -m airsift.segmenting.rebuild --help`."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from rich.progress import track

from airsift.segmenting.examples import Examples
from airsift.segmenting.method import MIXTURES, MOST_MIXTURES, STEPS
from airsift.segmenting.store import DEFAULT_PATH, save_gmms
from airsift.segmenting.training import train_gmms
from airsift.training.recipe import treatments
from airsift.training.recipe.corpus import Library, read_corpus, seeded
from airsift.training.recipe.marks import MUSIC, NARROW, NOISE, SPEECH
from airsift.training.recipe.programme import RUNNING_ORDER, Item, Programme, assemble
from airsift.training.recipe.split import hold_out
from airsift_dsp.layers.stretches import Layers
from airsift_dsp.speech.frames import HOP_RATE_HZ

_RUNNING_ORDER = RUNNING_ORDER | {Item.TALK_IN_NOISE: 0.18, Item.MUSIC: 0.24}
# Short programmes of short items meet more voices, beds and stations for the same work.
_PROGRAMME_S = 50
_ITEM_S = (6, 14)


def true_layers(programme: Programme) -> Layers:
    def stretches(bits: int) -> list[tuple[float, float]]:
        present = programme.marks & bits == bits
        edges_s = np.flatnonzero(np.diff(present, prepend=False, append=False)) / HOP_RATE_HZ
        return [(start_s, end_s) for start_s, end_s in edges_s.reshape(-1, 2).tolist()]

    return {
        "speech": stretches(SPEECH),
        "music": stretches(MUSIC),
        "noise": stretches(NOISE),
        "telephone": stretches(SPEECH | NARROW),
    }


def gather(library: Library, *, minutes: float, seed: int) -> Examples:
    examples = Examples(seeded("examples", seed))
    for number in track(range(round(minutes * 60 / _PROGRAMME_S)), "Mixing"):
        rng = seeded("mixtures", seed, number)
        made = assemble(library, rng, _PROGRAMME_S, item_s=_ITEM_S, running_order=_RUNNING_ORDER)
        audio = treatments.station(made.audio, rng, share=0.3, worst_cnr_db=12)
        examples.add([audio], true_layers(made))
    return examples


def rebuild(
    corpus: Annotated[Path, typer.Argument(help="The corpus.", exists=True, file_okay=False)],
    extra: Annotated[Path, typer.Argument(help="Its extra part.", exists=True, file_okay=False)],
    output: Path = DEFAULT_PATH,
    seed: int = 0,
    minutes: Annotated[float, typer.Option(help="Of programmes to learn from.", min=5)] = 240,
    mixtures: Annotated[int, typer.Option(min=1, max=MOST_MIXTURES)] = MIXTURES,
    steps: Annotated[int, typer.Option(help="Of sharpening.", min=0)] = STEPS,
) -> None:
    """Trains on the train split, less the groups that are held out for tuning."""
    taught, _ = hold_out(read_corpus(corpus, extra, "train"))
    examples = gather(Library(taught), minutes=minutes, seed=seed)
    save_gmms(train_gmms(examples, seeded("fit", seed), mixtures=mixtures, steps=steps), output)
    typer.echo(f"Wrote {output}")


if __name__ == "__main__":
    typer.run(rebuild)
