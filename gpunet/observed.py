"""One observed network, dense or sparse, behind the few operations that the tests need."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpunet.ensembles import simulated_values
from gpunet.matrices import checked_pairs, matrices_of, node_count
from gpunet.models.shuffles import shuffles_of
from gpunet.plans import Plan
from gpunet.sparse import is_sparse
from gpunet.sparse.network import SparseNetwork, sparse_or_dense
from gpunet.statistics.base import BYTES_PER_ENTRY, WeightStatistic, observed_features
from gpunet.statistics.features import Feature
from gpunet_backends import Array, Backend, backend_of
from gpunet_backends.memory import require_memory


@dataclass(frozen=True, eq=False)
class DenseNetwork:
    """A network as its checked vector of pairs, which stays on the backend it came from."""

    n: int
    pairs: Array
    home: Backend

    def values(self, statistics: Sequence[Callable[..., Any]]) -> NDArray[np.float64]:
        """The statistics of the network itself."""
        built_in = [t for t in statistics if isinstance(t, WeightStatistic)]
        for t in built_in:
            t.check_size(self.n)
        for feature in dict.fromkeys([Feature(), *(t.feature for t in built_in)]):
            observed_features(feature, self.home, self.pairs)
        stack = matrices_of(self.home, self.pairs[None, :])
        return self.home.to_host(simulated_values(statistics, self.home, stack)[0, :])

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
        xp = self.home.xp
        return bool(xp.any((self.pairs > xp.min(self.pairs)) & (self.pairs < xp.max(self.pairs))))

    def feature_matrix(self, feature: Feature) -> Any:
        """A symmetric host matrix of the weights, or of another feature up to origin and unit."""
        features = observed_features(feature, self.home, self.pairs)
        return self.home.to_host(matrices_of(self.home, features))


Observed: TypeAlias = DenseNetwork | SparseNetwork


def observe(a: Any) -> Observed:
    """Check one network's weights, dense or sparse."""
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
