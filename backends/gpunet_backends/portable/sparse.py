"""Triangles, squares and the spectrum of a symmetric SciPy ``csr_array`` with no diagonal.

The array API has no sparse arrays, so these run on the host whatever the backend. Nodes are taken
in order of degree, and each cycle is found from its last node. Every path that is followed then
steps first to a node of lower degree, so a hub costs its degree, never the square of it.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gpunet_backends.backend import Backend, primitive, stop_if_abandoned
from gpunet_backends.portable.lanczos import brackets

_PATHS_AT_ONCE = 2**23
_STEPS_BEFORE_A_BAND = 64  # looking for one costs about as much


def by_degree(matrix: Any, *, sort_rows: bool = True) -> Any:
    """The matrix with its nodes in rising order of degree."""
    degrees = np.diff(matrix.indptr)
    if np.any(np.diff(degrees) < 0):
        # NumPy sorts 16-bit integers in linear time.
        order = np.argsort(degrees.astype(np.min_scalar_type(degrees.max())), kind="stable")
        names = np.empty(len(order), matrix.indices.dtype)
        names[order] = np.arange(len(order))
        moved = matrix[order]
        matrix = type(matrix)((moved.data, names.take(moved.indices), moved.indptr), matrix.shape)
    if sort_rows and not matrix.has_sorted_indices:
        return matrix.T.tocsr()  # transposing sorts in linear time, and the matrix is symmetric
    return matrix


@primitive
def sparse_is_symmetric(backend: Backend, matrix: Any) -> bool:
    """Whether a matrix with no repeated, zero or NaN entries equals its transpose."""
    return bool((matrix != matrix.T).nnz == 0)


@primitive
def sparse_triangle_sum(backend: Backend, matrix: Any) -> float:
    """The sum over triangles of the product of their weights."""
    from scipy import sparse

    lower = sparse.tril(by_degree(matrix), format="csr")
    return float(sum(((rows @ lower) * rows).sum() for _, rows in _slabs(lower, lower)))


@primitive
def sparse_cycle_sums(backend: Backend, matrix: Any) -> tuple[float, float]:
    """The sums over triangles and over simple 4-cycles of the product of their weights."""
    from scipy import sparse

    whole, total = by_degree(matrix), 0.0
    for top, rows in _slabs(sparse.tril(whole, format="csr"), whole):
        paths, paths2 = (sparse.tril(p, top - 1) for p in (rows @ whole, rows**2 @ whole**2))
        total += ((paths.data**2).sum() - paths2.sum()) / 2  # pairs of paths with the same ends
    return sparse_triangle_sum(backend, whole), total


@primitive
def sparse_top_eigenvalue(backend: Backend, matrix: Any, mean: float, tolerance: float) -> float:
    """The top eigenvalue of the matrix less `mean` off its diagonal, to a relative `tolerance`."""
    from gpunet_backends.portable.lattices import Band

    band = None
    for known in brackets(lambda v: matrix @ v - mean * (v.sum() - v), matrix.shape[0]):
        if known.is_within(tolerance):
            break
        if known.steps >= _STEPS_BEFORE_A_BAND:
            band = band or Band(matrix)
            if known.steps >= band.cost():
                return band.top_eigenvalue(mean, known, tolerance)
    return known.low


def _slabs(first: Any, second: Any) -> Iterator[tuple[int, Any]]:
    """Yield the offsets and slices of `first`'s rows, each with a small product with `second`."""
    paths = np.cumsum((first != 0) @ np.diff(second.indptr).astype(np.int64))
    tops = np.unique(paths // _PATHS_AT_ONCE, return_index=True)[1].tolist()
    for top, bottom in zip(tops, [*tops[1:], first.shape[0]], strict=True):
        stop_if_abandoned()
        yield top, first[top:bottom]
