"""Which values of a statistic count as extreme."""

from typing import Any, get_args

import numpy as np

from gpunet.statistics.base import Alternative, WeightStatistic
from gpunet_backends import Array


def side_for(statistic: Any, alternative: Alternative | None) -> Alternative:
    """The alternative that was asked for, or else the statistic's own."""
    side: Alternative = alternative or getattr(statistic, "alternative", "two-sided")
    if side not in get_args(Alternative):
        raise ValueError(f"the alternative is {side!r}: choose {', '.join(get_args(Alternative))}")
    return side


def is_centred(statistic: Any) -> bool:
    """Whether two-sided means |T|, as for the paper's cycles. Otherwise it means equal tails."""
    return getattr(statistic, "alternative", None) == "two-sided"


def extremeness(values: Array, side: Alternative) -> Array:
    """The values, turned so that larger is more extreme."""
    return abs(values) if side == "two-sided" else values if side == "greater" else -values


def tie_width(statistic: Any, precision: str, values: Array) -> Array:
    """How far from `values` another still counts as equal.

    Discrete weights give many equal statistics, which rounding sets slightly apart.
    """
    if precision == "fast" and isinstance(statistic, WeightStatistic) and statistic.is_fused:
        return statistic.fast_tolerance / 50 * np.maximum(abs(values), statistic.tie_floor)
    return 1e-10 * np.maximum(abs(values), getattr(statistic, "tie_floor", 0))


def check_numbers(values: Array) -> None:
    """Raise if a statistic gave NaN, which cannot be ranked."""
    if np.isnan(values).any():
        raise ValueError(
            f"the statistic is NaN on {np.isnan(values).sum():,} networks: "
            "make it give a number for every one"
        )


def limit_law(statistic: Any) -> Any:
    """The statistic's law for large n with no communities, if it has a known one."""
    if isinstance(statistic, type | list | tuple):
        raise ValueError(f"the statistic is {statistic!r}: give one, such as gpunet.Cycle(k=3)")
    if not hasattr(statistic, "limit_law"):
        raise ValueError(
            f"{statistic!r} has no known limit law: use permutation_test, "
            'or power with method="simulated"'
        )
    return statistic.limit_law()
