"""Spread the passes over a large input across the cores. Arrow, NumPy and Numba release the GIL."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from gpunet.readers.compiled import is_large
from gpunet_backends import get_backend

T = TypeVar("T")
R = TypeVar("R")

_PART = 1 << 17  # So that a part's temporaries stay in the cache.


def in_threads(work: Callable[[T], R], items: Sequence[T], rows: int) -> list[R]:
    """The result of `work` on each item, where the items hold this many `rows` in all."""
    if not is_large(rows) or len(items) < 2:
        return list(map(work, items))
    with ThreadPoolExecutor(get_backend("numpy").workers) as pool:
        return list(pool.map(work, items))


def in_parts(work: Callable[[slice], R], rows: int) -> list[R]:
    """The result of `work` on each slice of the rows."""
    return in_threads(work, [slice(at, at + _PART) for at in range(0, rows, _PART)], rows)
