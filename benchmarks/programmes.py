"""Labelled programmes from one split of the corpus, for the benchmarks that need them."""

from airsift.training.recipe.corpus import Library, read_corpus, seeded
from airsift.training.recipe.programme import assemble


def programmes(corpus, extra, *, split="test", count=6, minutes=10, item_s=(10, 60), seed=0):
    """Yields `Programme`s: talk, callers, beds 5 to 25 dB down, crowds, music, noise and fades.

    Each has `.audio`, `.layers()` (seconds) and `.classes()` (a `FrameClass` every 334 samples).
    """
    library = Library(read_corpus(corpus, extra, split))
    for number in range(count):
        yield assemble(library, seeded("programme", seed, number), 60 * minutes, item_s=item_s)
