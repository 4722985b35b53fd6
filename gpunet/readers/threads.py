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
    workers = get_backend("numpy").workers
    step = -(-len(items) // (8 * workers))  # Handing out each item apart costs more than some take.
    with ThreadPoolExecutor(workers) as pool:
        runs = pool.map(
            lambda at: list(map(work, items[at : at + step])), range(0, len(items), step)
        )
        return [result for run in runs for result in run]


def in_parts(work: Callable[[slice], R], rows: int) -> list[R]:
    """The result of `work` on each slice of the rows."""
    return in_threads(work, [slice(at, at + _PART) for at in range(0, rows, _PART)], rows)
