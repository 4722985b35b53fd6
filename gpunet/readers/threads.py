"""Run a few large jobs side by side. Arrow, NumPy and SciPy release the GIL."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from gpunet_backends import get_backend

T = TypeVar("T")
R = TypeVar("R")


def in_threads(work: Callable[[T], R], items: Sequence[T], rows: int) -> list[R]:
    """The result of `work` on each item, where the items hold this many `rows` in all."""
    if rows < 200_000:
        return list(map(work, items))
    results: list[R] = []
    get_backend("numpy").for_each(work, items, results.append)
    return results
