"""The matrix of an edge list."""

from dataclasses import replace
from typing import Any

import numpy as np

from gpunet.network import ALWAYS_DENSE_NODES, counted
from gpunet.readers.assemble.duplicates import without_duplicates
from gpunet.readers.assemble.gaps import filling
from gpunet.readers.compiled import is_large
from gpunet.readers.reading import Reading
from gpunet.readers.records import Edges, count_entries, pair
from gpunet.readers.sizes import check_size


def from_edges(edges: Edges, reading: Reading) -> tuple[Any, bool | None]:
    """The matrix of an edge list, and whether it is still directed."""
    check_size(len(edges.weights), "stored numbers")
    if reading.unweighted:
        edges = replace(edges, weights=np.ones(len(edges.weights)))
    directed = edges.directed
    if directed is None:
        directed = reading.directed or reading.symmetrize is not None
    loops = edges.sources == edges.targets
    if count := np.count_nonzero(loops):
        reading.ignored.append(counted(int(count), "self-loop"))
    if (gaps := ~(np.isfinite(edges.weights) | loops)).any():
        example = pair(edges.nodes, edges.sources[gaps][0], edges.targets[gaps][0])
        filled = np.where(gaps, filling(edges.weights[gaps], example, reading), edges.weights)
        edges = replace(edges, weights=filled)

    # Most lists repeat no pair, and building the matrix shows it at no further cost.
    values, ways = _matrix(edges, directed), 1 if directed else 2
    if values is None:
        edges = without_duplicates(edges.take(~loops), directed, reading)
        values, count = _matrix(edges, directed), 0
    if not (isinstance(values, np.ndarray) or edges.weights.all()):
        values.eliminate_zeros()
    if zeros := len(edges.weights) - count - count_entries(values) // ways:
        reading.ignored.append(f"{counted(int(zeros), 'pair')} of weight 0")
    return values, directed


def _matrix(edges: Edges, directed: bool) -> Any:
    """The weights off the diagonal, both ways unless `directed`; None if a pair is repeated."""
    n = len(edges.nodes)
    if n > ALWAYS_DENSE_NODES and is_large(len(edges.weights)):
        from gpunet.readers.compiled.sorting import to_csr

        return to_csr(edges, directed)
    edges = edges.take(edges.sources != edges.targets)
    if not directed:
        edges = edges.both_ways(slice(None))
    if n > ALWAYS_DENSE_NODES:
        from scipy.sparse import csr_array

        ends = edges.sources.astype(np.int32), edges.targets.astype(np.int32)
        sparse = csr_array((edges.weights, ends), shape=(n, n))
        return sparse if sparse.nnz == len(edges.weights) else None
    places = edges.sources.astype(np.intp) * n + edges.targets
    values, listed = np.zeros((n, n)), np.zeros(n * n, bool)
    values.ravel()[places], listed[places] = edges.weights, True
    return values if np.count_nonzero(listed) == len(places) else None
