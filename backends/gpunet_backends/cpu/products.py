"""The matrix products behind `portable.cycles`, in either precision, on one network in the cache.

They go only as far as the diagonal: through BLAS a panel of rows at a time, or in registers a block
at a time.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from gpunet_backends.cpu import blas
from gpunet_backends.cpu.jit import inlined, kernel
from gpunet_backends.cpu.vectors import aligned_zeros, outer, zero_block

_MOST_NODES_IN_CACHE = 1024


def padded_matrix(n: int, dtype: type) -> NDArray[Any]:
    """An n × n matrix of zeros, whose rows are padded to whole lines of the cache.

    More rows of zeros lie after its last, so that a block may overhang.
    """
    side = -(-n // 16) * 16
    width = side + 16 * (side % 256 == 0)
    return aligned_zeros(side * width, dtype).reshape(side, width)[:n]


class Tiling(NamedTuple):
    """The rows of a panel, the most columns and depth of one product, and room for `paths`."""

    rows: int
    columns: int
    depth: int
    found: NDArray[Any]
    earlier: NDArray[Any]


def tiling_for(matrix: NDArray[Any]) -> Tiling:
    """Choose the panels: narrow ones waste less work, and wide ones repay loading or copying."""
    n, width = matrix.shape
    if not blas.multiplies_in_place():
        rows, columns, depth = min(max(32, n // 128 * 16), 128), width, n
    elif n <= _MOST_NODES_IN_CACHE:
        rows, columns, depth = 24, 32 if n > 200 else width, n
    else:
        rows, columns, depth = 96, 32, 256
    found, earlier = np.empty((2, rows, width), matrix.dtype)
    return Tiling(rows, columns, depth, found.ravel(), earlier)


@kernel
def mirror(matrix: NDArray[Any]) -> None:
    """Copy the strict lower triangle to the upper one, and set the diagonal to zero."""
    n = len(matrix)
    for left in range(0, n, 16):
        for i in range(uint64(left), uint64(n)):
            matrix[i, i] = 0
            for j in range(uint64(left), uint64(min(left + 16, int(i)))):
                matrix[j, i] = matrix[i, j]


@inlined
def block_of_paths(matrix: NDArray[Any], first: int, end: int, top: int, left: int) -> Any:
    """A block of the float32 sums over paths from i to j through a node from `first` to `end`."""
    found = zero_block()
    for k in range(first, end):
        found += outer(matrix, k, top, left)
    return found


@inlined
def two_blocks_of_paths(matrix: NDArray[Any], first: int, end: int, one: Any, other: Any) -> Any:
    """The same for two corners. Those in line with each other share their loads."""
    found = more = zero_block()
    for k in range(first, end):
        found += outer(matrix, k, one[0], one[1])
        more += outer(matrix, k, other[0], other[1])
    return found, more


@kernel
def paths(matrix: NDArray[Any], top: int, squares: bool, tiling: Tiling) -> NDArray[Any]:
    """For each row i of the panel from `top`, the sums over paths to each j < i through one node.

    For `squares` the matrix is symmetric, and the node comes before i. Otherwise the matrix is
    its lower triangle alone, and the node comes after i.
    """
    (n, width), earlier = matrix.shape, tiling.earlier
    rows = min(tiling.rows, n - top)
    bottom, columns = top + rows, min(top + rows + 15 & ~15, width)
    found = tiling.found[: rows * columns].reshape(rows, columns)
    for row in range(rows if squares else 0):
        i = uint64(top + row)
        for k in range(uint64(bottom)):
            earlier[row, k] = matrix[i, k] if k < i else 0
    start, end, form = (0, bottom, blas.PLAIN) if squares else (top, n, blas.TRANSPOSED)
    for first in range(start, end, tiling.depth):
        depth, kept = min(tiling.depth, end - first), 0.0 if first == start else 1.0
        from_i = earlier[:, first:] if squares else matrix[first:, top:]
        for left in range(0, columns, tiling.columns):
            blas.gemm(
                blas.PLAIN, form, min(tiling.columns, columns - left), rows, depth, 1.0,
                matrix[first:, left:], width, from_i, width, kept, found[:, left:], columns,
            )  # fmt: skip
    return found
