"""What the statistics of unweighted graphs share: each reads only where the edges are."""

import math
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from gpunet._core.arguments import Precision
from gpunet.matrices.pair_values import PairValues, row_sums
from gpunet.statistics.base import Statistic
from gpunet.statistics.of_features import with_stored_threshold
from gpunet_backends import Array


@dataclass(frozen=True)
class EdgeStatistic(Statistic):
    """A statistic of the graph whose edges are the pairs that weigh more than `threshold`."""

    _: KW_ONLY
    threshold: float = 0

    alternative = "greater"

    def __post_init__(self) -> None:
        if not (isinstance(self.threshold, Real) and 0 <= self.threshold < math.inf):
            raise ValueError(f"the threshold is {self.threshold!r}: give a number from 0 up")

    def tie_width(self, values: Array, precision: Precision) -> Array:
        return 1e-9 * np.maximum(abs(values), 1.0)

    def for_dtype(self, dtype: Any) -> Self:
        return with_stored_threshold(self, dtype)


def degrees_and_excess(graphs: PairValues) -> tuple[Array, Array]:
    """The degrees d, (batch, n), and the mean excess degree Σ d² / Σ d − 1, (batch, 1)."""
    xp, degrees = graphs.backend.xp, row_sums(graphs)
    paths = xp.sum(degrees * (degrees - 1), axis=1, keepdims=True)
    return degrees, paths / xp.clip(xp.sum(degrees, axis=1, keepdims=True), min=1.0)
