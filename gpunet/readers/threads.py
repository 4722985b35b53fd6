"""Share the work on a large input among the cores. Arrow, NumPy and SciPy release the GIL."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from gpunet_backends import get_backend

T = TypeVar("T")
R = TypeVar("R")

PART = 1 << 18  # Fewer cells or edges than this are not worth a thread.


def in_threads(work: Callable[[T], R], items: Sequence[T], size: int) -> list[R]:
    """The result for each item, of an input that has `size` cells or edges."""
    if size <= PART:
        return list(map(work, items))
    results: list[R] = []
    get_backend("numpy").for_each(work, items, results.append)
    return results
