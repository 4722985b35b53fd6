"""What the paper's statistics share: each reads the centred matrix of one feature."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from gpunet._core.arguments import Precision
from gpunet.matrices.features import Feature, Transform
from gpunet.statistics.base import Statistic
from gpunet_backends import Array

S = TypeVar("S", bound=Any)


@dataclass(frozen=True, repr=False)
class FeatureStatistic(Statistic):
    """A statistic with the options that choose its feature."""

    _: KW_ONLY
    moments: int | Sequence[int] = 1
    threshold: float | None = None
    transform: Transform = None

    fast_tolerance: ClassVar[float]
    """Fast precision is within this, times max(1, |value|), of float64."""
    tie_floor: ClassVar[float]
    """Below this size, the noise between equal values shrinks no further."""

    def __post_init__(self) -> None:
        if np.ndim(self.moments):  # a list would not hash
            object.__setattr__(self, "moments", tuple(np.ravel(self.moments).tolist()))
        _ = self.feature

    def __repr__(self) -> str:
        names = sorted((field.name for field in fields(self)), key=lambda name: name != "k")
        given = [
            f"{name}={value!r}" for name in names if (value := getattr(self, name)) is not None
        ]
        return f"{type(self).__name__}({', '.join(given)})"

    @cached_property
    def feature(self) -> Feature:
        """What the statistic reads in the weights."""
        moments = self.moments if isinstance(self.moments, Sequence) else [self.moments]
        return Feature(tuple(moments), self.threshold, self.transform)

    def tie_width(self, values: Array, precision: Precision) -> Array:
        is_rounded = precision == "fast" and self.needs.can_be_fused
        share = self.fast_tolerance / 50 if is_rounded else 1e-10
        return share * np.maximum(abs(values), self.tie_floor)

    def for_dtype(self, dtype: Any) -> Self:
        return with_stored_threshold(self, dtype)


def with_stored_threshold(statistic: S, dtype: Any) -> S:
    """A float32 weight of 0.1 is a little more than 0.1, yet should not pass that threshold."""
    name = str(dtype).rpartition(".")[2]  # without its library's name
    if not (threshold := statistic.threshold) or name not in ("float16", "float32"):
        return statistic
    with np.errstate(over="ignore"):
        stored = float(np.array(threshold, name))
    return replace(statistic, threshold=stored) if threshold < stored < np.inf else statistic
