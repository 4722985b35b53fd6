"""Whether a statistic is balanced, that is, constant on every disagreement class."""

import math
from decimal import Decimal
from typing import Any

import numpy as np

from gpunet.balancing.balanced import Balanced
from gpunet.balancing.bits import OnBits
from gpunet.balancing.costs import affordable_backend, steps
from gpunet.balancing.counts import Counts, OnClasses, OnCounts
from gpunet.balancing.edges import Statistic, call
from gpunet.balancing.moments import exact_moments
from gpunet.models.correlated import CorrelatedBernoulli
from gpunet_backends import Array, Backend

_ROUNDING = 1e-12


def is_balanced(
    statistic: Statistic,
    pairs: int,
    *,
    max_seconds: float = 600,
    backend: str | Backend | None = None,
) -> bool:
    """Whether the statistic is constant on every disagreement class, for N = `pairs`.

    Each point is compared with the one of its class at which x has all the disagreements.
    A difference under 1e-12 of the statistic's size counts as rounding.
    """
    uniform = CorrelatedBernoulli(0.5, 0, pairs=pairs)
    if isinstance(statistic, Balanced | OnClasses):
        return True
    if isinstance(statistic, OnCounts):
        return _ignores_the_split(statistic, pairs, max_seconds, backend)
    moments = exact_moments(uniform, statistic, target=0, max_seconds=max_seconds, backend=backend)
    size = math.sqrt(moments.mse)

    def on_words(x: Any, y: Any, pairs: int) -> Any:
        assert isinstance(statistic, OnBits)
        function = statistic.function
        return _differ(function(x, y, pairs), function(x | y, x & y, pairs), size)

    def on_vectors(x: Array, y: Array) -> Array:
        return _differ(call(statistic, x, y), call(statistic, x | y, x & y), size)

    differs = OnBits(on_words) if isinstance(statistic, OnBits) else on_vectors
    share = exact_moments(uniform, differs, max_seconds=math.inf, backend=backend).mean
    return bool(share < 0.25**pairs / 2)


def _differ(a: Any, b: Any, size: float) -> Any:
    return abs(a - b) > _ROUNDING * (size + abs(a))


def _ignores_the_split(
    statistic: OnCounts, pairs: int, max_seconds: float, choice: str | Backend | None
) -> bool:
    backend = affordable_backend(
        choice,
        [statistic],
        [Decimal(2e-9 * pairs**3)],
        max_seconds,
        job=f"trying every count of {pairs:,} pairs",
        cure="try a smaller N",
    )
    xp = backend.xp
    for size in steps(range(1, pairs + 1)):
        grid = np.indices((pairs - size + 1, size + 1), dtype=np.float64)
        both, second = map(backend.asarray, grid)
        values = statistic.of(Counts(both, size - second, second, pairs))
        if not xp.all(xp.isfinite(values)):
            raise ValueError("the statistic is NaN or infinite for some graphs: use np.where")
        if xp.any(_differ(values, values[:, :1], float(xp.mean(xp.abs(values))))):
            return False
    return True
