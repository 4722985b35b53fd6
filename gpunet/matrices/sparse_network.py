"""One sparse network, never made dense: its centred matrix is a sparse one less a constant.

It is computed on the host, also when it came from CuPy.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from gpunet._core.aliases import Floats
from gpunet._core.arrays import power_of_two, with_values
from gpunet._core.pairs import needs_every_pair
from gpunet.cycles.sums import LONGEST_TUNED
from gpunet.matrices.centring import centred_terms
from gpunet.matrices.features import WEIGHTS, Feature, constant_weights
from gpunet.matrices.pair_values import SparseValues
from gpunet.matrices.precision import edge_units, iteration_tolerance
from gpunet.matrices.protocol import CentredMatrices, Networks
from gpunet.matrices.values import Values
from gpunet_backends import Array, get_backend
from gpunet_backends.portable.cycles import RawSums
from gpunet_backends.portable.sparse import (
    sparse_cycle_sums,
    sparse_top_eigenvalue,
    sparse_triangle_sum,
)
from gpunet_backends.portable.spectrum import EXACT_TOLERANCE

_LOOSEST_TOLERANCE = 1e-4  # keeps the error well under the width at which ranking sees a tie


class SparseNetwork(Networks):
    """A batch of one network, for which `features` gives a symmetric ``csr_array``.

    That holds each stored pair's feature less that of an absent pair, or NaN if it was not
    observed. If the network is `observed`, it is an error for a feature to be constant. If `fast`,
    its eigenvalue is found only as closely as fast precision promises.
    """

    is_sparse = True

    def __init__(
        self,
        n: int,
        features: Callable[[Feature], Any],
        *,
        observed: bool = False,
        fast: bool = False,
    ) -> None:
        super().__init__(get_backend("numpy"), 1, n)
        self.features, self._observed, self._fast = features, observed, fast

    @classmethod
    def of(cls, edges: Any, **options: bool) -> Self:
        """The network with these weights, as `checked_edges` gives them."""
        return cls(edges.shape[0], lambda f: with_values(edges, edge_features(edges, f)), **options)

    @cached_property
    def edges(self) -> Any:
        """The weights."""
        return self.features(WEIGHTS)

    def matrices(self) -> Iterator[Any]:
        yield self.edges.copy()

    def require_every_pair(self, purpose: str) -> None:
        if np.isnan(self.edges.data).any():
            raise needs_every_pair(purpose)

    def pair_values(self) -> SparseValues:
        self.require_every_pair("the fit of node strengths")
        self._refuse_constant(WEIGHTS, self.edges)
        return SparseValues.of(self.edges)

    def graphs(self, threshold: float) -> SparseValues:
        self.require_every_pair("a statistic of the edges")
        edges = (self.edges > threshold).astype(np.float64)
        self._refuse_constant(Feature(threshold=threshold), edges)
        return SparseValues.of(edges)

    def raw_cycle_sums(self, lengths: Sequence[int]) -> Mapping[int, Array]:
        self.require_every_pair("a sum over cycles")
        sums = self.raw_sums(self.edges, lengths)
        return {k: np.array([sums.triangles if k == 3 else sums.squares]) for k in lengths}

    def raw_sums(self, y: Any, lengths: Sequence[int]) -> RawSums:
        """The sums over a matrix that cycles of these lengths need."""
        if max(lengths) > LONGEST_TUNED:
            raise self._needs_dense()
        ones = np.ones(self.n)
        r = y @ ones
        sums = RawSums(r.sum() / 2, y.data @ y.data / 2, r @ r, None, None)
        if 4 not in lengths:
            return sums._replace(triangles=sparse_triangle_sum(self.backend, y))
        y2, (triangles, squares) = y.data**2, sparse_cycle_sums(self.backend, y)
        flanks = r @ (y @ r) / 2 - r @ (with_values(y, y2) @ ones) + y2 @ y.data / 2
        return sums._replace(triangles=triangles, flanks=flanks, squares=squares)

    def _centre(self, feature: Feature) -> CentredMatrices:
        y = self.features(feature)
        self._refuse_constant(feature, y)
        # Not self, which keeps the result: in a cycle, both would wait for the garbage collector.
        return _Centred(SparseNetwork(self.n, self.features), y, self._fast)

    def _refuse_constant(self, feature: Feature, y: Any) -> None:
        if self._observed and not ((y.data > 0).any() or (y.data < 0).any()):
            weights = np.append(self.edges.data, 0)
            raise constant_weights(feature, np.nanmin(weights), np.nanmax(weights))


class _Centred(CentredMatrices):
    def __init__(self, network: SparseNetwork, y: Any, fast: bool) -> None:
        super().__init__()
        entries, gaps = network.n * (network.n - 1), np.isnan(y.data)
        x = y.data.copy()
        x[gaps] = 0
        x /= power_of_two(np, max(x.max(initial=0), -x.min(initial=0)))  # so no product overflows
        self._mean = x.sum() / (entries - np.count_nonzero(gaps))
        x[gaps] = self._mean
        self._deviation = math.sqrt(x @ x / entries - self._mean**2) or math.nan
        self._network, self._y, self._fast = network, with_values(y, x), fast

    def _find_cycle_sums(self, lengths: list[int]) -> Mapping[int, Array]:
        n, sums = self._network.n, self._network.raw_sums(self._y, lengths)
        totals = {k: math.fsum(centred_terms(sums, n, k, self._mean)) for k in lengths}
        return {k: np.array([total / self._deviation**k]) for k, total in totals.items()}

    def _find_top_eigenvalue(self) -> Array:
        if math.isnan(self._deviation):
            return np.array([math.nan])
        if not self._fast:
            return self._top_to_within(EXACT_TOLERANCE)
        # Fast precision allows more error further from the edge, and with mean degree d even
        # noise lies about n^(2/3) / d units out. So count on half of that, and start again if the
        # eigenvalue falls short.
        n = self._network.n
        tolerance = iteration_tolerance(n)
        slack = min(n ** (5 / 3) / self._y.nnz / 2, _LOOSEST_TOLERANCE / tolerance)
        if slack > 1 and edge_units(top := self._top_to_within(slack * tolerance), n) >= slack:
            return top
        return self._top_to_within(tolerance)

    def _top_to_within(self, tolerance: float) -> Floats:
        top = sparse_top_eigenvalue(self._network.backend, self._y, self._mean, tolerance)
        return np.array([top / self._deviation])


def edge_features(edges: Any, feature: Feature) -> Floats:
    """Each stored weight's feature less that of an absent pair, up to a factor. NaN stays NaN."""
    if feature == WEIGHTS:
        return np.asarray(edges.data)
    n, seen = edges.shape[0], ~np.isnan(edges.data)
    masses = np.append(seen, n * (n - 1) - edges.nnz).astype(np.float64)
    y = feature(Values(np, np.append(np.where(seen, edges.data, 0), 0), masses)).x
    return np.where(seen, y[:-1] / 2 - y[-1] / 2, np.nan)
