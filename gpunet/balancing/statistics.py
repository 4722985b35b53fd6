"""The paper's statistics of the counts.

With m = N d_{X,Y} the mean number of edges and s = N (d_X − d_Y)/2, its equation (2) is

    strength = (N · both − m² + s²) / (m (N − m) + s²).

Only s varies within a disagreement class. The modified strength puts its mean Δ/4 for s², and the
balanced strength is the same ratio again, with a continued fraction for s².
"""

import math
from typing import Any, NamedTuple, Self

from array_api_compat import array_namespace

from gpunet.balancing.counts import Counts, OnClasses, OnCounts, count_edges
from gpunet_backends import Array, Backend

_DEEPEST = 24  # the continued fraction ends at level Δ, and converges sooner as Δ grows


class _Strength(OnCounts):
    """What the three strengths share. Each is ``(x, y) -> (...)``."""

    name: str

    def __init__(self, degenerate: float = 0.0) -> None:
        if not 0 <= degenerate <= 1:
            raise ValueError(f"the degenerate value is {degenerate}: choose one from 0 to 1")
        super().__init__(self._ratio)
        self.degenerate, self.__name__ = float(degenerate), self.name
        self.__doc__ = type(self).__doc__

    def with_degenerate(self, value: float) -> Self:
        """The same statistic, with `value` in place of 0 for two empty or two complete graphs."""
        return type(self)(value)

    def _squared_gap(self, counts: Counts, spread: Array) -> Array:
        """What stands for s²."""
        raise NotImplementedError

    def _ratio(self, counts: Counts) -> Array:
        xp = array_namespace(counts.both)
        spread, degenerate = _spread(counts)
        gap = self._squared_gap(counts, spread)
        # This is N · both − m², without the terms that cancel in nearly complete graphs.
        agreement = counts.both * counts.neither - counts.disagreements**2 / 4
        return xp.where(degenerate, self.degenerate, (agreement + gap) / (spread + gap))


class PlainStrength(_Strength):
    """The alignment strength 𝔰𝔱𝔯 of equation (1)."""

    name = "strength"

    def _squared_gap(self, counts: Counts, spread: Array) -> Array:
        return (counts.first_only - counts.second_only) ** 2 / 4

    def balanced(self) -> OnClasses:
        return BalancedStrength(self.degenerate)

    def terms_per_class(self, disagreements: float, reach: float) -> float:
        return 1

    def on_classes(self, backend: Backend, classes: Counts, reach: float) -> tuple[Array, Array]:
        # The mean of 1/(K + s²) is 1/(K + t). Its derivative in K gives the variance,
        # t′/(K + t)², and an imaginary step finds t′ with no cancellation.
        xp = backend.xp
        (spread, _), size = _spread(classes), classes.disagreements
        step = 1e-20 * spread
        gap = _effective_gap(size, spread + 1j * xp.astype(step, xp.complex128))
        variance = xp.imag(gap) / step * (size * classes.pairs / 2 / (spread + xp.real(gap))) ** 2
        return self.balanced().of(classes), variance


class BalancedStrength(_Strength, OnClasses):
    """The mean of the alignment strength over the disagreement class, to rounding at any Δ."""

    name = "balanced_strength"

    def _squared_gap(self, counts: Counts, spread: Array) -> Array:
        return _effective_gap(counts.disagreements, spread)


class ModifiedStrength(_Strength, OnClasses):
    """𝔰𝔱𝔯′ of equation (3): the strength's numerator and denominator, each balanced."""

    name = "modified_strength"

    def _squared_gap(self, counts: Counts, spread: Array) -> Array:
        return counts.disagreements / 4


strength = PlainStrength()
balanced_strength = BalancedStrength()
modified_strength = ModifiedStrength()


def _spread(counts: Counts) -> tuple[Array, Array]:
    """K = m (N − m), with 1 in place of 0, and where it was 0."""
    mean_edges = counts.both + counts.disagreements / 2
    spread = mean_edges * (counts.pairs - mean_edges)
    degenerate = spread == 0
    return array_namespace(spread).where(degenerate, 1.0, spread), degenerate


def _effective_gap(disagreements: Array, spread: Array) -> Array:
    """The t for which 1/(K + t) is the mean of 1/(K + s²), where s + Δ/2 is binomial(Δ, ½).

    That mean is the binomial law's Stieltjes transform at i√K, so the recurrence of Krawtchouk's
    polynomials gives t = K β₁/(1 + β₂/(1 + β₃/(1 + …))), with βₖ = k (Δ − k + 1)/(4K).
    No term is negative, and the error at depth d is below β₂ ⋯ β_{d+1}.
    """
    xp = array_namespace(spread)
    scale = 0.25 / spread
    largest = float(xp.max(disagreements * xp.abs(scale))) if math.prod(spread.shape) else 0.0
    depth, error = 1, 2 * largest
    while error > 1e-17 and depth < _DEEPEST:
        depth += 1
        error *= (depth + 1) * largest
    tail = 1.0
    for k in range(depth, 1, -1):
        # β is 0 at level Δ + 1, so deeper levels only need to stay positive.
        tail = 1 + k * abs(disagreements - (k - 1)) * scale / tail
    return disagreements / 4 / tail


@OnClasses
def disagreements(counts: Counts) -> Array:
    """Δ, the number of pairs of nodes that are an edge of exactly one graph."""
    return counts.disagreements


@OnClasses
def variance_if_independent(counts: Counts) -> Array:
    """The UMVUE of σ², the variance of the p's, **if the graphs are independent** (Corollary 11).

    Correlation inflates it: with every p = 0.3 and ϱ = 0.5 it averages about 0.105, not 0.
    """
    density = (counts.first + counts.second) / (2 * counts.pairs)
    half = 1 / (2 * counts.pairs)
    return density * (1 - density) - half * (1 - half) * counts.disagreements


class Densities(NamedTuple):
    """d_X, d_Y, d_{X,Y}, d_{X∩Y} and d_{X∪Y}."""

    first: Array
    second: Array
    combined: Array
    intersection: Array
    union: Array


def densities(x: Any, y: Any) -> Densities:
    """The five empirical densities of edge vectors (..., N), each of shape (...)."""
    counts = count_edges(x, y)
    first, second, both = counts.first, counts.second, counts.both
    edges = first, second, (first + second) / 2, both, first + second - both
    return Densities(*(count / counts.pairs for count in edges))
