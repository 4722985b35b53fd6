"""The signed cycle statistics of "Information-theoretic Limits for Testing Community Structures
in Weighted Networks", Section 3."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

from gpunet.matrices import checked_pairs, matrices_of, node_count, unwrapped
from gpunet.readers import as_weights
from gpunet.statistics.base import Alternative, WeightStatistic
from gpunet.statistics.centring import centred_cycles
from gpunet_backends import Array, Backend, backend_of
from gpunet_backends.portable.cycles import fused_sums, square_sum, triangle_sum
from gpunet_backends.portable.sources import Source

_SUMS = {3: triangle_sum, 4: square_sum}


def cycle_sum(b: Any, k: int) -> Array:
    """The sum over simple k-cycles, each once, of the product of their weights.

    (..., n, n) -> (...) in float64. The diagonal is ignored.
    """
    from gpunet import sparse

    b = as_weights(b)
    if sparse.is_sparse(b):
        return sparse.cycle_sum(b, k)
    n, backend = node_count(b), backend_of(b)
    Cycle(k).check_size(n)
    stack = backend.xp.reshape(matrices_of(backend, checked_pairs(b)), (-1, n, n))
    return unwrapped(backend.xp.reshape(_SUMS[k](backend, stack), tuple(b.shape[:-2])))


def cycle_count(n: int, k: int) -> int:
    """The number of simple k-cycles on n nodes: (k − 1)!/2 · C(n, k)."""
    return math.perm(n, k) // (2 * k)


@dataclass(frozen=True, repr=False)
class Cycle(WeightStatistic):
    """The sum over k-cycles of the product of standardised weights, over its null deviation.

    With ``moments=l`` this is the paper's T_{n,l}, and with ``moments=(1, 2)`` its T_n.
    `threshold` first replaces each weight by whether it is greater. `transform` first applies
    ``"rank"``, ``"log1p"``, ``"standardise"`` or an elementwise function.
    """

    k: int = 3

    alternative: ClassVar[Alternative] = "two-sided"
    fast_tolerance: ClassVar[float] = 5e-3
    tie_floor: ClassVar[float] = 0.05

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.k, Integral) or self.k not in _SUMS:
            raise ValueError(f"k is {self.k!r}: give a cycle length from 3 to {max(_SUMS)}")

    def check_size(self, n: int) -> None:
        if n < self.k:
            raise ValueError(
                f"cycles of length {self.k} need at least {self.k} nodes, and there are {n}: "
                "give a larger network" + " or a smaller k" * (n >= 3)
            )

    def limit_law(self) -> Any:
        from scipy import stats

        return stats.norm

    def seconds(self, n: int) -> float:
        return (1 / 3 if self.k == 3 else 1) * n**3 / 1e11

    @classmethod
    def exact(cls, group: Sequence[Self], backend: Backend, b: Array) -> list[Array]:
        n = b.shape[-1]
        return [_SUMS[t.k](backend, b) / math.sqrt(cycle_count(n, t.k)) for t in group]

    @classmethod
    def fast(
        cls, group: Sequence[Self], backend: Backend, source: Source, replicates: Array
    ) -> list[tuple[Array, Array]]:
        found = fused_sums(backend, source, replicates, any(t.k == 4 for t in group))
        results = []
        for t in group:
            total, variance, error = centred_cycles(backend, found, source.n, t.k)
            deviation = backend.xp.sqrt(cycle_count(source.n, t.k) * variance**t.k)
            results.append((total / deviation, error / deviation))
        return results
