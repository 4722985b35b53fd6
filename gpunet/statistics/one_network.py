"""One observed network, dense or sparse, checked and made ready for the fit of strengths."""

from typing import Any, NamedTuple

import numpy as np

from gpunet.matrices import (
    checked_pairs,
    matrices_of,
    node_count,
    not_finite,
    not_symmetric,
    rounding_of,
)
from gpunet.statistics.base import BYTES_PER_ENTRY
from gpunet.statistics.pair_values import DenseValues, PairValues, SparseValues
from gpunet_backends import Array, backend_of, get_backend
from gpunet_backends.memory import require_memory


class OneNetwork(NamedTuple):
    """A stack of one, in units of the largest weight, and the range of the weights as given."""

    weights: PairValues
    lowest: float
    highest: float


def is_sparse(a: Any) -> bool:
    """Whether `a` is a SciPy or CuPy sparse matrix."""
    return hasattr(a, "tocsr")


def one_network(a: Any) -> OneNetwork:
    """Check an (n, n) matrix. A sparse one goes to the host."""
    n = node_count(a)
    if a.ndim != 2:
        raise ValueError(f"the weights have shape {tuple(a.shape)}: give one (n, n) network")
    if not is_sparse(a):
        return _from_dense(a)
    edges = _checked_edges(a)
    # Nearly full, it is no smaller than an array, and its weights can lie so near their fit that
    # the sums of a sparse matrix plus one of rank one would cancel to nothing.
    if 3 * edges.nnz >= 2 * n * (n - 1):
        return _from_dense(edges.toarray())
    lowest, highest = float(edges.data.min(initial=0)), float(edges.data.max(initial=0))
    edges.data /= max(highest, -lowest) or 1
    return OneNetwork(SparseValues(get_backend("numpy"), edges, np.zeros(n)), lowest, highest)


def _from_dense(a: Array) -> OneNetwork:
    backend, n = backend_of(a), node_count(a)
    job = f"fitting the strengths of {n:,} nodes"
    require_memory(backend, BYTES_PER_ENTRY * n * n, job, "pass a sparse matrix")
    pairs = checked_pairs(a)
    lowest, highest = float(backend.xp.min(pairs)), float(backend.xp.max(pairs))
    values = matrices_of(backend, pairs[None, :] / (max(highest, -lowest) or 1))
    return OneNetwork(DenseValues(backend, values), lowest, highest)


def _checked_edges(a: Any) -> Any:
    """A finite, symmetric sparse matrix as a new float64 `csr_array` with an empty diagonal."""
    from scipy import sparse

    a = a.tocoo()
    backend = backend_of(a.data)
    rounding = rounding_of(backend, a.data)
    data, row, column = (backend.to_host(part) for part in (a.data, a.row, a.col))
    kept = (row != column) & (data != 0)
    edges = sparse.csr_array((data[kept], (row[kept], column[kept])), a.shape).astype(np.float64)
    if not np.isfinite(edges.data).all():
        entry = _entry(edges, np.argmin(np.isfinite(edges.data)))
        raise not_finite(entry, edges[entry])
    gap = edges.T.tocsr() / 2 - edges / 2
    if np.abs(gap.data).max(initial=0) > rounding * np.abs(edges.data).max(initial=0):
        entry = _entry(gap, np.argmax(np.abs(gap.data)))
        raise not_symmetric(entry, edges[entry], edges[entry[::-1]])
    return edges + gap


def _entry(matrix: Any, place: Any) -> tuple[int, int]:
    return int(np.searchsorted(matrix.indptr, place, "right")) - 1, int(matrix.indices[place])
