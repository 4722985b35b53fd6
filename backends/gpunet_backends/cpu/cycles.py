"""`portable.cycles` in Numba: given networks in float64, and replicates in float32."""

from typing import Any

import numpy as np
from numpy import float32, float64, uint64
from numpy.typing import NDArray

from gpunet_backends.backend import Array, Backend, stop_if_abandoned
from gpunet_backends.cpu.dense import as_rows, unfold_lower
from gpunet_backends.cpu.jit import borrowed, kernel
from gpunet_backends.cpu.products import (
    Tiling,
    block_of_paths,
    mirror,
    padded_matrix,
    paths,
    tiling_for,
    two_blocks_of_paths,
)
from gpunet_backends.cpu.sources import HostSource, fill, flat_rows, on_host
from gpunet_backends.cpu.vectors import (
    LANES,
    ROWS,
    aligned_zeros,
    block,
    filled_row,
    leading,
    put,
    row,
    total,
    zero_block,
)
from gpunet_backends.portable.cycles import SQUARE_SUMS, TRIANGLE_SUMS, FusedSums, RawSums
from gpunet_backends.portable.dense import nodes_for
from gpunet_backends.portable.sources import Source

# Measured on sparse, binary and heavy-tailed weights. They do not grow with n, since long
# rows are summed in parts.
_ROUNDOFF, _ABSORPTION, _SCATTER = 5e-7, 2e-6, 3e-5
_MOST_NODES_FOR_ONE_CORE = 700
_DEPTH = 192  # the rows that one pass over the triangles' blocks keeps in the cache
_MOST_NODES_IN_ONE_CALL = 2000  # larger networks return to Python after each panel, for Ctrl-C

(
    _WEIGHTS, _WEIGHTS2, _STRENGTHS2, _TRIANGLES, _TRIANGLE_TERMS2,
    _FLANKS, _WEIGHTS4, _SQUARES, _SQUARE_TERMS,
) = range(len(RawSums._fields))  # fmt: skip


def short_cycles(backend: Backend, pairs: Array, squares: bool) -> Array:
    pairs, n = as_rows(pairs), nodes_for(pairs.shape[1])
    matrix, parts = padded_matrix(n, float64), np.zeros((3, len(pairs)))
    tiling = tiling_for(matrix)
    if n <= _MOST_NODES_FOR_ONE_CORE:
        _all_parts(pairs, squares, matrix, tiling, parts)
    else:
        # A panel to each core. BLAS's own threads stall in every call if the machine is busy.
        def panel(top: int) -> tuple[float, float]:
            return _panel_parts(matrix, top, squares, tiling_for(matrix))

        for r, network in enumerate(pairs):
            found: list[tuple[float, float]] = []
            parts[2, r] = _laid_out(network, squares, matrix)
            backend.for_each(panel, range(0, n, tiling.rows)[::-1], found.append)
            parts[:2, r] = np.sum(found, axis=0)
    triangles, path_pairs, retraced = parts
    with np.errstate(all="ignore"):
        sums = (path_pairs - retraced) / 2, (path_pairs + retraced) / 2
    return np.array([triangles / 2 if squares else triangles, *sums])


@kernel
def _all_parts(
    pairs: NDArray[float64],
    squares: bool,
    matrix: NDArray[float64],
    tiling: Tiling,
    parts: NDArray[float64],
) -> None:
    pairs, matrix, tiling = borrowed((pairs, matrix, tiling))
    for r in range(len(pairs)):
        parts[2, r] = _laid_out(pairs[r], squares, matrix)
        for top in range(0, len(matrix), tiling.rows):
            triangles, path_pairs = _panel_parts(matrix, top, squares, tiling)
            parts[0, r] += triangles
            parts[1, r] += path_pairs


@kernel
def _laid_out(pairs: NDArray[float64], squares: bool, matrix: NDArray[float64]) -> float:
    """Fill the matrix as `paths` needs it, and return the pairs of paths that retrace one."""
    unfold_lower(pairs, matrix)
    if not squares:
        return 0.0
    mirror(matrix)
    # Running sums, since one dominant weight would spoil a subtraction.
    energies, retraced = np.empty(len(matrix)), np.empty(len(matrix))
    for i in range(uint64(len(matrix))):
        energy = of_row = 0.0
        for j in range(i):
            y2 = matrix[i, j] ** 2
            of_row, energy = of_row + y2 * energies[j], energy + y2
            energies[j] += y2
        energies[i], retraced[i] = energy, of_row
    return float(retraced.sum())


@kernel
def _panel_parts(
    matrix: NDArray[float64], top: int, squares: bool, tiling: Tiling
) -> tuple[float, float]:
    """Σ y W and Σ W² over a panel's pairs."""
    found = paths(matrix, top, squares, tiling)
    triangles = path_pairs = 0.0
    for at in range(len(found)):
        i, of_row = uint64(top + at), 0.0  # apart from the total, which would round every term
        for j in range(i):
            triangles += matrix[i, j] * found[at, j]
            of_row += found[at, j] ** 2
        path_pairs += of_row
    return triangles, path_pairs


def fused_sums(backend: Backend, source: Source, replicates: Array, squares: bool) -> FusedSums:
    sums = np.zeros((SQUARE_SUMS if squares else TRIANGLE_SUMS, len(replicates)))
    matrix = padded_matrix(source.n, float32)
    strengths = aligned_zeros(2 * matrix.shape[1], float32).reshape(2, -1)
    add_up = _all_sums if source.n <= _MOST_NODES_IN_ONE_CALL else _all_sums_in_stages
    add_up(on_host(source), replicates, matrix, tiling_for(matrix), strengths, sums)
    return FusedSums(sums, _ROUNDOFF, _ABSORPTION, _SCATTER)


