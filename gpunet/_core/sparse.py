"""The checks that observed data needs, for sparse matrices."""

import sys
from typing import Any

import numpy as np

from gpunet._core.arrays import with_values
from gpunet._core.pairs import node_count, not_finite, not_symmetric, rounding_of
from gpunet_backends import Backend, backend_of, get_backend
from gpunet_backends.portable.sparse import sparse_is_symmetric


def is_sparse(source: object) -> bool:
    """Whether SciPy or CuPy calls `source` sparse. Neither is imported to ask."""
    libraries = map(sys.modules.get, ("scipy.sparse", "cupyx.scipy.sparse"))
    return any(library and library.issparse(source) for library in libraries)


def home_of(a: Any) -> Backend:
    """The backend on which a sparse matrix lies."""
    from scipy.sparse import issparse

    return get_backend("numpy") if issparse(a) else backend_of(a.data)


def checked_edges(a: Any) -> Any:
    """A symmetric sparse matrix as a new float64 `csr_array` with an empty diagonal.

    Its entries are finite, or NaN in both directions for a pair that was not observed.
    """
    from scipy import sparse

    node_count(a)
    if a.ndim != 2:
        raise ValueError(f"the sparse weights have shape {a.shape}: give one (n, n) network")
    home, a = home_of(a), a.tocsr()
    rounding = rounding_of(home, a.data)
    parts = tuple(map(home.to_host, (a.data, a.indices, a.indptr)))
    edges: Any = sparse.csr_array(parts, a.shape, copy=True)
    edges.sum_duplicates()
    edges.data = edges.data.astype(np.float64, copy=False)
    if (loops := np.flatnonzero(edges.diagonal())).size:
        edges[loops, loops] = 0
    edges.eliminate_zeros()
    if not (is_nan := np.isnan(edges.data)).any():
        return _symmetric(edges, rounding)
    unobserved = with_values(edges, is_nan.astype(np.float64)).copy()
    if (lone := unobserved > unobserved.T).nnz:
        raise not_finite(position_of(lone.tocsr(), 0), np.nan)
    edges.data[is_nan] = 0
    for matrix in edges, unobserved:
        matrix.eliminate_zeros()
    return _symmetric(edges, rounding) + unobserved * np.nan


def _symmetric(edges: Any, rounding: float) -> Any:
    """The mean of the matrix and its transpose, if they are finite and differ only by rounding."""
    if not np.isfinite(edges.data).all():
        entry = position_of(edges, np.argmin(np.isfinite(edges.data)))
        raise not_finite(entry, edges[entry])
    if sparse_is_symmetric(get_backend("numpy"), edges):
        return edges
    gap = edges.T.tocsr() / 2 - edges / 2
    if np.abs(gap.data).max(initial=0) > rounding * np.abs(edges.data).max(initial=0):
        entry = position_of(gap, np.argmax(np.abs(gap.data)))
        raise not_symmetric(entry, edges[entry], edges[entry[::-1]])
    return edges + gap


def is_mostly_full(edges: Any) -> bool:
    """Whether an array would be no larger. Centring the sparse matrix could then cancel badly."""
    n = edges.shape[0]
    return bool(3 * edges.nnz >= 2 * n * (n - 1))


def position_of(matrix: Any, place: Any) -> tuple[int, int]:
    """The row and the column of the entry that a CSR matrix stores in this place."""
    return int(np.searchsorted(matrix.indptr, place, "right")) - 1, int(matrix.indices[place])
