"""What the paper's statistics share: each is a function of the standardised feature's matrix."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np

from gpunet.cycles.panels import Panels
from gpunet.cycles.stacks import backend_for, each_large, each_part, is_large, require_stack_room
from gpunet.matrices import checked_pairs, first_true, node_count, unwrapped
from gpunet.readers import as_weights
from gpunet.statistics.features import Feature, Transform
from gpunet_backends import Array, Backend, backend_of
from gpunet_backends.memory import require_memory
from gpunet_backends.portable.dense import centred_matrices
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

    def __call__(self, network: Any, *, backend: str | Backend | None = None) -> Array:
        """The statistic in float64: (..., n, n) -> (...), in the array's namespace and device.

        `backend` is where to compute it. By default a large host array goes through the GPU.
        """
        return unwrapped(observed_values([self], network, backend)[..., 0])

    def for_weights(self, a: Array) -> Self:
        """With the threshold as `a` would store it: in float32, 0.1 is a little more than 0.1."""
        dtype = str(a.dtype).rpartition(".")[2]  # without its library's name
        if self.threshold is None or dtype not in ("float16", "float32"):
            return self
        with np.errstate(over="ignore"):
            stored = float(np.array(self.threshold, dtype))
        return replace(self, threshold=stored) if self.threshold < stored < np.inf else self

    @abstractmethod
    def check_size(self, n: int) -> None:
        """Raise if the statistic cannot be computed on n nodes."""

    @abstractmethod
    def limit_law(self) -> Any:
        """The paper's law of the statistic for large n, with no communities."""

    @abstractmethod
    def seconds(self, n: int) -> float:
        """Roughly one CPU core's time for the products of one network, in float32."""

    @abstractmethod
    def sensitivity(self, signal: float, n: int) -> float:
        """How fast the statistic can grow with the signal, whose detection limit is 1."""

    @property
    def is_fused(self) -> bool:
        """Whether `fast` can compute this statistic."""
        return True

    @classmethod
    def bytes(cls, group: Sequence[Self], n: int) -> int:
        """The peak memory of the float64 path for one network."""
        return BYTES_PER_ENTRY * n * n

    @classmethod
    def check_room(cls, group: Sequence[Self], backend: Backend, n: int) -> None:
        """Raise if `large` cannot fit."""
        job = f"{group[0]!r} on {n:,} nodes"
        require_memory(backend, cls.bytes(group, n), job, "pass a sparse matrix, or fewer nodes")

    @classmethod
    def large(cls, group: Sequence[Self], centred: Panels, deviation: float) -> list[float]:
        """The statistics of one large network, from its centred feature and its deviation."""
        b = centred.whole()
        b /= deviation
        return [float(value[0]) for value in cls.exact(group, centred.backend, b)]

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


def observed_values(
    group: Sequence[WeightStatistic], network: Any, backend: str | Backend | None = None
) -> Array:
    """Statistics of one class and feature on observed data: (..., n, n) -> (..., statistics)."""
    from gpunet import sparse

    a = as_weights(network)
    group = [t.for_weights(a) for t in group]
    if sparse.is_sparse(a):
        return sparse.observed_values(group, a)
    n, first = node_count(a), group[0]
    for statistic in group:
        statistic.check_size(n)
    # Users' functions may know only NumPy, and ranks need all the weights at once.
    seconds = 0 if callable(first.transform) else max(t.seconds(n) for t in group)
    if is_large(a) and first.transform != "rank":
        chosen = backend_for(a, backend, seconds, partial(first.check_room, group, n=n))
        return each_large(a, chosen, partial(_of_panels, group), len(group))
    each = first.bytes(group, n)
    chosen = backend_for(a, backend, seconds, partial(require_stack_room, a, each, repr(first)))
    features = observed_features(first.feature, backend_of(a), checked_pairs(a))
    return each_part(features, chosen, partial(of_features, group, chosen), each)


def _of_panels(
    group: Sequence[WeightStatistic], weights: Panels, place: tuple[int, ...]
) -> list[float]:
    feature, backend, values = group[0].feature, weights.backend, weights
    if feature.transform in ("standardise", "deviation"):
        if weights.lowest < weights.highest:
            centred, deviation = weights.centred()
            sign = abs if feature.transform == "deviation" else operator.pos
            values = centred.mapped(lambda x: sign(x / deviation))
    elif (transform := replace(feature, moments=(1,))) != Feature():
        values = weights.mapped(partial(finite_features, transform, backend))
    if feature.moments != (1,) and feature.threshold is None:
        size = backend.asarray(np.asarray(values.size))
        values = values.mapped(lambda x: feature.powers(backend.xp, x, size))
    if values.lowest == values.highest:
        raise constant_weights(feature, weights.lowest, weights.highest, place)
    return group[0].large(group, *values.centred())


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
        features = pairs if feature == Feature() else feature(backend.xp, pairs)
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
    b, squares = centred_matrices(backend, features)
    varies = squares > 0
    b *= xp.sqrt(features.shape[1] / xp.where(varies, squares, 1.0))[:, None, None]
    return xp.where(varies[:, None], xp.stack(group[0].exact(group, backend, b), axis=1), 0.0)
