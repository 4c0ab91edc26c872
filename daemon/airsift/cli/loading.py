"""A quick start for commands, most of whose time goes into imports."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    """What is made within lives until the end, so the collector need never look at it.

    That saves a fifth of the start, and forked workers do not copy the pages that it would touch.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
