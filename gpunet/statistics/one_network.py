"""One observed network, dense or sparse, checked and made ready for the fit of strengths."""

from typing import Any, NamedTuple

import numpy as np

from gpunet.matrices import checked_pairs, matrices_of, node_count
from gpunet.sparse.edges import checked_edges, is_mostly_full, is_sparse
from gpunet.statistics.base import BYTES_PER_ENTRY
from gpunet.statistics.pair_values import DenseValues, PairValues, SparseValues
from gpunet_backends import Array, backend_of, get_backend
from gpunet_backends.memory import require_memory


class OneNetwork(NamedTuple):
    """A stack of one, in units of the largest weight, and the range of the weights as given."""

    weights: PairValues
    lowest: float
    highest: float


def one_network(a: Any) -> OneNetwork:
    """Check an (n, n) matrix. A sparse one goes to the host."""
    n = node_count(a)
    if a.ndim != 2:
        raise ValueError(f"the weights have shape {tuple(a.shape)}: give one (n, n) network")
    if not is_sparse(a):
        return _from_dense(a)
    edges = checked_edges(a)
    if is_mostly_full(edges):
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
