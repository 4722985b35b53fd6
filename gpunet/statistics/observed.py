"""A statistic of users' data: sparse, one large network by panels, or a stack of pairs."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gpunet.cycles.panels import Panels
from gpunet.cycles.stacks import backend_for, each_large, each_part, is_large, require_stack_room
from gpunet.matrices import checked_pairs, first_true, node_count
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
    n, first, home = node_count(a), group[0], backend_of(a)
    for statistic in group:
        statistic.check_size(n)
    # Users' functions may know only NumPy, and ranks need all the weights at once.
    seconds = 0 if callable(first.transform) else max(t.seconds(n) for t in group)
    each = first.bytes(group, n)
    if is_large(a, each) and first.transform != "rank":
        chosen = backend_for(a, backend, seconds, partial(first.check_room, group, n=n))
        return each_large(a, chosen, partial(_of_panels, group), len(group))
    chosen = backend_for(a, backend, seconds, partial(require_stack_room, a, each))
    pairs = checked_pairs(a)
    features = finite_features(first.feature, home, pairs)
    values = each_part(features, chosen, partial(first.exact, group, chosen), each, len(group))
    if (place := first_true(home, home.xp.isnan(values[..., 0]))) is not None:
        weights = pairs[(*place, ...)]
        lowest, highest = float(home.xp.min(weights)), float(home.xp.max(weights))
        raise constant_weights(first.feature, lowest, highest, place)
    return values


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
