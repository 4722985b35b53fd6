"""Exact moments and distributions of statistics under the correlated Bernoulli model."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpunet.balancing.balanced import Balanced
from gpunet.balancing.costs import affordable_backend, steps
from gpunet.balancing.count_law import MOST_CELLS, SMALL, CountLaw, count_laws, law_size
from gpunet.balancing.counts import EVERY_SPLIT, Counts, OnCounts
from gpunet.balancing.edges import Statistic
from gpunet.balancing.enumeration import enumerate_moments, enumeration_cost
from gpunet.models.correlated import CorrelatedBernoulli, stacked_chances
from gpunet_backends import Backend

_CLASSES_AT_ONCE = 2**19
_REACH = 4.5  # see OnCounts.splits
_BEYOND_REACH = 2 * math.exp(-2 * _REACH**2)


@dataclass(frozen=True)
class Moments:
    """What `exact_moments` found: floats, or arrays of shape (models, statistics).

    `bias` and `mse` are measured from `target`. `dropped` bounds the probability that was left
    out, and is at most 1e-15.
    """

    mean: Any
    variance: Any
    target: Any
    dropped: Any
    engine: str
    backend: str

    @property
    def bias(self) -> Any:
        """The mean less the target."""
        return self.mean - self.target

    @property
    def mse(self) -> Any:
        """The mean squared error."""
        return self.variance + self.bias**2


@dataclass(frozen=True)
class Distribution:
    """A statistic's `values` in rising order, their `probabilities`, and the mass `dropped`."""

    values: NDArray[np.float64]
    probabilities: NDArray[np.float64]
    dropped: float


def exact_moments(
    model: CorrelatedBernoulli | Sequence[CorrelatedBernoulli],
    statistic: Statistic | Sequence[Statistic],
    *,
    target: ArrayLike | None = None,
    engine: Literal["auto", "counts", "enumeration"] = "auto",
    max_seconds: float = 600,
    backend: str | Backend | None = None,
) -> Moments:
    """The exact mean, variance, bias and mean squared error of a statistic.

    Parameters
    ----------
    model
        A model, or a list of them, which adds a first axis to the results.
    statistic
        A function from edge vectors (..., N) to (...), or a list of them, which adds a last axis.
    target
        What the statistic estimates: a number, or one for each model. The default is ϱ_T.
    engine
        ``"counts"`` takes polynomial time, and needs statistics of the counts (`on_counts`).
        ``"enumeration"`` visits all 4^N points, fastest for a statistic written with `on_bits`.
    max_seconds
        Work that is expected to take longer is refused.
    """
    models = [model] if isinstance(model, CorrelatedBernoulli) else list(model)
    statistics = [statistic] if callable(statistic) else list(statistic)
    kinds = [*(isinstance(m, CorrelatedBernoulli) for m in models), *map(callable, statistics)]
    if not (models and statistics and all(kinds)):
        raise ValueError("give a CorrelatedBernoulli and a statistic, or lists of at least one")
    if engine not in ("auto", "counts", "enumeration"):
        raise ValueError(f"no engine is called {engine!r}: use auto, counts or enumeration")
    if engine == "auto":
        engine = "counts" if all(isinstance(s, OnCounts) for s in statistics) else "enumeration"
    targets = [m.total_correlation for m in models] if target is None else target
    if np.shape(targets) not in ((), (len(models),)):
        raise ValueError(f"the target must be one number, or {len(models)}: one for each model")

    order = np.argsort([m.pairs for m in models], kind="stable")
    ordered = (models[i] for i in order)
    groups = [list(group) for _, group in itertools.groupby(ordered, lambda m: m.pairs)]
    run = _by_counts if engine == "counts" else _by_enumeration
    chosen, results = run(groups, statistics, backend, max_seconds)
    if not np.isfinite(results).all():
        raise ValueError(
            "the statistic is NaN or infinite for some graphs, so it has no moments: "
            "give it a value there (two empty graphs, say) with np.where"
        )
    mean, variance, dropped = results[:, np.argsort(order)]
    targets = np.broadcast_to(np.reshape(np.asarray(targets, float), (-1, 1)), mean.shape)
    axes = (
        0 if isinstance(model, CorrelatedBernoulli) else slice(None),
        0 if callable(statistic) else slice(None),
    )
    return Moments(mean[axes], variance[axes], targets[axes], dropped[axes], engine, chosen.name)


def exact_distribution(
    model: CorrelatedBernoulli,
    statistic: OnCounts,
    *,
    max_seconds: float = 600,
    backend: str | Backend | None = None,
) -> Distribution:
    """The distribution of a statistic of the counts. Values that are equal as floats are merged."""
    (formula,) = _of_counts([statistic])
    cells, _ = law_size(model)
    _check_size(
        cells * formula.splits_per_class(model.expected_disagreements, _REACH) / 4, "values"
    )
    chosen = _counts_backend([model], [formula], backend, max_seconds)
    (law,) = count_laws(chosen, [model])
    classes, chances = law.classes()
    reach, beyond = _reach(law)
    merged = []
    for places, values, weights in formula.splits(chosen, classes, reach):
        joint = chosen.xp.take(chances[0, :], places)[:, None] * weights
        merged.append(_merge(chosen.to_host(values), chosen.to_host(joint)))
    values, probabilities = _merge(*np.concatenate(merged, axis=1))
    return Distribution(values, probabilities, float(law.dropped[0] + beyond))


