"""Drawing large sparse pairs of graphs, in time and memory that grow with their edges.

The stream ``EDGE_GAPS`` finds the pairs of nodes that are an edge of either graph. The e-th of them
takes word e of ``EDGE_PAIRS``, which says whether it is in both, the first or the second.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gpunet._core.batches import run_in_batches
from gpunet._core.jobs import Job
from gpunet._core.seeds import Purpose
from gpunet.balancing.counts import Counts, OnCounts
from gpunet.balancing.draws import check_statistics
from gpunet.balancing.vectors import Statistic, one_number
from gpunet.models.block_model import MOST_SPARSE_NODES
from gpunet.models.sparse_blocks import BYTES_PER_EDGE
from gpunet_backends import Array, Backend, get_backend
from gpunet_backends.memory import require_memory
from gpunet_backends.portable.philox import Stream
from gpunet_backends.portable.scatter import Cells, adjacency, scattered_pairs, uniforms


class _Edges(NamedTuple):
    """The edges of either graph, and which of them each graph has."""

    i: Array
    j: Array
    in_first: Array
    in_second: Array


class SparseDraws:
    """A sampler of two graphs with this many `pairs` of nodes, as matrices of this `shape`.

    `p` is the probability of an edge in each graph, and `alone` that of one in the first only.
    """

    def __init__(self, shape: tuple[int, int], pairs: int, p: float, alone: float) -> None:
        if max(shape) > MOST_SPARSE_NODES:
            raise ValueError(
                f"the model has {max(shape):,} nodes, and at most {MOST_SPARSE_NODES:,} can be "
                "drawn: use fewer, or balancing.exact_moments"
            )
        self._host, self._shape, self.pairs = get_backend("numpy"), shape, pairs
        self._p, self._alone, self._either = p, alone, min(p + alone, 1.0)
        self._is_bipartite = pairs == shape[0] * shape[1]
        self._is_directed = pairs == shape[0] * (shape[1] - 1) and not self._is_bipartite
        width = pairs // shape[0] if self._is_bipartite or self._is_directed else 0
        parts = (np.array([x])[: int(p > 0)] for x in (0, 0, width, pairs, self._either))
        self._cells = Cells(np.arange(max(shape), dtype=np.int32), *parts)
        self._bytes = int(BYTES_PER_EDGE * (self._cells.expected + max(shape) / 4))

    def sample(self, backend: Backend, seed: int, count: int) -> tuple[list[Any], list[Any]]:
        """Each graph's ``csr_array`` in the first `count` replicates, on the host."""
        job, cure = f"drawing {count:,} pairs of graphs", "draw fewer, or use simulate"
        require_memory(self._host, self._bytes * (1 + count / 2), job, cure)
        x: list[Any] = [None] * count
        y: list[Any] = [None] * count

        def work(batch: slice) -> None:
            for replicate in range(count)[batch]:
                x[replicate], y[replicate] = self._matrices(self._edges(seed, replicate))

        at_once = self._host.batch_bytes() // self._bytes
        run_in_batches(self._host, work, count, at_once, unit="pairs")
        return x, y

    def job(self, statistics: Sequence[Statistic], seed: int) -> Job:
        """How to compute statistics on the replicates. Those of the counts need no matrix."""
        check_statistics(statistics)
        only_counts = all(isinstance(statistic, OnCounts) for statistic in statistics)

        def values(replicate: int) -> list[float]:
            edges = self._edges(seed, replicate)
            first, second = (np.count_nonzero(own) for own in (edges.in_first, edges.in_second))
            both = first + second - len(edges.i)
            each = np.array([[both], [first - both], [second - both]], np.float64)
            counts = Counts(each[0], each[1], each[2], self.pairs)
            graphs = () if only_counts else self._matrices(edges)
            return [
                t.of(counts)[0]
                if isinstance(t, OnCounts)
                else one_number(t, *(a.copy() for a in graphs))
                for t in statistics
            ]

        def bind(backend: Backend) -> Callable[[Array], Array]:
            job = (
                f"drawing graphs of {self._p * self.pairs:,.0f} edges, {backend.workers} at a time,"
            )
            require_memory(backend, self._bytes * backend.workers, job, "use a lower p")
            return lambda replicates: np.array([values(r) for r in replicates.tolist()])

        seconds = 2e-4 + 3e-10 * self._bytes
        return Job(seconds, self._bytes, bind, runs_anywhere=False, only_cpu=True)

    def _edges(self, seed: int, replicate: int) -> _Edges:
        gaps, kinds = (Stream(seed, s.value) for s in (Purpose.EDGE_GAPS, Purpose.EDGE_PAIRS))
        i, j, _ = scattered_pairs(self._host, self._cells, gaps, replicate)
        u = uniforms(self._host, kinds, replicate, len(i)) * self._either
        j = j + (j >= i) if self._is_directed else j  # each row leaves out the diagonal
        return _Edges(i, j, u < self._p, (u < self._p - self._alone) | (u >= self._p))

    def _matrices(self, edges: _Edges) -> tuple[Any, ...]:
        from scipy.sparse import csr_array

        ends = [(edges.i[own], edges.j[own]) for own in (edges.in_first, edges.in_second)]
        if self._is_bipartite or self._is_directed:
            return tuple(csr_array((np.ones(len(i)), (i, j)), self._shape) for i, j in ends)
        return tuple(adjacency(self._host, self._shape[0], i, j) for i, j in ends)
