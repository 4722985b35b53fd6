"""The matrix products behind `portable.cycles`, in either precision, on one network in the cache.

They go a panel of rows at a time, and only as far as the diagonal.
"""

from typing import Any

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from gpunet_backends.cpu import blas
from gpunet_backends.cpu.jit import kernel


def padded_matrix(n: int, dtype: type) -> NDArray[Any]:
    """Zeros, in n rows that are whole vectors long, and that do not collide in the cache."""
    width = -(-n // 16) * 16
    return np.zeros((n, width + 16 * (width % 256 == 0)), dtype)


def panels_for(matrix: NDArray[Any]) -> NDArray[Any]:
    """Room for two panels. Narrow ones waste less beyond the diagonal, and wide ones suit BLAS."""
    n, width = matrix.shape
    return np.empty((2, min(max(32, n // 128 * 16), 256), width), matrix.dtype)


@kernel
def mirror(matrix: NDArray[Any]) -> None:
    """Copy the strict lower triangle above the diagonal, and zero that."""
    n = len(matrix)
    for left in range(0, n, 16):
        for i in range(uint64(left), uint64(n)):
            matrix[i, i] = 0
            for j in range(uint64(left), uint64(min(left + 16, int(i)))):
                matrix[j, i] = matrix[i, j]


@kernel
def paths(matrix: NDArray[Any], top: int, squares: bool, room: NDArray[Any]) -> NDArray[Any]:
    """For each row i of the panel from `top`, the sums over paths to each j < i through one node.

    For `squares` the matrix is symmetric, and the node comes before i. Otherwise the matrix is
    its lower triangle alone, and the node comes after i.
    """
    n, width = matrix.shape
    rows = min(room.shape[1], n - top)
    columns = min(top + rows + 15 & ~15, width)
    found: NDArray[Any] = room[0].reshape(-1)[: rows * columns].reshape(rows, columns)
    if squares:
        bottom, earlier = top + rows, room[1]
        for row in range(rows):
            i = uint64(top + row)
            for k in range(uint64(bottom)):
                earlier[row, k] = matrix[i, k] if k < i else 0
        blas.gemm(
            blas.PLAIN, blas.PLAIN, columns, rows, bottom,
            1.0, matrix, width, earlier, width, 0.0, found, columns,
        )  # fmt: skip
    else:
        blas.gemm(
            blas.PLAIN, blas.TRANSPOSED, columns, rows, n - top,
            1.0, matrix[top:], width, matrix[top:, top:], width, 0.0, found, columns,
        )  # fmt: skip
    return found
