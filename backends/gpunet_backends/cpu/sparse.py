"""`portable.sparse` in Numba. Rows are sorted, so each loop stops at the first later node."""

from typing import Any

import numpy as np
from numpy import uint32, uint64
from numpy.typing import NDArray

from gpunet_backends.backend import Backend
from gpunet_backends.cpu.jit import kernel
from gpunet_backends.cpu.lanczos import Sparse, lanczos, limits_for
from gpunet_backends.portable import sparse as portable
from gpunet_backends.portable.spectrum import CHECK_EVERY


def sparse_triangle_sum(backend: Backend, matrix: Any) -> float:
    return _triangles(*_rows(portable.by_degree(matrix)))


def sparse_square_sum(backend: Backend, matrix: Any) -> float:
    return _squares(*_rows(portable.by_degree(matrix)))


def sparse_top_eigenvalue(backend: Backend, matrix: Any, mean: float, tolerance: float) -> float:
    # A sparse network's top eigenvalue often stands well apart, so look early.
    limits = limits_for(matrix.shape[0], tolerance)._replace(first_check=CHECK_EVERY)
    top = lanczos(_rows(matrix), mean, limits)
    if np.isnan(top):
        return portable.sparse_top_eigenvalue.portable(backend, matrix, mean, tolerance)
    return top


def _rows(matrix: Any) -> Sparse:
    data = np.require(matrix.data, float, ["C", "W"])
    return Sparse(matrix.indptr.astype(uint64), matrix.indices.astype(uint32), data)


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
