"""Cycle sums of weights less their mean, from the raw sums of the weights as they are.

Kernels round each weight once and never touch it again. Expanding the product of (y − mean)
around a cycle gives a polynomial in the mean, whose coefficients count the cycle's subgraphs.
So a fast statistic is the exact statistic of the rounded network: binary weights lose nothing.
"""

import math

import numpy as np

from gpunet_backends import Array, Backend
from gpunet_backends.portable.cycles import FusedSums, RawSums

# A weight's relative rounding error has a deviation of 0.22 eps, and a triangle has three.
# Bounds allow four such deviations, and ensembles keep a further margin.
_TRIANGLE_ERROR = 4 * math.sqrt(3) * 0.22


def centred_cycles(
    backend: Backend, found: FusedSums, n: int, k: int
) -> tuple[Array, Array, Array]:
    """The centred k-cycle sum, the weights' variance, and a bound on the sum's error."""
    xp, s, pairs = backend.xp, found.sums, n * (n - 1) / 2
    eps = float(np.finfo(backend.fast_dtype).eps)
    mean = s.weights / pairs
    mean2 = mean * mean
    variance = s.weights2 / pairs - mean2
    terms = (triangle_terms if k == 3 else square_terms)(s, n, mean)
    total = sum(terms[1:], terms[0])
    error = found.roundoff * sum(map(xp.abs, terms[1:]), xp.abs(terms[0]))
    if k == 3:
        error += _TRIANGLE_ERROR * eps * xp.sqrt(s.triangle_terms2)
    else:
        error += found.absorption * s.weights4
    # Far from zero, the weights' rounding is no longer small beside their spread.
    return total, variance, xp.where(mean2 < variance, error, xp.inf)


def triangle_terms(s: RawSums, n: int, mean: Array) -> list[Array]:
    """Terms that add up to the sum over triangles of the product of (y − mean)."""
    rest = mean * mean * s.weights * (2 * (n - 2) / 3)  # one edge or none: Σ y = pairs · mean
    return [s.triangles, -mean * _two_paths(s), rest]


def square_terms(s: RawSums, n: int, mean: Array) -> list[Array]:
    """Terms that add up to the sum over simple 4-cycles of the product of (y − mean)."""
    two_paths = _two_paths(s)
    three_paths = (s.overlap_strengths - s.strength_energies) / 2 + s.weights3 - 3 * s.triangles
    disjoint_pairs = (s.weights**2 - s.weights2) / 2 - two_paths
    return [
        s.overlaps2 / 4,  # closed walks i-k-j-l-i
        -s.energies2 / 8,  # less those with k = l,
        s.weights4 / 4,  # of which those with i = j were never there
        -mean * three_paths,
        mean**2 * ((n - 3) * two_paths + 2 * disjoint_pairs),
        mean**4 * float(-9 * math.comb(n, 4)),  # single edges and none
    ]


def _two_paths(s: RawSums) -> Array:
    return s.strengths2 / 2 - s.weights2
