"""The statistics Z_n and R_n of Section 2, which centre and scale by the known null law."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from gpunet.aliases import Floats
from gpunet.matrices import checked_pairs, first_true, matrices_of, node_count, unwrapped
from gpunet.readers import as_weights
from gpunet.statistics.base import Alternative
from gpunet.statistics.cycle import Cycle, cycle_count
from gpunet_backends import Array, Backend, backend_of


class Scores(NamedTuple):
    """A function of each weight that has mean 0 and variance 1 under the null."""

    symbol: str
    of: Callable[[Backend, Array], Array]
    """The scores of these weights, in a new array."""
    means: Callable[[int], Floats]
    """Its means within and between communities, on n nodes."""
    signal: float
    """The limit of √n times its mean within."""


@dataclass(frozen=True, eq=False, repr=False)
class Oracle:
    """The sum over k-cycles of the product of scores, over its deviation under the null.

    Z_n takes that deviation at its limit for large n, as the paper does, and R_n takes it exactly.
    """

    k: int
    scores: Scores

    alternative: ClassVar[Alternative] = "two-sided"
    tie_floor: ClassVar[float] = Cycle.tie_floor

    def __post_init__(self) -> None:
        Cycle(self.k)

    def __repr__(self) -> str:
        return f"<oracle {self.scores.symbol}_n with k={self.k}>"

    def __call__(self, network: Any) -> Array:
        """The statistic in float64: (..., n, n) -> (...)."""
        a = as_weights(network)
        backend, n = backend_of(a), node_count(a)
        stack = backend.xp.reshape(matrices_of(backend, checked_pairs(a)), (-1, n, n))
        return unwrapped(backend.xp.reshape(self.simulated(backend, stack), a.shape[:-2]))

    def simulated(self, backend: Backend, a: Array) -> Array:
        """The same for a stack of networks that is known to be valid."""
        xp, n, cycle = backend.xp, a.shape[-1], Cycle(self.k)
        cycle.check_size(n)
        Cycle.check_room([cycle], backend, n)
        with np.errstate(all="ignore"):
            scores = self.scores.of(backend, a)
        scores = xp.reshape(scores, (-1, n * n))
        scores[:, :: n + 1] = 0.0  # the diagonal
        if (place := first_true(backend, ~xp.isfinite(scores))) is not None:
            weight = float(xp.reshape(a, scores.shape)[place])
            raise ValueError(
                f"the family's statistics are not finite at the weight {weight:g}: "
                "choose a family that can give such weights"
            )
        return Cycle.exact([cycle], backend, xp.reshape(scores, a.shape))[0] * self._scale(n)

    def limit_law(self) -> Any:
        """The standard normal law, which it has for large n with no communities."""
        return Cycle(self.k).limit_law()

    def mean(self, n: int | None = None) -> float:
        """The exact mean under the alternative on n nodes or, without n, its limit."""
        k = self.k
        if n is None:
            return self.scores.signal**k / math.sqrt(2 * k)
        Cycle(k).check_size(n)
        within, between = self.scores.means(n)
        # A product of σᵢσⱼ over part of a cycle averages 0, and over all of it is 1.
        per_cycle = ((within + between) / 2) ** k + ((within - between) / 2) ** k
        return float(per_cycle * math.sqrt(cycle_count(n, k)) * self._scale(n))

    def _scale(self, n: int) -> float:
        """The exact deviation under the null, over the one that the statistic divides by."""
        if self.scores.symbol == "R":
            return 1
        return math.sqrt(math.perm(n, self.k) / int(n) ** self.k)
