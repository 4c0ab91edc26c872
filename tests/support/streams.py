"""The one check that every stage passes: how a stream is cut never changes the result."""

import numpy as np


def cuts(samples, seed=0):
    """`samples` in random pieces, among them empty and one-sample ones."""
    rng = np.random.default_rng(seed)
    edges = rng.integers(0, len(samples) + 1, 12)
    return np.split(samples, np.sort([*edges, *edges[:3], *(edges[3:6] + 1), 0, 1, 2]))


def feed(stage, pieces):
    """Everything that `stage` returns for `pieces`, with its flush, as a list of returns."""
    returns = [stage(piece) for piece in pieces]
    return [*returns, stage.flush()] if hasattr(stage, "flush") else returns


def assert_cutting_changes_nothing(make_stage, samples, *, join=np.concatenate, atol=0.0, seed=0):
    """`join` turns a list of the stage's returns into one array."""
    whole = join(feed(make_stage(), [samples]))
    assert len(whole) > 0
    np.testing.assert_allclose(join(feed(make_stage(), cuts(samples, seed))), whole, 0, atol)
