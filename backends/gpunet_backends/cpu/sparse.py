"""`portable.sparse` in Numba. Rows are sorted, so each loop stops at the first later node."""

from typing import Any

import numpy as np
from numpy import uint32, uint64
from numpy.typing import NDArray

from gpunet_backends.backend import Backend
from gpunet_backends.cpu.jit import kernel
from gpunet_backends.portable.sparse import by_degree


def sparse_triangle_sum(backend: Backend, matrix: Any) -> float:
    return _triangles(*_rows(matrix))


def sparse_square_sum(backend: Backend, matrix: Any) -> float:
    return _squares(*_rows(matrix))


def _rows(matrix: Any) -> tuple[NDArray[uint64], NDArray[uint32], NDArray[np.float64]]:
    ordered = by_degree(matrix)
    return ordered.indptr.astype(uint64), ordered.indices.astype(uint32), ordered.data.astype(float)


@kernel
def _triangles(starts: NDArray[uint64], nodes: NDArray[uint32], weights: NDArray[Any]) -> float:
    row, total = np.zeros(len(starts)), 0.0
    for i in range(len(starts) - 1):
        for first in range(starts[i], starts[i + 1]):
            j, closed = nodes[first], 0.0
            if j >= i:
                break
            for second in range(starts[j], starts[j + 1]):
                if nodes[second] >= j:
                    break
                closed += weights[second] * row[nodes[second]]
            total += weights[first] * closed
            row[j] = weights[first]
        for first in range(starts[i], starts[i + 1]):
            row[nodes[first]] = 0
    return total


@kernel
def _squares(starts: NDArray[uint64], nodes: NDArray[uint32], weights: NDArray[Any]) -> float:
    # paths[k] adds up the paths i-j-k so far; a new one closes a square with each of them.
    paths, last_seen, total = np.zeros(len(starts)), np.full(len(starts), -1, np.int32), 0.0
    for i in range(len(starts) - 1):
        for first in range(starts[i], starts[i + 1]):
            j = nodes[first]
            if j >= i:
                break
            for second in range(starts[j], starts[j + 1]):
                k = nodes[second]
                if k >= i:
                    break
                path = weights[first] * weights[second]
                earlier = paths[k] if last_seen[k] == i else 0.0
                total += path * earlier
                paths[k], last_seen[k] = earlier + path, i
    return total
