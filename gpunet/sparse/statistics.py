"""`Cycle` and `Spectral` of a sparse matrix of features, in which an absent pair counts as 0."""

import math
from collections.abc import Sequence
from typing import Any

from gpunet.cycles.expansion import cycle_count
from gpunet.statistics.base import WeightStatistic
from gpunet.statistics.centring import square_terms, triangle_terms
from gpunet.statistics.cycle import Cycle
from gpunet.statistics.spectral import edge_scaled, relative_tolerance
from gpunet_backends import get_backend
from gpunet_backends.portable.cycles import RawSums
from gpunet_backends.portable.sparse import (
    sparse_square_sum,
    sparse_top_eigenvalue,
    sparse_triangle_sum,
)
from gpunet_backends.portable.spectrum import EXACT_TOLERANCE


def of_sparse_features(group: Sequence[WeightStatistic], y: Any, precision: str) -> list[float]:
    """Statistics of one class, for the symmetric ``csr_array`` of their feature."""
    n = y.shape[0]
    pairs = n * (n - 1) / 2
    mean = y.data.sum() / 2 / pairs
    variance = y.data @ y.data / 2 / pairs - mean**2
    if cycles := [t for t in group if isinstance(t, Cycle)]:
        sums = _raw_sums(y, any(t.k == 4 for t in cycles))
        terms = {3: triangle_terms, 4: square_terms}
        return [
            math.fsum(terms[t.k](sums, n, mean)) / math.sqrt(cycle_count(n, t.k) * variance**t.k)
            for t in cycles
        ]
    tolerance = relative_tolerance(n) if precision == "fast" else EXACT_TOLERANCE
    top = sparse_top_eigenvalue(get_backend("numpy"), y, mean, tolerance)
    return [edge_scaled(top / math.sqrt(variance), n)] * len(group)


def _raw_sums(y: Any, squares: bool) -> RawSums:
    host, y2 = get_backend("numpy"), y.power(2)
    r, d = y.sum(axis=1), y2.sum(axis=1)
    sums = RawSums(r.sum() / 2, d.sum() / 2, r @ r, sparse_triangle_sum(host, y), None)
    if not squares:
        return sums
    weights4 = y2.data @ y2.data / 2
    return sums._replace(
        weights3=y2.data @ y.data / 2,
        weights4=weights4,
        energies2=d @ d,
        strength_energies=r @ d,
        overlaps2=4 * sparse_square_sum(host, y) + d @ d / 2 - weights4,
        overlap_strengths=r @ (y @ r) - r @ d,
    )
