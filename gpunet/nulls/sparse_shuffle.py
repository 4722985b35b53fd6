"""The very shuffles that a dense matrix gets, found by following only a sparse one's entries."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from gpunet._core.aliases import Integers
from gpunet.matrices.features import Feature
from gpunet.models.ensembles import SparseEnsemble
from gpunet.nulls.moved_edges import MovableEdges
from gpunet_backends import Array, get_backend
from gpunet_backends.portable.philox import replicate_numbers
from gpunet_backends.portable.sources import Shuffled, dealt_places, receiving_pairs


def sparse_shuffles(edges: Any, source: Shuffled) -> SparseEnsemble:
    """The shuffles of a checked ``csr_array``, of which replicate 0 is the matrix itself."""
    host, movable = get_backend("numpy"), MovableEdges(edges)
    own, unobserved = movable.ends.astype(np.int64), np.isnan(movable.weights)
    gaps, first = _numbers(own[:, unobserved]), replicate_numbers(host, range(1))

    # Where the first deal must put each weight, for it to end on its own pair.
    got_none = np.concatenate(receiving_pairs(host, source, first, gaps))
    places = dealt_places(host, source, first, *_exchanged(own, got_none, own[:, unobserved]))[0]
    places[unobserved] = gaps

    def matrices(any_order: bool, i: Integers, j: Integers) -> Callable[[Feature], Any]:
        if gaps.size:
            pairs = np.array([i, j])
            pairs = _exchanged(pairs, own[:, unobserved], pairs[:, unobserved])
            i, j = np.where(unobserved, own, pairs)
        return movable.moved_to(i, j, any_order=any_order)

    def replicates(numbers: Array, any_order: bool) -> Iterator[Callable[[Feature], Any]]:
        dealt = receiving_pairs(host, source, numbers, places)
        return map(functools.partial(matrices, any_order), *dealt)

    return SparseEnsemble(source.n, own.shape[1], replicates)


def _numbers(pairs: Integers) -> Integers:
    """The places of pairs i > j in a vector of pairs: (2, pairs) -> (pairs,)."""
    i, j = pairs
    return np.asarray(i * (i - 1) // 2 + j)


def _exchanged(pairs: Integers, old: Integers, new: Integers) -> Integers:
    """`pairs`, with those that are only in `old` replaced, in order, by those only in `new`."""
    numbers, leaving, coming = _numbers(pairs), _numbers(old), _numbers(new)
    sources, order = np.setdiff1d(leaving, coming), np.argsort(coming)
    targets = new[:, order[~np.isin(coming[order], leaving)]]
    moving, exchanged = np.isin(numbers, sources), pairs.copy()
    exchanged[:, moving] = targets[:, np.searchsorted(sources, numbers[moving])]
    return exchanged
