"""How every fast loop is compiled.

A kernel compiles on first use, is kept on disk, and lets other threads run while it works.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_F = TypeVar("_F", bound=Callable[..., Any])


def kernel(function: _F) -> _F:
    """Multiplies and adds may fuse, and nothing is reordered."""
    return _compiled(function, {"contract"})


def summing_kernel(function: _F) -> _F:
    """Its sums may be taken in any order, which lets the compiler vectorise them."""
    return _compiled(function, {"contract", "reassoc", "nsz", "nnan"})


def _compiled(function: _F, liberties: set[str]) -> _F:
    # Nothing calls a kernel from C, and without that wrapper a first run is the sooner.
    options: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
    return cast("_F", numba.njit(cache=True, nogil=True, fastmath=liberties, **options)(function))
