"""`portable.sparse` in Numba.

Indices are unsigned, which spares Numba's test for negative ones. Inner loops add or multiply by a
comparison where a branch would be hard to predict.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import uint32, uint64
from numpy.typing import NDArray

from gpunet_backends.backend import Backend, stop_if_abandoned
from gpunet_backends.cpu.jit import inlined, kernel
from gpunet_backends.cpu.lanczos import Sparse, lanczos_in_stages, limits_for
from gpunet_backends.portable import sparse as portable
from gpunet_backends.portable.lanczos import CHECK_EVERY

_WORTH_ORDERING = 2**15  # entries
_PATHS_IN_A_STAGE = 2**26


def sparse_is_symmetric(backend: Backend, matrix: Any) -> bool:
    starts, nodes, weights = _rows(matrix)
    return bool(_imbalance(starts, nodes, weights.view(uint64)) == 0)


def sparse_triangle_sum(backend: Backend, matrix: Any) -> float:
    return _in_stages(_triangles, _toward_hubs(*_rows(matrix)))[0]


def sparse_cycle_sums(backend: Backend, matrix: Any) -> tuple[float, float]:
    rows = _rows(portable.by_degree(matrix))
    return _in_stages(_triangles_and_squares, rows, rows.starts[:-1].copy())


def sparse_top_eigenvalue(backend: Backend, matrix: Any, mean: float, tolerance: float) -> float:
    # A sparse network's top eigenvalue often stands well apart, so look early.
    limits = limits_for(matrix.shape[0], tolerance)._replace(first_check=CHECK_EVERY)
    starts, nodes, weights = half = _toward_hubs(*_rows(matrix))
    if matrix.nnz >= _WORTH_ORDERING:  # a row's end is predicted if the one before was as long
        parts = weights, nodes.view(np.int32), starts.astype(matrix.indptr.dtype)
        half = _rows(portable.by_degree(type(matrix)(parts, matrix.shape), sort_rows=False))
    top = lanczos_in_stages(half, mean, limits)
    if np.isnan(top):
        return portable.sparse_top_eigenvalue.portable(backend, matrix, mean, tolerance)
    return top


def _in_stages(
    stage: Callable[..., tuple[int, float, float]], rows: Sparse, *state: NDArray[Any]
) -> tuple[float, float]:
    """Add up triangles and squares by a kernel that returns every so often, to let Ctrl-C in."""
    row, triangles, squares = 0, 0.0, 0.0
    while row < len(rows.starts) - 1:
        stop_if_abandoned()
        row, *found = stage(row, _PATHS_IN_A_STAGE, *rows, *state)
        triangles, squares = triangles + found[0], squares + found[1]
    return triangles, squares


def _rows(matrix: Any) -> Sparse:
    nodes = np.require(matrix.indices, np.int32, ["C", "W"]).view(uint32)
    return Sparse(matrix.indptr.astype(uint64), nodes, np.require(matrix.data, float, ["C", "W"]))


@kernel
def _imbalance(starts: NDArray[uint64], nodes: NDArray[uint32], bits: NDArray[uint64]) -> uint64:
    """The hashes of the entries above the diagonal, less those of the entries below it.

    Mirrored entries cancel, and others do so with chance 2⁻⁶⁴. Looking each mirror up would take
    several times as long, since it lies anywhere in memory.
    """
    total = uint64(0)
    for i in range(uint64(len(starts) - 1)):
        for at in range(starts[i], starts[i + uint64(1)]):
            j = uint64(nodes[at])
            low, high = (i, j) if i < j else (j, i)
            hashed = _mixed(_mixed(uint64(low) << uint64(32) | high) ^ bits[at])
            total += hashed * uint64(j > i) - hashed * uint64(j < i)
    return total


@inlined
def _mixed(word: uint64) -> uint64:
    """SplitMix64's permutation of words, in which each bit moves all the others."""
    word += uint64(0x9E3779B97F4A7C15)
    word = (word ^ word >> uint64(30)) * uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> uint64(27)) * uint64(0x94D049BB133111EB)
    return word ^ word >> uint64(31)


@kernel
def _toward_hubs(starts: NDArray[uint64], nodes: NDArray[uint32], weights: NDArray[Any]) -> Sparse:
    """Keep each edge only in the row of its end of lower degree, so that all rows are short."""
    degrees = (starts[1:] - starts[:-1]).astype(uint32)
    kept_starts, kept = np.zeros_like(starts), uint64(0)
    kept_nodes, kept_weights = np.empty_like(nodes), np.empty_like(weights)
    for i in range(len(degrees)):
        for at in range(starts[i], starts[i + 1]):
            j = nodes[at]
            kept_nodes[kept], kept_weights[kept] = j, weights[at]
            kept += uint64(degrees[j] + (j > i) > degrees[i])
        kept_starts[i + 1] = kept
    return Sparse(kept_starts, kept_nodes[:kept], kept_weights[:kept])


@kernel
def _triangles(
    top: int, budget: int, starts: NDArray[uint64], nodes: NDArray[uint32], weights: NDArray[Any]
) -> tuple[int, float, float]:
    row, total = np.zeros(len(starts)), 0.0
    for i in range(top, len(starts) - 1):
        for first in range(starts[i], starts[i + 1]):
            row[nodes[first]] = weights[first]
        for first in range(starts[i], starts[i + 1]):
            j, closed = uint64(nodes[first]), 0.0
            for second in range(starts[j], starts[j + uint64(1)]):
                closed += weights[second] * row[nodes[second]]
            total += weights[first] * closed
            budget -= int(starts[j + uint64(1)] - starts[j])
        for first in range(starts[i], starts[i + 1]):
            row[nodes[first]] = 0
        if budget < 0:
            break
    return i + 1, total, 0.0


@kernel
def _triangles_and_squares(
    top: int,
    budget: int,
    starts: NDArray[uint64],
    nodes: NDArray[uint32],
    weights: NDArray[Any],
    ends: NDArray[uint64],  # of the part of each row that is before i
) -> tuple[int, float, float]:
    """Sum the cycles whose last node is from `top` on, until `budget` paths have been followed.

    `paths[k]` adds up the paths i-j-k through nodes before i, if `seen_from[k]` is i. A new path
    closes a square with each earlier one, and an edge i-k closes a triangle.
    """
    paths, seen_from = np.zeros(len(ends)), np.full(len(ends), -1, np.int32)
    triangles = squares = 0.0
    for i in range(top, len(ends)):
        for first in range(starts[i], ends[i]):
            j, weight = nodes[first], weights[first]
            for second in range(starts[j], ends[j]):
                k, path = nodes[second], weight * weights[second]
                earlier = paths[k] * (seen_from[k] == i)
                squares += path * earlier
                paths[k], seen_from[k] = earlier + path, i
            budget -= int(ends[j] - starts[j])
        for first in range(starts[i], ends[i]):
            k = nodes[first]
            triangles += weights[first] * paths[k] * (seen_from[k] == i)
        for first in range(starts[i], starts[i + 1]):
            ends[nodes[first]] += uint64(1)
        if budget < 0:
            break
    return i + 1, triangles / 2, squares