@kernel
def _all_sums(
    source: HostSource,
    replicates: NDArray[uint64],
    matrix: NDArray[float32],
    tiling: Tiling,
    strengths: NDArray[float32],
    sums: NDArray[float64],
) -> None:
    source, matrix, tiling, strengths, sums = borrowed((source, matrix, tiling, strengths, sums))
    squares = len(sums) == SQUARE_SUMS
    flat, rows = flat_rows(matrix)
    for r in range(len(replicates)):
        fill(source, replicates[r], flat, rows)
        _add_strengths(matrix, strengths, sums[:, r])
        if squares:
            mirror(matrix)
        for top in range(0, len(matrix), tiling.rows if squares else _DEPTH):
            if squares:
                _add_square_terms(matrix, top, tiling, strengths, sums[:, r])
            else:
                _add_triangle_terms(matrix, top, sums[:, r])


def _all_sums_in_stages(
    source: HostSource,
    replicates: Array,
    matrix: Array,
    tiling: Tiling,
    strengths: Array,
    sums: Array,
) -> None:
    """`_all_sums` with its loops in Python. Shared code would slow tiny networks by a tenth."""
    squares = len(sums) == SQUARE_SUMS
    for replicate, fields in zip(replicates, sums.T, strict=True):
        fill(source, replicate, *flat_rows(matrix))
        _add_strengths(matrix, strengths, fields)
        if squares:
            mirror(matrix)
        for top in range(0, len(matrix), tiling.rows if squares else _DEPTH):
            stop_if_abandoned()
            if squares:
                _add_square_terms(matrix, top, tiling, strengths, fields)
            else:
                _add_triangle_terms(matrix, top, fields)


@kernel
def _add_strengths(matrix: NDArray[float32], strengths: NDArray[float32], sums: Any) -> None:
    """Leave the strengths in their first row. The second holds their parts from earlier nodes."""
    strengths[:] = 0
    for top in range(0, len(matrix), ROWS):
        squares = filled_row(float32(0))
        for i in range(top, min(top + ROWS, len(matrix))):
            strength = filled_row(float32(0))
            for j in range(0, i, LANES):
                y = leading(row(matrix, i, j), i - j)
                strength, squares = strength + y, squares + y * y
                put(row(strengths, 0, j) + y, strengths, 0, j)
            strengths[1, i] = total(strength)
        sums[_WEIGHTS2] += total(squares)
    weights = strengths2 = 0.0
    for i in range(strengths.shape[1]):
        strengths[0, i] = r = strengths[0, i] + strengths[1, i]
        weights, strengths2 = weights + r / 2, strengths2 + float64(r) ** 2
    sums[_WEIGHTS], sums[_STRENGTHS2] = weights, strengths2


@kernel
def _add_triangle_terms(matrix: NDArray[float32], first: int, sums: Any) -> None:
    """Those whose last node is among `_DEPTH` from `first`. The upper triangle must be zero."""
    end = min(first + _DEPTH, len(matrix))
    for top in range(0, end - 1, ROWS):
        start, terms, terms2 = max(top + 1, first), zero_block(), zero_block()
        for left in range(0, top + 1, 2 * LANES):
            right = left + LANES
            if right <= top:
                near, far = two_blocks_of_paths(matrix, start, end, (top, left), (top, right))
                term = block(matrix, top, left) * near + block(matrix, top, right) * far
            else:
                term = block(matrix, top, left) * block_of_paths(matrix, start, end, top, left)
            terms, terms2 = terms + term, terms2 + term * term
        sums[_TRIANGLES] += total(terms)
        sums[_TRIANGLE_TERMS2] += total(terms2)


@kernel
def _add_square_terms(
    matrix: NDArray[float32],
    top: int,
    tiling: Tiling,
    strengths: NDArray[float32],
    sums: Any,
) -> None:
    found = paths(matrix, top, True, tiling)
    for at in range(len(found)):
        i = uint64(top + at)
        # These cancel almost wholly. In float32, equal weights' roundings would pile up.
        energy = earlier = weights4 = path_pairs = 0.0
        terms, terms2, flanks, r = float32(0), float32(0), float32(0), strengths[0, i]
        for j in range(matrix.shape[1]):
            energy += float64(matrix[i, j]) ** 2
        for j in range(i):
            y, w = matrix[i, j], found[at, j]
            terms, terms2 = terms + y * w, terms2 + (y * w) * (y * w)
            flanks += y * (r - y) * (strengths[0, j] - y)
            y2 = float64(y) ** 2
            earlier, weights4 = earlier + y2, weights4 + y2 * y2
            path_pairs += float64(w) ** 2
        # Two edges at i make a path that can be retraced, unless both go to earlier nodes.
        added, retraced = path_pairs / 2 + weights4 / 4, (energy**2 - earlier**2) / 4
        sums[_TRIANGLES] += terms / 2
        sums[_TRIANGLE_TERMS2] += terms2 / 2
        sums[_FLANKS] += flanks
        sums[_WEIGHTS4] += weights4
        sums[_SQUARES] += added - retraced
        sums[_SQUARE_TERMS] += added + retraced
