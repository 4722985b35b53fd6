"""Numba kernels for the three steps that take most of the time on millions of edges.

Each module stands in for a library call, gives the same result, and names that call. Loading Numba
takes longer than reading a small file, so each is imported only for an input that `is_large`.

Kernels index with unsigned numbers, which spares Numba's test for negative ones.
"""

# About 4 MB of an edge list.
LARGE_ROWS = 200_000


def is_large(rows: int) -> bool:
    """Whether this many rows, or cells of a matrix, repay threads and kernels."""
    return rows >= LARGE_ROWS
