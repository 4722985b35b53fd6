"""Sums over triangles and squares, of given matrices and of replicates that are never stored.

Matrices are float64, symmetric, with a zero diagonal. For weights y, a node's *strength* is
r = Σⱼ yᵢⱼ and its *energy* d = Σⱼ yᵢⱼ²; a pair's *overlap* is G = Σₖ yᵢₖ yₖⱼ.
"""

from typing import NamedTuple

from gpunet_backends.backend import Array, Backend, primitive
from gpunet_backends.memory import in_parts
from gpunet_backends.portable.sources import Source, weights

TRIANGLE_SUMS, SQUARE_SUMS = 5, 11
"""How many of the leading fields of `RawSums` triangles need, and how many squares do."""


class RawSums(NamedTuple):
    """Sums over the pairs i > j or over the nodes, each (replicates,) float64."""

    weights: Array  # Σ y
    weights2: Array  # Σ y²
    strengths2: Array  # Σ r²
    triangles: Array  # Σ y G / 3
    triangle_terms2: Array  # Σ (y G)² / 3, or a like sum that meets each triangle once
    weights3: Array = None  # Σ y³
    weights4: Array = None  # Σ y⁴
    energies2: Array = None  # Σ d²
    strength_energies: Array = None  # Σ r d
    overlaps2: Array = None  # Σ G²
    overlap_strengths: Array = None  # Σ G (rᵢ + rⱼ)


class FusedSums(NamedTuple):
    """The sums of weights rounded to the backend's `fast_dtype`, and their relative error."""

    sums: RawSums
    roundoff: float
    absorption: float = 0.0
    """Beside a huge weight, sums lose small terms: a 4-cycle sum may err by this times Σ y⁴."""


@primitive
def triangle_sum(backend: Backend, b: Array) -> Array:
    """The sum over triangles of the product of their weights: (batch, n, n) -> (batch,)."""
    return backend.xp.sum((b @ b) * b, axis=(1, 2)) / 6


@primitive
def square_sum(backend: Backend, b: Array) -> Array:
    """The sum over simple 4-cycles of the product of their weights: (batch, n, n) -> (batch,)."""
    xp = backend.xp
    closed_walks = xp.sum((b @ b) ** 2, axis=(1, 2))
    b2 = b * b
    retraced = 2 * xp.sum(xp.sum(b2, axis=2) ** 2, axis=1) - xp.sum(b2 * b2, axis=(1, 2))
    return (closed_walks - retraced) / 8


@primitive
def fused_sums(backend: Backend, source: Source, replicates: Array, squares: bool) -> FusedSums:
    """The raw sums of each replicate; those that only 4-cycles need, if `squares`."""
    xp = backend.xp

    def over_pairs(terms: Array) -> Array:
        return xp.sum(xp.tril(terms, k=-1), axis=(1, 2))

    def sums_of(part: Array) -> Array:
        y = weights(backend, source, part)
        overlap, r, d = y @ y, xp.sum(y, axis=2), xp.sum(y * y, axis=2)
        sums = [over_pairs(y), over_pairs(y * y), xp.sum(r * r, axis=1)]
        sums += [over_pairs(y * overlap) / 3, over_pairs((y * overlap) ** 2) / 3]
        if squares:
            sums += [over_pairs(y**3), over_pairs(y**4), xp.sum(d * d, axis=1)]
            sums += [xp.sum(r * d, axis=1), over_pairs(overlap**2)]
            sums += [over_pairs(overlap * (r[:, :, None] + r[:, None, :]))]
        return xp.stack(sums, axis=1)

    found = in_parts(backend, sums_of, replicates, 80 * source.n**2)
    return FusedSums(RawSums(*xp.unstack(found, axis=1)), 1e-14)
