"""A triangle statistic whose null allows sociable and shy nodes. See ``docs/strengths.md``."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

from gpunet.matrices import checked_pairs, matrices_of, node_count, unwrapped
from gpunet.readers import as_weights
from gpunet.sparse.edges import is_sparse
from gpunet.statistics.base import (
    BYTES_PER_ENTRY,
    Alternative,
    constant_weights,
    observed_features,
)
from gpunet.statistics.features import Feature
from gpunet.statistics.one_network import one_network
from gpunet.statistics.pair_values import DenseValues
from gpunet.statistics.strength_fit import fit_strengths
from gpunet_backends import Array, Backend, backend_of
from gpunet_backends.memory import in_parts, require_memory


@dataclass(frozen=True)
class DegreeCorrected:
    """The triangle sum of what node strengths leave unexplained, over its estimated deviation.

    It is near standard normal if weights are independent and not negative, with mean θᵢθⱼ and
    any variance. Communities make it positive, and groups that avoid their own kind negative.
    `community_test` adds the checks of whether its normal law can be trusted on a given network.
    """

    alternative: ClassVar[Alternative] = "two-sided"
    needs_strengths: ClassVar[bool] = True
    """Shuffling the weights destroys what this statistic's null keeps."""

    def __call__(self, network: Any) -> Array:
        """The statistic in float64: (..., n, n) -> (...), in the array's namespace and device."""
        a = as_weights(network)
        n = node_count(a)
        _check_size(n)
        if is_sparse(a):
            return _of_sparse(a)
        backend, batch = backend_of(a), tuple(a.shape[:-2])
        xp, count = backend.xp, math.prod(batch)
        needed = n * n * (BYTES_PER_ENTRY + 32 * (count - 1))
        job = f"{self!r} on shape {tuple(a.shape)}"
        require_memory(backend, needed, job, "pass fewer at once, or a sparse matrix")
        pairs = observed_features(Feature(), backend, checked_pairs(a))
        values = in_parts(
            backend,
            lambda part: self.simulated(backend, matrices_of(backend, part), alone=count == 1),
            xp.reshape(pairs, (count, pairs.shape[-1])),
            BYTES_PER_ENTRY * n * n,
        )
        return unwrapped(xp.reshape(values, batch))

    def simulated(self, backend: Backend, a: Array, *, alone: bool = False) -> Array:
        """The statistic of valid networks, 0 for constant ones: (batch, n, n) -> (batch,)."""
        xp = backend.xp
        _check_size(a.shape[-1])
        if a.shape[0] == 0:
            return a[:, 0, 0]
        _check_sign(float(xp.min(a)))
        highest = xp.max(a, axis=(1, 2), keepdims=True)
        weights = DenseValues(backend, a / xp.where(highest > 0, highest, 1.0), alone)
        return fit_strengths(weights).statistic[:, 0]

    def limit_law(self) -> Any:
        """The statistic's law for large n, if node strengths are all the structure there is."""
        from scipy import stats

        return stats.norm


def _of_sparse(a: Any) -> Array:
    weights, lowest, highest = one_network(a)
    _check_sign(lowest)
    if lowest == highest:
        raise constant_weights(Feature(), lowest, highest)
    return unwrapped(backend_of(a.tocoo().data).asarray(fit_strengths(weights).statistic[0, 0]))


def _check_size(n: int) -> None:
    if n < 4:
        raise ValueError(f"strengths explain any network of {n} nodes: give at least 4")


def _check_sign(lowest: float) -> None:
    if lowest < 0:
        raise ValueError(
            f"a weight is {lowest:g}, and node strengths need weights that are not negative: "
            "use Cycle or Spectral on signed weights"
        )
