"""The matrix of an edge list."""

from dataclasses import replace
from typing import Any

import numpy as np

from gpunet.network import ALWAYS_DENSE_NODES, counted
from gpunet.readers.assemble.duplicates import BOTH_WAYS, without_duplicates
from gpunet.readers.assemble.gaps import filling
from gpunet.readers.assemble.symmetry import is_symmetric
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

    rows = len(edges.weights) - int(count)
    if not directed and (values := _listed_both_ways(edges, rows)) is not None:
        reading.changes.append(BOTH_WAYS)
        rows //= 2
    # Most lists repeat no pair, and building the matrix shows that at no further cost.
    elif (values := _matrix(edges, directed)) is None:
        edges = without_duplicates(edges.take(~loops), directed, reading)
        values, rows = _matrix(edges, directed), len(edges.weights)
    if not isinstance(values, np.ndarray) and (edges.weights == 0).any():
        values.eliminate_zeros()
    if zeros := rows - count_entries(values) // (1 if directed else 2):
        reading.ignored.append(f"{counted(int(zeros), 'pair')} of weight 0")
    return values, directed


def _listed_both_ways(edges: Edges, rows: int) -> Any:
    """The matrix, if the `rows` that are no self-loop list each pair once each way; else None."""
    if not rows or 2 * np.count_nonzero(edges.sources < edges.targets) != rows:
        return None
    arcs = _matrix(edges, directed=True)
    if arcs is None or (isinstance(arcs, np.ndarray) and count_entries(arcs) < rows):
        return None  # A dense matrix cannot show that a pair of weight 0 is listed both ways.
    return arcs if is_symmetric(arcs) else None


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
