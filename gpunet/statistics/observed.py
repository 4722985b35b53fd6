"""A statistic of users' data: sparse, one large network by panels, or a stack of pairs."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gpunet.arrays import first_true
from gpunet.dense.panels import Panels
from gpunet.dense.stacks import backend_for, each_large, each_part, is_large, require_stack_room
from gpunet.matrices import checked_pairs, node_count
from gpunet.readers import as_weights
from gpunet.statistics.features import WEIGHTS, constant_weights, finite_features
from gpunet_backends import Array, Backend, backend_of

if TYPE_CHECKING:
    from gpunet.statistics.base import WeightStatistic


def observed_values(
    group: Sequence["WeightStatistic"], network: Any, backend: str | Backend | None = None
) -> Array:
    """Statistics of one class and feature on observed data: (..., n, n) -> (..., statistics)."""
    from gpunet import sparse

    a = as_weights(network)
    group = [t.for_weights(a) for t in group]
    if sparse.is_sparse(a):
        return sparse.observed_values(group, a)
    first, home, chosen = group[0], backend_of(a), backend_for_group(group, a, backend)
    each = first.bytes(group, a.shape[-1])
    if _goes_by_panels(group, a, each):
        return each_large(a, chosen, partial(_of_panels, group), len(group))
    features = finite_features(first.feature, home, checked_pairs(a))
    work = partial(first.exact, group, chosen, overwrite=True)
    values = each_part(features, chosen, work, each, len(group))
    if (place := first_true(home, home.xp.isnan(values[..., 0]))) is not None:
        weights = checked_pairs(a[(*place, ...)])
        lowest, highest = float(home.xp.min(weights)), float(home.xp.max(weights))
        raise constant_weights(first.feature, lowest, highest, place)
    return values


def backend_for_group(
    group: Sequence["WeightStatistic"], a: Array, choice: str | Backend | None
) -> Backend:
    """Where to compute these statistics of a dense array, if it has the shape and the room."""
    n, first = node_count(a), group[0]
    for statistic in group:
        statistic.check_size(n)
    # Users' functions may know only NumPy.
    seconds = 0 if callable(first.transform) else max(t.seconds(n) for t in group)
    each = first.bytes(group, n)
    if _goes_by_panels(group, a, each):
        return backend_for(a, choice, seconds, partial(first.check_room, group, n=n))
    return backend_for(a, choice, seconds, partial(require_stack_room, a, each))


def _goes_by_panels(group: Sequence["WeightStatistic"], a: Array, each: int) -> bool:
    return is_large(a, each) and group[0].transform != "rank"  # ranks need all the weights at once


def _of_panels(
    group: Sequence["WeightStatistic"], weights: Panels, place: tuple[int, ...]
) -> list[float]:
    feature, backend, values = group[0].feature, weights.backend, weights
    if feature.transform in ("standardise", "deviation"):
        if weights.lowest < weights.highest:
            centred, deviation = weights.centred()
            sign = abs if feature.transform == "deviation" else operator.pos
            values = centred.mapped(lambda x: sign(x / deviation))
    elif (transform := replace(feature, moments=(1,))) != WEIGHTS:
        values = weights.mapped(partial(finite_features, transform, backend))
    if feature.moments != (1,) and feature.threshold is None:
        size = backend.asarray(np.asarray(values.size))
        values = values.mapped(lambda x: feature.powers(backend.xp, x, size))
    if values.lowest == values.highest:
        raise constant_weights(feature, weights.lowest, weights.highest, place)
    return group[0].large(group, *values.centred())
