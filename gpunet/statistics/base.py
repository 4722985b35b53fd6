"""What the paper's statistics share: each is a function of the standardised feature's matrix."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np

from gpunet.matrices import checked_pairs, first_true, matrices_of, node_count, unwrapped
from gpunet.readers import as_weights
from gpunet.statistics.features import Feature, Transform, standardised
from gpunet_backends import Array, Backend, backend_of
from gpunet_backends.memory import in_parts, require_memory
from gpunet_backends.portable.sources import Source

Statistic: TypeAlias = Callable[[Array], Array]
"""Any function from (..., n, n) to (...)."""

Alternative: TypeAlias = Literal["two-sided", "greater", "less"]

BYTES_PER_ENTRY = 64
"""The peak memory of the float64 path, for each of a network's n² entries."""


@dataclass(frozen=True, repr=False)
class WeightStatistic(ABC):
    """A statistic of the matrix of standardised features, with a zero diagonal.

    Its methods take several statistics of one class and feature, which then share their work.
    """

    _: KW_ONLY
    moments: int | Sequence[int] = 1
    threshold: float | None = None
    transform: Transform = None

    alternative: ClassVar[Alternative]
    """The side on which tests reject by default."""
    fast_tolerance: ClassVar[float]
    """Fast precision is within this, times max(1, |value|), of float64."""
    tie_floor: ClassVar[float]
    """Below this size, the noise between equal values in fast precision shrinks no further."""

    def __post_init__(self) -> None:
        if np.ndim(self.moments):  # a list would not hash
            object.__setattr__(self, "moments", tuple(np.ravel(self.moments).tolist()))
        _ = self.feature

    def __repr__(self) -> str:
        given = {name: value for name, value in vars(self).items() if value is not None}
        fields = sorted(given, key=lambda name: name != "k")
        return f"{type(self).__name__}({', '.join(f'{f}={given[f]!r}' for f in fields)})"

    @property
    def feature(self) -> Feature:
        """What the statistic reads in the weights."""
        moments = self.moments if isinstance(self.moments, Sequence) else [self.moments]
        return Feature(tuple(moments), self.threshold, self.transform)

    def __call__(self, network: Any) -> Array:
        """The statistic in float64: (..., n, n) -> (...), in the array's namespace and device."""
        return unwrapped(observed_values([self], network)[..., 0])

    @abstractmethod
    def check_size(self, n: int) -> None:
        """Raise if the statistic cannot be computed on n nodes."""

    @abstractmethod
    def limit_law(self) -> Any:
        """The paper's law of the statistic for large n, with no communities."""

    @abstractmethod
    def seconds(self, n: int) -> float:
        """Roughly one CPU core's time for the products of one network, in float32."""

    @property
    def is_fused(self) -> bool:
        """Whether `fast` can compute this statistic."""
        return True

    @classmethod
    @abstractmethod
    def exact(cls, group: Sequence[Self], backend: Backend, b: Array) -> list[Array]:
        """The statistics of standardised matrices: (batch, n, n) -> (batch,) for each."""

    @classmethod
    @abstractmethod
    def fast(
        cls, group: Sequence[Self], backend: Backend, source: Source, replicates: Array
    ) -> list[tuple[Array, Array]]:
        """For each statistic, its values on nearly standardised replicates and their errors."""


def observed_values(group: Sequence[WeightStatistic], network: Any) -> Array:
    """Statistics of one class and feature on observed data: (..., n, n) -> (..., statistics)."""
    from gpunet import sparse

    a = as_weights(network)
    if sparse.is_sparse(a):
        return sparse.observed_values(group, a)
    n, first = node_count(a), group[0]
    for statistic in group:
        statistic.check_size(n)
    backend = backend_of(a)
    xp, batch = backend.xp, tuple(a.shape[:-2])
    needed = n * n * (BYTES_PER_ENTRY + 32 * (math.prod(batch) - 1))
    require_memory(backend, needed, f"{first!r} on shape {tuple(a.shape)}", "pass fewer at once")
    features = observed_features(first.feature, backend, checked_pairs(a))
    flat = xp.reshape(features, (math.prod(batch), features.shape[-1]))
    values = in_parts(
        backend, lambda x: of_features(group, backend, x), flat, BYTES_PER_ENTRY * n * n
    )
    return xp.reshape(values, (*batch, len(group)))


def observed_features(feature: Feature, backend: Backend, pairs: Array) -> Array:
    """The feature of observed pairs, for which being constant is an error."""
    xp = backend.xp
    features = finite_features(feature, backend, pairs)
    place = first_true(backend, xp.min(features, axis=-1) == xp.max(features, axis=-1))
    if place is None:
        return features
    weights = pairs[(*place, ...)]
    raise constant_weights(feature, float(xp.min(weights)), float(xp.max(weights)), place)


def constant_weights(
    feature: Feature, lowest: float, highest: float, place: tuple[int, ...] = ()
) -> ValueError:
    """The error for a network, at `place` in its stack, whose feature is the same on all pairs."""
    which = f" of network {list(place)}" if place else ""
    if lowest == highest:
        return ValueError(
            f"the weights{which} are constant, all {lowest:g}, so there is nothing to test: "
            "check that the right column or matrix was read"
        )
    cause = "moments or transform" if feature.threshold is None else "threshold"
    return ValueError(
        f"the weights{which}, from {lowest:g} to {highest:g}, become constant under this "
        f"statistic's {cause}: choose another"
    )


def finite_features(feature: Feature, backend: Backend, pairs: Array) -> Array:
    """The feature of each pair, where a transform that is not defined is an error."""
    with np.errstate(all="ignore"):
        features = feature(backend.xp, pairs)
    if (place := first_true(backend, ~backend.xp.isfinite(features))) is not None:
        raise ValueError(
            f"the transform is not finite at the weight {float(pairs[place]):g}: "
            'shift the weights, or use transform="rank"'
        )
    return features


def of_features(group: Sequence[WeightStatistic], backend: Backend, features: Array) -> Array:
    """(batch, pairs) -> (batch, statistics), with 0 for a network whose features are constant."""
    xp = backend.xp
    if features.shape[0] == 0:
        return xp.zeros((0, len(group)), dtype=xp.float64, device=backend.device)
    scores = standardised(xp, features)
    values = xp.stack(group[0].exact(group, backend, matrices_of(backend, scores)), axis=1)
    return xp.where(xp.any(scores != 0, axis=1, keepdims=True), values, 0.0)