def _merge(values: NDArray[np.float64], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    distinct, places = np.unique(values.ravel(), return_inverse=True)
    return np.stack([distinct, np.bincount(places, weights.ravel())])


def _by_enumeration(
    groups: list[list[CorrelatedBernoulli]],
    statistics: list[Statistic],
    choice: str | Backend | None,
    max_seconds: float,
) -> tuple[Backend, NDArray[np.float64]]:
    """The backend, and the mean, variance and dropped mass (3, models, statistics)."""
    plain = [s.statistic if isinstance(s, Balanced) else s for s in statistics]
    costs = (enumeration_cost(s, group[0].pairs, len(group)) for s in plain for group in groups)
    backend = affordable_backend(
        choice,
        plain,
        costs,
        max_seconds,
        job=f"enumerating 4^{groups[-1][0].pairs} points",
        cure="write the statistic with on_counts or on_bits, or estimate its moments with simulate",
    )
    parts = []
    for chances in map(stacked_chances, groups):
        moments = [
            enumerate_moments(backend, inner, chances, balanced=inner is not given)
            for inner, given in zip(plain, statistics, strict=True)
        ]
        parts.append(np.stack(moments, axis=-1))
    found = np.concatenate(parts, axis=1)
    return backend, np.concatenate([found, np.zeros_like(found[:1])])


def _by_counts(
    groups: list[list[CorrelatedBernoulli]],
    statistics: list[Statistic],
    choice: str | Backend | None,
    max_seconds: float,
) -> tuple[Backend, NDArray[np.float64]]:
    """As `_by_enumeration`."""
    formulas = _of_counts(statistics)
    backend = _counts_backend(list(itertools.chain(*groups)), formulas, choice, max_seconds)
    laws = (law for group in groups for law in count_laws(backend, group))
    return backend, np.concatenate([_law_moments(law, formulas) for law in laws], axis=1)


def _law_moments(law: CountLaw, statistics: list[OnCounts]) -> NDArray[np.float64]:
    backend, xp = law.backend, law.backend.xp
    classes, chances = law.classes()
    chances = chances / xp.sum(chances, axis=1, keepdims=True)  # N roundings move the total
    reach, beyond = _reach(law)
    moments = []
    for statistic in statistics:
        parts = (statistic.on_classes(backend, part, reach) for part in _parts(classes))
        means, variances = map(xp.concat, zip(*parts, strict=True))
        mean = chances @ means
        variance = xp.sum(chances * ((means - mean[:, None]) ** 2 + variances), axis=1)
        moments.append([backend.to_host(mean), backend.to_host(variance), law.dropped + beyond])
    return np.moveaxis(np.array(moments), 0, -1)


def _parts(classes: Counts) -> Iterator[Counts]:
    """Flat `classes` in parts, which bounds the temporaries of a statistic's formula."""
    count = classes.both.shape[0]
    for start in steps(range(0, count, _CLASSES_AT_ONCE)):
        part = slice(start, min(start + _CLASSES_AT_ONCE, count))
        both, first_only, second_only = (values[part] for values in classes[:3])
        yield Counts(both, first_only, second_only, classes.pairs)


def _reach(law: CountLaw) -> tuple[float, float]:
    """How far into each class to look, and a bound on the mass that lies beyond."""
    return (_REACH, _BEYOND_REACH) if law.pairs > SMALL else (EVERY_SPLIT, 0.0)


def _of_counts(statistics: Sequence[Statistic]) -> list[OnCounts]:
    formulas = [statistic for statistic in statistics if isinstance(statistic, OnCounts)]
    if len(formulas) < len(statistics):
        raise ValueError("this needs statistics of the counts: write them with on_counts")
    return formulas


def _counts_backend(
    models: list[CorrelatedBernoulli],
    statistics: list[OnCounts],
    choice: str | Backend | None,
    max_seconds: float,
) -> Backend:
    costs = []
    for model in models:
        cells, seconds = law_size(model)
        if model.pairs > SMALL:
            _check_size(cells, "cells")
            size = model.expected_disagreements
            seconds += 1e-8 * cells * sum(s.terms_per_class(size, _REACH) for s in statistics)
        costs.append(seconds)
    return affordable_backend(
        choice,
        statistics,
        [Decimal(sum(costs))],
        max_seconds,
        job="the law of the counts",
        cure="estimate the moments with simulate",
    )


def _check_size(size: float, unit: str) -> None:
    if size > MOST_CELLS:
        raise ValueError(
            f"the exact law would have about {size:.0e} {unit}, and the limit is "
            f"{MOST_CELLS:.0e}: use simulate instead"
        )
