"""One observed sparse network: its features, its statistics and its shuffles."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpunet.ensembles import grouped
from gpunet.plans import Plan
from gpunet.seeds import Purpose
from gpunet.sparse.edges import checked_edges, is_mostly_full
from gpunet.sparse.statistics import of_sparse_features
from gpunet.statistics.base import WeightStatistic, constant_weights, finite_features
from gpunet.statistics.features import Feature, power_of_two
from gpunet_backends import Array, Backend, backend_of, get_backend
from gpunet_backends.portable.philox import Stream
from gpunet_backends.portable.sources import Shuffled, dealt_places, receiving_pairs

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class SparseNetwork:
    """Edge e joins nodes ``i[e] > j[e]`` with a weight that is not 0. Some pairs are absent."""

    n: int
    i: NDArray[np.int64]
    j: NDArray[np.int64]
    weights: Floats
    home: Backend
    """The backend of the matrix that was given."""

    def values(self, statistics: Sequence[Callable[..., Any]]) -> Floats:
        """The statistics of the network itself."""
        apart = [t for t in statistics if getattr(t, "needs_strengths", False)]
        rest = [t for t in statistics if t not in apart]
        found = iter(self._evaluator(rest, "float64")(self.i, self.j))
        a = self._symmetric(self.i, self.j, self.weights) if apart else None
        return np.array([t(a) if t in apart else next(found) for t in statistics])

    def shuffles(self, statistics: Sequence[Callable[..., Any]], seed: int, precision: str) -> Plan:
        """The very shuffles that the dense matrix gets, found by following only the edges."""
        evaluate, host = self._evaluator(statistics, precision), get_backend("numpy")
        source = Shuffled(self.n, np.empty(0), Stream(seed, Purpose.SHUFFLES.value))
        places = dealt_places(host, source, np.zeros(1, np.uint64), self.i, self.j)[0]

        def run(replicates: Array) -> Floats:
            shuffled = receiving_pairs(host, source, replicates, places)
            return np.array([evaluate(i, j) for i, j in zip(*shuffled, strict=True)])

        seconds = len(statistics) * (5e-4 + 2e-7 * len(self.weights))
        return Plan(seconds, 100 * len(self.weights), lambda _: run)

    def backend_for(self, plan: Plan, choice: str | Backend | None, replicates: int) -> Backend:
        """The host, since that is where sparse shuffles run."""
        if getattr(choice, "name", choice) not in (None, "auto", "numpy"):
            raise ValueError(
                "a sparse network is shuffled on the CPU: leave out the backend, "
                "or pass the weights as a dense array"
            )
        return get_backend("numpy")

    def has_three_values(self) -> bool:
        """Whether the pairs take more than two different weights."""
        return bool(np.any(self.weights != self.weights[:1]))

    def feature_matrix(self, feature: Feature) -> Any:
        """A symmetric host matrix of the weights, or of another feature up to origin and unit."""
        values = self._features(feature)
        return self._symmetric(self.i, self.j, self.weights if feature == Feature() else values)

    def _evaluator(
        self, statistics: Sequence[Callable[..., Any]], precision: str
    ) -> Callable[[Array, Array], Floats]:
        check_supported(statistics, self.n)
        groups = grouped(statistics)
        features = {group[0].feature: self._features(group[0].feature) for group in groups}

        def evaluate(i: Array, j: Array) -> Floats:
            # The kernels want nodes in order of degree: renaming them once serves every feature.
            degrees = np.bincount(i, minlength=self.n) + np.bincount(j, minlength=self.n)
            name = np.argsort(np.argsort(degrees, kind="stable"))
            y = self._symmetric(name[i], name[j], np.arange(len(i)))
            edge = y.data
            found: dict[WeightStatistic, float] = {}
            for group in groups:
                y.data = features[group[0].feature][edge]
                found.update(zip(group, of_sparse_features(group, y, precision), strict=True))
            return np.array([found[t] for t in statistics if isinstance(t, WeightStatistic)])

        return evaluate

    def _features(self, feature: Feature) -> Floats:
        """Each edge's feature less that of an absent pair."""
        x = np.append(self.weights, 0)
        counts = np.append(
            np.ones(len(self.weights)), self.n * (self.n - 1) / 2 - len(self.weights)
        )
        if x.any() and feature.transform in _WITH_COUNTS:
            x = _WITH_COUNTS[feature.transform](x / power_of_two(np, np.abs(x).max()), counts)
            y = finite_features(Feature(feature.moments), get_backend("numpy"), x)
        else:
            y = finite_features(feature, get_backend("numpy"), x)
        y = y[:-1] - y[-1]
        if not y.any():
            raise constant_weights(
                feature, self.weights.min(initial=0), self.weights.max(initial=0)
            )
        return np.asarray(y / power_of_two(np, np.abs(y).max()))

    def _symmetric(self, i: Array, j: Array, values: Array) -> Any:
        from scipy import sparse

        index = np.int32 if max(self.n, 2 * len(i)) < 2**31 else np.int64
        ends = np.concatenate([i, j], dtype=index), np.concatenate([j, i], dtype=index)
        return sparse.csr_array((np.tile(values, 2), ends), (self.n, self.n))


def sparse_or_dense(a: Any) -> SparseNetwork | Array:
    """A sparse matrix as a `SparseNetwork`, or as an array if that is no larger."""
    edges, home = checked_edges(a), backend_of(a.tocoo().data)
    if is_mostly_full(edges):
        return home.asarray(edges.toarray())
    entries = edges.tocoo()
    below = entries.row > entries.col
    i, j = (ends[below].astype(np.int64) for ends in (entries.row, entries.col))
    return SparseNetwork(edges.shape[0], i, j, entries.data[below], home)


def check_supported(statistics: Sequence[Callable[..., Any]], n: int) -> None:
    """Raise unless every statistic can be computed on a sparse network of n nodes."""
    for t in statistics:
        if not (isinstance(t, WeightStatistic) and t.is_fused):
            raise ValueError(
                f"{t!r} needs a dense matrix, of {math.ceil(8 * n * n / 1e6):,} MB here: pass "
                "weights.toarray(), or use Spectral or cycles of length 3 and 4"
            )
        t.check_size(n)


def _mid_ranks(x: Floats, counts: Floats) -> Floats:
    tie = np.unique(x, return_inverse=True)[1]
    sizes = np.bincount(tie, counts)
    return np.asarray((np.cumsum(sizes) - sizes / 2)[tie] / counts.sum())


def _standardised(x: Floats, counts: Floats) -> Floats:
    centred = x - np.average(x, weights=counts)
    return np.asarray(centred / np.sqrt(np.average(centred**2, weights=counts)))


_WITH_COUNTS: dict[object, Callable[[Floats, Floats], Floats]] = {
    "rank": _mid_ranks,
    "standardise": _standardised,
    "deviation": lambda x, counts: np.abs(_standardised(x, counts)),
}
"""The transforms that depend on all the pairs, for values that stand for `counts` pairs each."""
