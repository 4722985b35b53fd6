"""Sums of the weights over blocks, for a host matrix that is dense or sparse and may hold NaN."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from gpunet._core.aliases import Floats, Integers
from gpunet._core.arrays import with_values
from gpunet._core.sparse import is_sparse

SURE = 0.95
"""The probability from which reports and pictures take a node's group as settled."""


def block_means(weights: Any, labels: Integers, same: Any = None) -> Floats:
    """The mean over each block's observed pairs, absent edges included. NaN if it has none.

    A mask of the blocks that are the `same` pools them: the result is then for it and the rest.
    """
    sizes, unit = np.bincount(labels), _unit(weights)
    pairs = np.outer(sizes, sizes) - np.diag(sizes) - _sums(weights, labels, np.isnan)
    totals = _sums(weights, labels, lambda w: np.where(np.isnan(w), 0, w / unit))
    if same is not None:
        totals, pairs = (np.array([t[same].sum(), t[~same].sum()]) for t in (totals, pairs))
    return np.asarray(totals / np.where(pairs > 0, pairs, np.nan) * unit)


def modularity(weights: Any, labels: Integers) -> float:
    """Newman's modularity. That of the negative weights is subtracted, as by Gómez and others."""
    unit, found, total = _unit(weights), 0.0, 0.0
    for sign in 1, -1:
        sums = _sums(weights, labels, lambda w, scale=sign * unit: np.fmax(w / scale, 0))
        if whole := sums.sum():
            found += sign * (np.trace(sums) - np.sum(sums.sum(axis=1) ** 2) / whole)
            total += whole
    return float(found / total) if total and labels.any() else 0.0


def _unit(weights: Any) -> float:
    """The largest size of a weight, by which all are divided so that no sum overflows."""
    values = weights.data if is_sparse(weights) else weights
    return float(np.fmax.reduce(np.abs(values), axis=None, initial=0)) or 1.0


def _sums(weights: Any, labels: Integers, of: Callable[..., Any]) -> Floats:
    """The sums, over each block's ordered pairs, of a function that is 0 for no edge."""
    members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    if is_sparse(weights):
        return np.asarray((members @ with_values(weights, of(weights.data)) @ members.T).toarray())
    return np.asarray(members @ (members @ of(weights)).T)
