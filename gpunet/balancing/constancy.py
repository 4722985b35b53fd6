"""Whether a statistic is balanced, that is, constant on every disagreement class."""

import math
from decimal import Decimal
from typing import Any

import numpy as np

from gpunet.balancing.balanced import Balanced
from gpunet.balancing.bits import OnBits
from gpunet.balancing.costs import affordable_backend, steps
from gpunet.balancing.counts import Counts, OnClasses, OnCounts
from gpunet.balancing.model import CorrelatedBernoulli
from gpunet.balancing.moments import exact_moments
from gpunet.balancing.vectors import Statistic, call
from gpunet_backends import Array, Backend, choose_backend

_ROUNDING, _PLAIN = 1e-12, 1e-7
_PROBES, _MOST_PROBED_PAIRS = 256, 2**22


def is_balanced(
    statistic: Statistic,
    pairs: int,
    *,
    max_seconds: float = 600,
    backend: str | Backend | None = None,
) -> bool:
    """Test whether a statistic is constant on every disagreement class.

    Parameters
    ----------
    statistic : callable
        A function from edge vectors x and y of shape (..., N) to (...).
    pairs : int
        N, the length of the edge vectors.
    max_seconds : float, default 600
        Work that is expected to take longer is refused at once.
    backend : str or Backend, optional
        Where to compute. By default it is chosen by the size of the job.

    Returns
    -------
    bool
        True if `balance` would leave the statistic as it is.

    Notes
    -----
    Each (x, y) is compared with the member of its class in which x has all the disagreements. A
    difference under 1e-12 of the statistic's root mean square counts as rounding. Random points
    are tried first, so False usually comes at once. True takes all 4^N points, or about N³ for a
    statistic from `on_counts`.

    Examples
    --------
    >>> from gpunet import balancing
    >>> balancing.is_balanced(balancing.strength, 6)
    False
    >>> balancing.is_balanced(balancing.modified_strength, 6)
    True
    """
    uniform = CorrelatedBernoulli(0.5, 0, pairs=pairs)
    pairs = uniform.pairs  # a Python integer, whose powers cannot overflow
    if isinstance(statistic, Balanced | OnClasses):
        return True
    if isinstance(statistic, OnCounts):
        return _ignores_the_split(statistic, pairs, max_seconds, backend)
    if _differs_plainly(statistic, pairs, choose_backend(backend, seconds=0)):
        return False
    # Unless its values cancel to nearly 0, the statistic's size need not be found.
    if _agrees_everywhere(statistic, uniform, 0, max_seconds, backend):
        return True
    moments = exact_moments(uniform, statistic, target=0, max_seconds=math.inf, backend=backend)
    return _agrees_everywhere(statistic, uniform, math.sqrt(moments.mse), math.inf, backend)


def _agrees_everywhere(
    statistic: Statistic,
    uniform: CorrelatedBernoulli,
    size: float,
    max_seconds: float,
    backend: str | Backend | None,
) -> bool:
    def on_words(x: Any, y: Any, pairs: int) -> Any:
        assert isinstance(statistic, OnBits)
        function = statistic.function
        return _differ(function(x, y, pairs), function(x | y, x & y, pairs), size)

    def on_vectors(x: Array, y: Array) -> Array:
        return _differ(call(statistic, x, y), call(statistic, x | y, x & y), size)

    differs = OnBits(on_words) if isinstance(statistic, OnBits) else on_vectors
    with np.errstate(invalid="ignore"):
        share = exact_moments(uniform, differs, max_seconds=max_seconds, backend=backend).mean
    return bool(share < 0.25**uniform.pairs / 2)


def _differs_plainly(statistic: Statistic, pairs: int, backend: Backend) -> bool:
    """Whether some random points show a difference far too large for rounding.

    The margin is wide because these points do not reveal the statistic's scale: it may be zero, up
    to rounding, at all of them.
    """
    if not (probes := min(_PROBES, _MOST_PROBED_PAIRS // pairs)):
        return False
    x, y = map(backend.asarray, np.random.default_rng(0).random((2, probes, pairs)) < 0.5)
    a, b = (backend.to_host(call(statistic, *point)) for point in ((x, y), (x | y, x & y)))
    _check_finite(np, [a, b])
    return bool(np.abs(a - b).max() > _PLAIN * np.abs(a).max(initial=1))


def _check_finite(xp: Any, values: Any) -> None:
    if not xp.all(xp.isfinite(values)):
        raise ValueError("the statistic is NaN or infinite for some graphs: use np.where")


def _differ(a: Any, b: Any, size: float) -> Any:
    """Whether a and b differ by more than rounding, or either is not finite."""
    return ~(abs(a - b) <= _ROUNDING * (size + abs(b)))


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
        _check_finite(xp, values)
        if xp.any(_differ(values, values[:, :1], float(xp.mean(xp.abs(values))))):
            return False
    return True
