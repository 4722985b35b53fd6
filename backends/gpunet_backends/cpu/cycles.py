"""`portable.cycles.fused_sums` in float32, one replicate at a time in the cache.

Products are taken a panel of rows at a time, and only as far as the diagonal. For triangles the
matrix is the lower triangle L alone, sum(L ∘ LᵀL) meets each one once, and all the panels
together cost little over n³/3 operations.
"""

from typing import Any

import numpy as np
from numpy import float32, uint64
from numpy.typing import NDArray

from gpunet_backends.backend import Array, Backend
from gpunet_backends.cpu import blas
from gpunet_backends.cpu.jit import kernel
from gpunet_backends.cpu.sources import HostSource, fill_lower, mirror, on_host
from gpunet_backends.portable.cycles import SQUARE_SUMS, TRIANGLE_SUMS, FusedSums, RawSums
from gpunet_backends.portable.sources import Source

# Measured on sparse, binary and heavy-tailed weights. BLAS sums in blocks, so n does not enter.
_ROUNDOFF, _ABSORPTION = 5e-7, 2e-6


def fused_sums(backend: Backend, source: Source, replicates: Array, squares: bool) -> FusedSums:
    sums = np.zeros((len(replicates), SQUARE_SUMS if squares else TRIANGLE_SUMS))
    _all_sums(on_host(source), replicates, padded_matrix(source.n), _panel_rows(source.n), sums)
    return FusedSums(RawSums(*sums.T.copy()), _ROUNDOFF, _ABSORPTION)


def padded_matrix(n: int) -> NDArray[float32]:
    """Zeros, in n rows that are whole vectors long, and that do not collide in the cache."""
    width = -(-n // 16) * 16
    return np.zeros((n, width + 16 * (width % 256 == 0)), float32)


def _panel_rows(n: int) -> int:
    """Narrow panels waste less above the diagonal, and wide ones keep BLAS efficient."""
    return min(max(32, n // 128 * 16), 256)


@kernel
def _all_sums(
    source: HostSource,
    replicates: NDArray[uint64],
    matrix: NDArray[float32],
    panel: int,
    sums: NDArray[np.float64],
) -> None:
    (n, width), squares = matrix.shape, sums.shape[1] == SQUARE_SUMS
    product, strengths = np.empty(panel * width, float32), np.empty(width, float32)
    for r in range(len(replicates)):
        fill_lower(source, replicates[r], matrix)
        _add_strengths(matrix, strengths, sums[r])
        if squares:
            mirror(matrix)
        for top in range(0, n, panel):
            rows, first = min(panel, n - top), 0 if squares else top
            columns = min(top + rows + 15 & ~15, width)
            overlaps = product[: rows * columns].reshape(rows, columns)
            blas.gemm(
                blas.PLAIN, blas.TRANSPOSED, columns, rows, n - first,
                1.0, matrix[first:], width, matrix[first:, top:], width, 0.0, overlaps, columns,
            )  # fmt: skip
            if squares:
                _add_square_terms(matrix, overlaps, top, strengths, sums[r])
            else:
                _add_triangle_terms(matrix, overlaps, top, sums[r])


@kernel
def _add_strengths(matrix: NDArray[float32], strengths: NDArray[float32], sums: Any) -> None:
    strengths[:] = 0
    for i in range(uint64(len(matrix))):
        total = total2 = float32(0)
        for j in range(i):
            y = matrix[i, j]
            total, total2 = total + y, total2 + y * y
            strengths[j] += y
        strengths[i] = total
        sums[0] += total
        sums[1] += total2
    for strength in strengths:
        sums[2] += np.float64(strength) ** 2


@kernel
def _add_triangle_terms(
    matrix: NDArray[float32], overlaps: NDArray[float32], top: int, sums: Any
) -> None:
    total = total2 = float32(0)
    for row in range(len(overlaps)):
        i = uint64(top + row)
        for j in range(overlaps.shape[1]):
            term = matrix[i, j] * overlaps[row, j]
            total, total2 = total + term, total2 + term * term
    sums[3] += total
    sums[4] += total2


@kernel
def _add_square_terms(
    matrix: NDArray[float32],
    overlaps: NDArray[float32],
    top: int,
    strengths: NDArray[float32],
    sums: Any,
) -> None:
    for row in range(len(overlaps)):
        i = uint64(top + row)
        # Three sums cancel almost wholly. In float32, equal weights' roundings would pile up.
        energy = y4 = g2 = 0.0
        terms, terms2, y3, gr, r = float32(0), float32(0), float32(0), float32(0), strengths[i]
        for j in range(matrix.shape[1]):
            energy += np.float64(matrix[i, j]) ** 2
        for j in range(i):
            y, g = matrix[i, j], overlaps[row, j]
            terms, terms2 = terms + y * g, terms2 + (y * g) * (y * g)
            y3, gr = y3 + y * y * y, gr + g * (r + strengths[j])
            y4, g2 = y4 + np.float64(y) ** 4, g2 + np.float64(g) ** 2
        found = terms / 3, terms2 / 3, y3 / 1, y4, energy**2, energy * r, g2, gr / 1
        for s in range(8):
            sums[3 + s] += found[s]
