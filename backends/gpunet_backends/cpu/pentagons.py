"""`portable.pentagons` in Numba, one network at a time in the cache."""

import numpy as np
from numpy import float32, float64, uint64
from numpy.typing import NDArray

from gpunet_backends.backend import Array, Backend
from gpunet_backends.cpu.jit import borrowed, kernel
from gpunet_backends.cpu.products import mirror, padded_matrix, two_blocks_of_paths
from gpunet_backends.cpu.sources import HostSource, fill, flat_rows, on_host
from gpunet_backends.cpu.vectors import LANES, ROWS, block, filled_row, leading, put, row, total
from gpunet_backends.portable import pentagons as portable
from gpunet_backends.portable.sources import Source

_MOST_NODES_IN_THE_CACHE = 1000


def fused_pentagons(backend: Backend, source: Source, replicates: Array) -> Array:
    if source.n > _MOST_NODES_IN_THE_CACHE:
        return portable.fused_pentagons.portable(backend, source, replicates)
    sums = np.zeros((len(portable.RawPentagons._fields), len(replicates)))
    b, w = (padded_matrix(source.n, float32) for _ in range(2))
    _all_pentagons(on_host(source), replicates, b, w, sums)
    sums[3] = portable.float32_error(sums[2], walks4=sums[3], n=source.n)
    return sums


@kernel
def _all_pentagons(
    source: HostSource,
    replicates: NDArray[uint64],
    b: NDArray[float32],
    w: NDArray[float32],
    sums: NDArray[float64],
) -> None:
    source, b, w, sums = borrowed((source, b, w, sums))
    flat, rows = flat_rows(b)
    for r in range(len(replicates)):
        fill(source, replicates[r], flat, rows)
        sums[0, r], sums[1, r] = _centre(b)
        mirror(b)
        _square(b, w)
        retraced, sums[3, r] = _finish_square(b, w)
        sums[2, r] = (_closed_walks(b, w) - 5 * retraced) / 10


@kernel
def _centre(b: NDArray[float32]) -> tuple[float, float]:
    """Take their mean from the weights below the diagonal, and return Σ y and Σ y² from before."""
    n, weights, weights2 = len(b), 0.0, 0.0
    for i in range(n):
        part = part2 = filled_row(float32(0))
        for j in range(0, i, LANES):
            y = leading(row(b, i, j), i - j)
            part, part2 = part + y, part2 + y * y
        weights, weights2 = weights + total(part), weights2 + total(part2)
    shift = filled_row(float32(-weights / (n * (n - 1) / 2)))
    for i in range(n):
        for j in range(0, i, LANES):
            put(leading(row(b, i, j) + shift, i - j), b, i, j)
    return weights, weights2


@kernel
def _square(b: NDArray[float32], w: NDArray[float32]) -> None:
    """Write W off its diagonal."""
    for left in range(0, len(b), LANES):
        for top in range(left, len(b), LANES):
            upper, lower = two_blocks_of_paths(b, 0, len(b), (top, left), (top + ROWS, left))
            put(upper, w, top, left)
            put(lower, w, top + ROWS, left)
    mirror(w)


@kernel
def _finish_square(b: NDArray[float32], w: NDArray[float32]) -> tuple[float, float]:
    """Write W's diagonal. Return Σᵢ Wᵢᵢ (B³)ᵢᵢ − Σᵢⱼ Bᵢⱼ³ Wᵢⱼ, and tr B⁴."""
    retraced = walks4 = 0.0
    for i in range(len(b)):
        energy = triangles = cubes = paths2 = filled_row(float32(0))
        for j in range(0, len(b), LANES):
            y, paths = row(b, i, j), row(w, i, j)
            energy, triangles = energy + y * y, triangles + y * paths
            cubes, paths2 = cubes + (y * y) * (y * paths), paths2 + paths * paths
        w[i, i] = total(energy)
        retraced += float64(w[i, i]) * total(triangles) - total(cubes)
        walks4 += float64(w[i, i]) ** 2 + total(paths2)
    return retraced, walks4


@kernel
def _closed_walks(b: NDArray[float32], w: NDArray[float32]) -> float:
    """Σ B W², which is tr B⁵. A tile below the diagonal also counts for its mirror image."""
    walks = 0.0
    for left in range(0, len(b), LANES):
        for top in range(left, len(b), LANES):
            upper, lower = two_blocks_of_paths(w, 0, len(b), (top, left), (top + ROWS, left))
            terms = block(b, top, left) * upper + block(b, top + ROWS, left) * lower
            walks += float64(total(terms)) * (1 if top == left else 2)
    return walks
