"""The matrix of an edge list."""

from dataclasses import replace
from typing import Any

import numpy as np

from gpunet._core.text import counted
from gpunet.readers.assemble.duplicates import BOTH_WAYS, without_duplicates
from gpunet.readers.assemble.gaps import fill_gaps
from gpunet.readers.options import Options
from gpunet.readers.records import Edges, pair
from gpunet.readers.sizes import check_size
from gpunet.readers.threads import in_threads


def from_edges(edges: Edges, options: Options) -> tuple[Any, bool | None]:
    """The sparse matrix of an edge list, and whether it is still directed."""
    check_size(len(edges.weights), "stored numbers")
    if (loops := edges.sources == edges.targets).any():
        options.notes.ignored.append(counted(int(np.count_nonzero(loops)), "self-loop"))
        edges = edges.take(~loops)
    if options.unweighted:
        edges = replace(edges, weights=np.ones(len(edges.weights)))
    if (gaps := ~np.isfinite(edges.weights)).any():
        example = pair(edges.nodes, edges.sources[gaps][0], edges.targets[gaps][0])
        fill_gaps(edges.weights, example, options, vague=edges.vague_gaps)

    directed = edges.directed
    if directed is None:
        directed = options.directed or options.symmetrize is not None
    if not directed and (values := _if_listed_both_ways(edges)) is not None:
        options.notes.changes.append(BOTH_WAYS)
        return _without_zeros(values, options, copies=2), directed
    values, *mirror = _matrices(edges, directed)
    if values.nnz < len(edges.weights):
        values, *mirror = _matrices(without_duplicates(edges, directed, options), directed)
    return sum(mirror, _without_zeros(values, options)), directed


def _matrices(edges: Edges, directed: bool) -> list[Any]:
    """The matrix of the arcs; or else the upper and the lower triangle."""
    ends = edges.ends(directed)
    return _built(edges, [ends] if directed else [ends, ends[::-1]])


def _built(edges: Edges, places: list[Any]) -> list[Any]:
    """For each pair of rows and columns, the sums of the weights there, even if they are 0."""
    from scipy.sparse import csr_array

    shape = len(edges.nodes), len(edges.nodes)
    return in_threads(lambda at: csr_array((edges.weights, at), shape), places, len(edges.weights))


def _if_listed_both_ways(edges: Edges) -> Any:
    """The matrix, if each pair has one row in each direction, and their weights are equal."""
    if not 0 < 2 * np.count_nonzero(edges.sources < edges.targets) == len(edges.weights):
        return None
    ends = edges.ends(ordered=True)
    forth, back = _built(edges, [ends, ends[::-1]])
    is_mirrored = (
        forth.nnz == len(edges.weights)
        and np.array_equal(forth.indptr, back.indptr)
        and np.array_equal(forth.indices, back.indices)
        and np.array_equal(forth.data, back.data)
    )
    return forth if is_mirrored else None


def _without_zeros(values: Any, options: Options, copies: int = 1) -> Any:
    if zeros := int(np.count_nonzero(values.data == 0)) // copies:
        options.notes.ignored.append(f"{counted(zeros, 'pair')} of weight 0")
        values.eliminate_zeros()
    return values
