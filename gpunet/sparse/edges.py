"""The checks that observed data needs, for sparse matrices."""

from typing import Any

import numpy as np

from gpunet.matrices import node_count, not_finite, not_symmetric, rounding_of
from gpunet_backends import backend_of


def is_sparse(a: Any) -> bool:
    """Whether `a` is a SciPy or CuPy sparse matrix."""
    return hasattr(a, "tocsr")


def checked_edges(a: Any) -> Any:
    """A finite, symmetric sparse matrix as a new float64 `csr_array` with an empty diagonal."""
    from scipy import sparse

    node_count(a)
    if a.ndim != 2:
        raise ValueError(f"the sparse weights have shape {a.shape}: give one (n, n) network")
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


def is_mostly_full(edges: Any) -> bool:
    """Whether an array would be no larger. Centring the sparse matrix could then cancel badly."""
    n = edges.shape[0]
    return bool(3 * edges.nnz >= 2 * n * (n - 1))


def _entry(matrix: Any, place: Any) -> tuple[int, int]:
    return int(np.searchsorted(matrix.indptr, place, "right")) - 1, int(matrix.indices[place])
