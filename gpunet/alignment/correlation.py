"""The correlation of two networks' weights, with an interval that allows for shared nodes.

The interval is on Fisher's scale, and is the wider of two, as that of the strength is: one from the
jackknife that leaves out each node, and one from the variance for unrelated networks.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from gpunet._core.aliases import Floats
from gpunet._core.arrays import with_values
from gpunet.alignment.comparison import Comparison
from gpunet.alignment.dependence import blocks, covariance_of_products
from gpunet.alignment.pairs import ranks_with_copies
from gpunet.inference.rejection import Interval
from gpunet.readers.messages import option

_ROUNDING = 1e-13
_ENTRIES_AT_ONCE = 2**20
_WHICH = "first", "second"


class Sums(NamedTuple):
    """Sums over pairs, of the weights x and y. The first four are in the order of `Degrees`."""

    xy: Any
    x: Any
    y: Any
    pairs: Any
    xx: Any
    yy: Any
    xxx: Any
    yyy: Any

    def correlation(self) -> Any:
        """Pearson's correlation, or 0 where a network's weights are constant."""
        xy, x, y, pairs, xx, yy, *_ = self
        of_x, of_y = pairs * xx - x * x, pairs * yy - y * y
        varies = (of_x > _ROUNDING * pairs * xx) & (of_y > _ROUNDING * pairs * yy)
        spread = np.sqrt(np.where(varies, of_x * of_y, np.inf))
        return np.clip((pairs * xy - x * y) / spread, -1, 1)


@dataclass(frozen=True)
class Correlation:
    """The correlation of the compared weights or, if `ranked`, of their ranks."""

    compared: Comparison
    ranked: bool

    @cached_property
    def weights(self) -> list[Any]:
        """What is correlated, as two CSR matrices of float64 whose entries are at most 1."""
        entries = self.compared.counts.pairs * self.compared.first.copies
        return [
            _standardised(_ranks(weights, entries) if self.ranked else weights, entries, which)
            for weights, which in zip(self.compared.compared_weights(), _WHICH, strict=True)
        ]

    @cached_property
    def at_nodes(self) -> Floats:
        """The `Sums` at each end of each node, in the shape of `Degrees`."""
        (x, y), degrees = self.weights, self.compared.degrees
        sums = np.zeros((len(Sums._fields), *degrees.shape[1:]))
        named = Sums(*sums)
        named.pairs[...] = degrees[3]
        columns = slice(-x.shape[1], None)
        for start, stop in _slabs(x, y):
            ours, theirs = x[start:stop], y[start:stop]
            terms = {"xy": ours.multiply(theirs), **_powers("x", ours), **_powers("y", theirs)}
            for name, matrix in terms.items():
                ends = getattr(named, name)
                ends[0, start:stop] = matrix.sum(axis=1)
                if len(ends) == 2:
                    ends[1, columns] += matrix.sum(axis=0)
        return sums

    @cached_property
    def whole(self) -> Sums:
        """The `Sums` over all the pairs."""
        return Sums(*self.at_nodes.sum(axis=(1, 2)) / 2)

    @property
    def estimate(self) -> float:
        """Pearson's correlation of `weights`."""
        return float(self.whole.correlation())

    def interval(self, confidence: float) -> Interval:
        """The confidence interval of the correlation among the population of nodes."""
        whole, level = self.whole, (1 + confidence) / 2
        means, variances, skews = zip(
            _moments(whole.pairs, whole.x, whole.xx, whole.xxx),
            _moments(whole.pairs, whole.y, whole.yy, whole.yyy),
            strict=True,
        )
        z = NormalDist().inv_cdf(level)
        shared = covariance_of_products(self.at_nodes, whole.pairs, means, variances)
        unrelated = (whole.pairs + max(shared, 0) / math.prod(variances)) / whole.pairs**2
        variance, freedom = _jackknife(self.at_nodes, whole)
        reach = max(z * math.sqrt(unrelated), stdtrit(freedom, level) * math.sqrt(variance))
        # The variance grows with the correlation, by the skews' product over N. As in Wilson's
        # interval that lengthens one side, which matters where a few pairs carry the weight.
        lean = z**2 * math.prod(skews) / (2 * whole.pairs)
        below, above = (b + math.hypot(b, reach) for b in (max(-lean, 0), max(lean, 0)))
        centre = _fisher(self.estimate)
        low, high = math.tanh(centre - below), math.tanh(centre + above)
        return Interval(min(low, self.estimate), max(high, self.estimate))


def _slabs(x: Any, y: Any) -> Iterator[tuple[int, int]]:
    """Ranges of rows with few enough entries that their powers take little memory."""
    count = 1 + (x.nnz + y.nnz) // _ENTRIES_AT_ONCE
    return pairwise(np.unique(np.linspace(0, x.shape[0], count + 1).astype(int)).tolist())


def _ranks(weights: Any, entries: int) -> Any:
    """The weights' ranks among so many entries, less that of 0, which most entries share."""
    ranks = ranks_with_copies(np.append(weights.data, 0), entries - len(weights.data))
    return with_values(weights, ranks[:-1] - ranks[-1])


def _standardised(weights: Any, entries: int, which: str) -> Any:
    """Scale the weights, and shift them if none is 0, so that their sums keep their digits."""
    values = weights.data.astype(np.float64)
    if len(values) == entries:
        values -= np.median(values)
    if not (largest := max(values.max(initial=0), -values.min(initial=0))):
        raise ValueError(
            f"the {which} network's weights are constant on the pairs compared, so they have no "
            f"correlation: check how it was read, or compare edges with {option('method', 'edges')}"
        )
    return with_values(weights, np.divide(values, largest, out=values))


def _powers(name: str, weights: Any) -> dict[str, Any]:
    squares = weights.data**2
    powers = weights.data, squares, squares * weights.data
    return {name * k: with_values(weights, values) for k, values in enumerate(powers, 1)}


def _moments(pairs: float, *powers: float) -> tuple[float, float, float]:
    """The mean, variance and skewness, from the sums of the first three powers."""
    mean, square, cube = (total / pairs for total in powers)
    variance = square - mean**2
    return mean, variance, (cube - 3 * mean * square + 2 * mean**3) / variance**1.5


def _jackknife(at_nodes: Floats, whole: Sums) -> tuple[float, float]:
    """The variance of Fisher's z, and as its degrees of freedom how many nodes contribute to it."""
    observed, squares, fourths = _fisher(whole.correlation()), 0.0, 0.0
    for block in blocks(at_nodes):
        rest = Sums(*np.array(whole)[:, None] - block.sum(axis=1))
        squared = ((observed - _fisher(rest.correlation())) * rest.pairs / whole.pairs) ** 2
        squares, fourths = squares + squared.sum(), fourths + squared @ squared
    # This counts each pair's own variance at both of its nodes. With that taken out, coverage
    # falls to 90% where the networks share part of their groups.
    return squares, squares**2 / fourths if fourths else 1


def _fisher(correlation: Any) -> Any:
    return np.arctanh(np.clip(correlation, _ROUNDING - 1, 1 - _ROUNDING))
