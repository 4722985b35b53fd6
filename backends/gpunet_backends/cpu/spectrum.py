"""`portable.spectrum` by the Lanczos method, one matrix at a time in the cache."""

import numpy as np
from numpy import float32, float64, uint64
from numpy.typing import NDArray

from gpunet_backends.backend import Array, Backend
from gpunet_backends.cpu.jit import borrowed, kernel
from gpunet_backends.cpu.lanczos import Dense, Limits, lanczos, limits_for
from gpunet_backends.cpu.products import padded_matrix
from gpunet_backends.cpu.sources import HostSource, fill, flat_rows, on_host
from gpunet_backends.portable import spectrum as portable
from gpunet_backends.portable.sources import Source

_LAPACK_IS_QUICKER = 8


def top_eigenvalue(backend: Backend, b: Array) -> Array:
    count, n, _ = b.shape
    if n <= _LAPACK_IS_QUICKER:
        return portable.top_eigenvalue.portable(backend, b)
    top = np.empty(count)
    _all_tops(np.ascontiguousarray(b), limits_for(n, portable.EXACT_TOLERANCE), top)
    return portable.with_failures_redone(backend, b, top)


@kernel
def _all_tops(matrices: NDArray[float64], limits: Limits, top: NDArray[float64]) -> None:
    for r in range(len(matrices)):
        top[r] = lanczos(Dense(matrices[r]), 0.0, limits)


def fused_spectrum(backend: Backend, source: Source, replicates: Array, tolerance: float) -> Array:
    found, limits = np.empty((4, len(replicates))), limits_for(source.n, tolerance)
    _all_spectra(on_host(source), replicates, padded_matrix(source.n, float32), limits, found)
    return found


@kernel
def _all_spectra(
    source: HostSource,
    replicates: NDArray[uint64],
    matrix: NDArray[float32],
    limits: Limits,
    found: NDArray[float64],
) -> None:
    source, matrix, limits = borrowed((source, matrix, limits))
    n, magnitudes = len(matrix), matrix.view(np.uint32)
    flat, rows = flat_rows(matrix)
    for r in range(len(replicates)):
        fill(source, replicates[r], flat, rows)
        total, total2, peak = 0.0, 0.0, np.uint32(0)
        for i in range(uint64(n)):
            part = part2 = float32(0)
            for j in range(i):
                part, part2 = part + matrix[i, j], part2 + matrix[i, j] * matrix[i, j]
                peak = max(peak, np.uint32(magnitudes[i, j] & 0x7FFFFFFF))  # integers vectorise
            total, total2 = total + float(part), total2 + float(part2)
        found[0, r] = lanczos(Dense(matrix), total / (n * (n - 1) / 2), limits)
        found[1, r], found[2, r], found[3, r] = total, total2, np.uint32(peak).view(float32)
