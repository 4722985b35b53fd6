"""One observed network, dense or sparse, behind the few operations that the tests need."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from gpunet.aliases import Floats
from gpunet.matrices import checked_pairs, node_count
from gpunet.models.shuffles import shuffles_of
from gpunet.plans import Plan
from gpunet.readers import as_weights
from gpunet.sparse import is_sparse
from gpunet.sparse.network import SparseNetwork, sparse_or_dense
from gpunet.statistics.base import BYTES_PER_ENTRY, WeightStatistic
from gpunet.statistics.features import WEIGHTS, Feature, observed_features
from gpunet.statistics.groups import exact_values
from gpunet.statistics.pair_values import DenseValues
from gpunet_backends import Array, Backend, backend_of
from gpunet_backends.memory import require_memory
from gpunet_backends.portable.dense import unfold


@dataclass(frozen=True, eq=False)
class DenseNetwork:
    """A network as its checked vector of pairs, which stays on the backend it came from."""

    n: int
    pairs: Array
    home: Backend

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """The least weight and the greatest."""
        return float(self.home.xp.min(self.pairs)), float(self.home.xp.max(self.pairs))

    def values(self, statistics: Sequence[Callable[..., Any]]) -> Floats:
        """The statistics of the network itself."""
        for t in statistics:
            if isinstance(t, WeightStatistic):
                t.check_size(self.n)
        observed_features(WEIGHTS, self.home, self.pairs)
        found = exact_values(statistics, self.home, self.pairs[None, :], _observed_row)
        return self.home.to_host(found[0, :])

    def shuffles(self, statistics: Sequence[Callable[..., Any]], seed: int, precision: str) -> Plan:
        """The statistics of the network, as replicate 0, and of its shuffles."""
        return shuffles_of(self.home.to_host(self.pairs), seed).plan(statistics, precision)

    def backend_for(self, plan: Plan, choice: str | Backend | None, replicates: int) -> Backend:
        """An array that is not NumPy's is shuffled where it lies, unless a backend is named."""
        if choice in (None, "auto") and self.home.name != "numpy":
            return self.home
        return plan.backend(choice, replicates)

    def has_three_values(self) -> bool:
        """Whether the pairs take more than two different weights."""
        lowest, highest = self.extremes
        return bool(self.home.xp.any((self.pairs > lowest) & (self.pairs < highest)))

    def feature_matrix(self, feature: Feature) -> Any:
        """A symmetric host matrix of the weights, or of another feature up to origin and unit."""
        features = observed_features(feature, self.home, self.pairs)
        return self.home.to_host(unfold(self.home, features[None, :])[0, ...])

    def pair_values(self) -> DenseValues:
        """The weights, for the fit of node strengths."""
        return DenseValues.of(self.home, self.pairs[None, :])


Observed: TypeAlias = DenseNetwork | SparseNetwork


def observe(network: Any) -> Observed:
    """Check one network, dense or sparse, unless that is done."""
    if isinstance(network, Observed):
        return network
    a = as_weights(network)
    if is_sparse(a) and isinstance(a := sparse_or_dense(a), SparseNetwork):
        return a
    n, home = node_count(a), backend_of(a)
    if a.ndim != 2:
        raise ValueError(
            f"the weights have shape {tuple(a.shape)}: test one (n, n) network at a time"
        )
    job, cure = f"a test on {n:,} nodes", "pass a sparse matrix, or fewer nodes"
    require_memory(home, 2 * BYTES_PER_ENTRY * n * n, job, cure)
    return DenseNetwork(n, checked_pairs(a), home)


def _observed_row(feature: Feature, backend: Backend, stack: Array) -> Array:
    return observed_features(feature, backend, stack[0, :])[None, :]
