"""A sparse network's weights, put on other pairs of nodes."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from gpunet._core.aliases import Floats, Integers
from gpunet._core.arrays import with_values
from gpunet.matrices.features import Feature
from gpunet.matrices.sparse_network import edge_features
from gpunet_backends.portable.sparse import by_degree


class MovableEdges:
    """The `weights` of a checked ``csr_array``, and their `ends` i > j, which are (2, edges)."""

    def __init__(self, edges: Any) -> None:
        i, j = edges.tocoo().coords
        below = i > j
        self.n, self.weights = edges.shape[0], edges.data[below]
        self.ends = np.array([i[below], j[below]])

        @cache  # moving the weights only moves their features
        def features(feature: Feature) -> Floats:
            return np.tile(edge_features(edges, feature)[below], 2)

        self._features = features

    def moved_to(
        self, i: Integers, j: Integers, *, any_order: bool = False
    ) -> Callable[[Feature], Any]:
        """The matrix of each feature, with weight e between i[e] and j[e]."""
        numbers = _numbered_entries(self.n, i, j)
        # The kernels want the nodes in order of degree, and finding that once serves every feature.
        numbers = by_degree(numbers) if any_order else numbers.sorted_indices()
        return lambda feature: with_values(numbers, self._features(feature).take(numbers.data))


def _numbered_entries(n: int, i: Integers, j: Integers) -> Any:
    """The matrix with e at (i[e], j[e]), and len(i) + e at its mirror."""
    from scipy.sparse import csr_array

    count = 2 * len(i)
    index: Any = np.int32 if max(n, count) < 2**31 else np.int64
    rows, columns = np.concatenate([i, j], dtype=index), np.concatenate([j, i], dtype=index)
    # Transposing a matrix with one entry in each row groups the entries in linear time.
    grouped: Any = csr_array((columns, rows, np.arange(count + 1, dtype=index)), (count, n)).tocsc()
    return csr_array((grouped.indices, grouped.data, grouped.indptr), (n, n))
