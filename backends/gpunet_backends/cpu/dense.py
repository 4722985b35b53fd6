"""`portable.dense` and the cycle sums of given matrices, in float64 and one matrix at a time.

As in `cpu.cycles`, products go a panel of rows at a time, and only as far as the diagonal.
"""

import math

import numpy as np
from numpy import float64, uint64
from numpy.typing import NDArray

from gpunet_backends.backend import Array, Backend
from gpunet_backends.cpu import blas
from gpunet_backends.cpu.jit import kernel
from gpunet_backends.cpu.sources import mirror

_EXPONENT = 0x7FF << 52


def centred_matrices(backend: Backend, pairs: Array) -> tuple[Array, Array]:
    n = math.isqrt(2 * pairs.shape[1]) + 1
    matrices, squares = np.empty((len(pairs), n, n)), np.zeros(len(pairs))
    pairs = np.require(pairs, float64, ["C", "W"])
    _centre(pairs, pairs.view(np.int64), matrices, squares)
    return matrices, squares


def triangle_sum(backend: Backend, b: Array) -> Array:
    return _sums(b, squares=False)


def square_sum(backend: Backend, b: Array) -> Array:
    return _sums(b, squares=True)


def _sums(b: Array, *, squares: bool) -> Array:
    n, sums = b.shape[-1], np.zeros(len(b))
    panel = min(max(24, n // 64 * 8), 256)
    lower, product = np.zeros((0 if squares else n, n)), np.empty(panel * n)
    _add_cycles(np.require(b, float64, ["C", "W"]), squares, panel, lower, product, sums)
    return sums


@kernel
def _centre(
    pairs: NDArray[float64],
    bits: NDArray[np.int64],
    matrices: NDArray[float64],
    squares: NDArray[float64],
) -> None:
    count, n = pairs.shape[1], matrices.shape[1]
    for r in range(len(pairs)):
        x, matrix = pairs[r], matrices[r]
        exponent, varies = 1 << 52, False
        for at in range(count):
            exponent = max(exponent, bits[r, at] & _EXPONENT)  # integers vectorise
            varies |= x[at] != x[0]
        scale, mean, rest, total = varies / np.int64(exponent).view(float64), 0.0, 0.0, 0.0
        for at in range(count):
            mean += x[at] * scale
        mean /= count
        for i in range(n):
            start = uint64(i * (i - 1) // 2)
            for j in range(uint64(i)):
                matrix[i, j] = x[start + j] * scale - mean
        for i in range(n):
            for j in range(uint64(i)):
                rest += matrix[i, j]
        rest /= count
        for i in range(n):
            for j in range(uint64(i)):
                matrix[i, j] -= rest
                total += matrix[i, j] ** 2
        squares[r] = total
        mirror(matrix)


@kernel
def _add_cycles(
    matrices: NDArray[float64],
    squares: bool,
    panel: int,
    lower: NDArray[float64],
    product: NDArray[float64],
    sums: NDArray[float64],
) -> None:
    n = matrices.shape[1]
    for r in range(len(matrices)):
        b, total = matrices[r], 0.0
        for i in range(len(lower)):
            for j in range(uint64(i)):
                lower[i, j] = b[i, j]
        factor = b if squares else lower
        for top in range(0, n, panel):
            bottom, first = min(top + panel, n), 0 if squares else top
            blas.gemm(
                blas.PLAIN, blas.TRANSPOSED, bottom, bottom - top, n - first,
                1.0, factor[first:], n, factor[first:, top:], n, 0.0, product, bottom,
            )  # fmt: skip
            for i in range(top, bottom):
                overlaps = product[(i - top) * bottom :]
                other, part = overlaps if squares else b[i], 0.0
                for j in range(uint64(i)):
                    part += overlaps[j] * other[j]
                if squares:  # less the walks that go out and back through the same node
                    energy = fourth = 0.0
                    for j in range(uint64(n)):
                        energy, fourth = energy + b[i, j] ** 2, fourth + b[i, j] ** 4
                    part = (part - (energy**2 - fourth) / 2) / 4
                total += part
        sums[r] = total
