"""Numba's decorator with the options that every kernel here shares, and with its types kept."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz"}


def kernel(function: F) -> F:
    """Compile on first use, cache on disk, and run without the GIL."""
    jit = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=_FAST_MATH)
    return cast(F, jit(function))


def inlined(function: F) -> F:
    """A part of a kernel, compiled into its caller so that the caller's loop can vectorise."""
    return cast(F, numba.njit(inline="always")(function))
