"""The p-value of an alignment against random relabelling of the second graph's nodes.

Relabelling r sorts the nodes by 64-bit keys: words 2i and 2i + 1 of replicate r in the stream
``RELABELLINGS``. A bipartite graph's rows take the first keys, and its columns the rest.
"""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from gpunet.alignment.graphs import Graph
from gpunet.balancing.counts import Counts
from gpunet.balancing.statistics import strength
from gpunet.batches import run_in_batches
from gpunet.seeds import Purpose
from gpunet_backends import Array, Backend
from gpunet_backends.portable.overlaps import Pattern, count_overlaps
from gpunet_backends.portable.philox import Stream, random_words


def seconds_per_relabelling(first: Graph, second: Graph, mask: Graph | None) -> float:
    """A rough cost on one core."""
    entries = first.edges.nnz + second.edges.nnz
    if mask is not None:
        entries = 2 * entries + 4 * mask.edges.nnz
    return float(2e-9 * entries + 5e-8 * sum(map(len, first.sides)))


def relabelled_strengths(
    backend: Backend, first: Graph, second: Graph, mask: Graph | None, resamples: int, seed: int
) -> NDArray[np.float64]:
    """The plain strength after each relabelling.

    Under a `mask`, the second graph's mask moves with it, and the pairs in both masks are compared.
    Where there are none, the strength is 1, so that it counts against the alignment.
    """
    graphs = [first, second] if mask is None else [first, second, mask]
    patterns = [Pattern(*map(backend.asarray, (g.edges.indptr, g.edges.indices))) for g in graphs]
    sizes, stream = [len(side) for side in first.sides], Stream(seed, Purpose.RELABELLINGS.value)
    strengths = np.empty(resamples)

    def work(batch: slice) -> None:
        rows, columns = _permutations(backend, stream, batch, sizes)

        def overlap(fixed: int, moved: int) -> Array:
            found = count_overlaps(backend, patterns[fixed], patterns[moved], rows, columns)
            return backend.to_host(found) / first.copies

        both = overlap(0, 1)
        pairs: Array = first.pairs
        in_first, in_second = (graph.edges.nnz / graph.copies for graph in (first, second))
        if mask is not None:
            pairs, in_first, in_second = overlap(2, 2), overlap(0, 2), overlap(2, 1)
        values = strength.of(Counts(both, in_first - both, in_second - both, pairs))
        strengths[batch] = np.where(pairs > 0, values, 1)

    entries = max(graph.edges.nnz for graph in graphs) + sum(sizes)
    run_in_batches(backend, work, resamples, backend.batch_bytes() // (48 * entries), unit="labels")
    return strengths


def _permutations(
    backend: Backend, stream: Stream, batch: slice, sizes: list[int]
) -> tuple[Array, Array]:
    xp = backend.xp
    replicates = backend.asarray(np.arange(batch.start, batch.stop, dtype=np.uint64))
    words = xp.astype(random_words(backend, stream, replicates, 2 * sum(sizes)), xp.uint64)
    keys = words[:, 0::2] << 32 | words[:, 1::2]
    rows = xp.argsort(keys[:, : sizes[0]], axis=1)
    return rows, rows if len(sizes) == 1 else xp.argsort(keys[:, sizes[0] :], axis=1)


def relabelling_bound(first: Graph, second: Graph, common_edges: int) -> float:
    """An upper bound on the p-value, with no resampling.

    It is Cantelli's inequality, on the exact mean and variance of the common edges over all
    relabellings. Those depend only on how many ordered pairs of edges meet in each way.
    """
    terms = [
        Fraction(ours * theirs, places) if places else Fraction(0)
        for (ours, places), (theirs, _) in zip(_meetings(first), _meetings(second), strict=True)
    ]
    mean = terms[0]
    excess, variance = common_edges * first.copies - mean, sum(terms) - mean**2
    return float(variance / (variance + excess**2)) if excess > 0 else 1.0


def _meetings(graph: Graph) -> list[tuple[int, int]]:
    """For each way that two entries can meet, how many pairs do, of edges and of all entries."""
    edges, total = graph.edges, int(graph.edges.nnz)
    rows, columns = edges.shape
    leaving = np.diff(edges.indptr).astype(np.int64)
    entering = np.bincount(edges.indices, minlength=columns) if graph.copies == 1 else leaving
    same_row, same_column = (int(degrees @ (degrees - 1)) for degrees in (leaving, entering))
    if len(graph.sides) == 2:
        ways = [
            (total, rows * columns),
            (same_row, rows * math.perm(columns, 2)),
            (same_column, math.perm(rows, 2) * columns),
        ]
        apart = math.perm(rows, 2) * math.perm(columns, 2)
    else:
        mutual = int(edges.multiply(edges.T).nnz) if graph.directed else total
        chained = int(entering @ leaving) - mutual
        ways = [(count, math.perm(rows, 2)) for count in (total, mutual)]
        ways += [(count, math.perm(rows, 3)) for count in (same_row, same_column, chained, chained)]
        apart = math.perm(rows, 4)
    return [*ways, (total**2 - sum(count for count, _ in ways), apart)]
