"""Random networks by their replicate numbers, and the jobs that compute statistics of them.

Models and nulls both come down to one of these. Dense replicates are fused where that keeps the
promise of fast precision, and are otherwise drawn in float64.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gpunet._core.arguments import Precision
from gpunet._core.batches import run_in_batches
from gpunet._core.jobs import Job
from gpunet.cycles.sums import LONGEST_TUNED
from gpunet.matrices.features import Feature
from gpunet.matrices.fused import FeatureSource, FusedNetworks
from gpunet.matrices.needs import fused_bytes, peak_bytes
from gpunet.matrices.protocol import Provenance
from gpunet.matrices.sparse_network import SparseNetwork
from gpunet.matrices.stack import Stack
from gpunet.statistics.base import Statistic, check_size, evaluate, evaluate_replicates, widths
from gpunet_backends import Array, Backend, get_backend
from gpunet_backends.memory import in_parts, require_memory
from gpunet_backends.portable.philox import replicate_numbers
from gpunet_backends.portable.sources import MAX_NODES

Labels: TypeAlias = Callable[[Backend, Array], Array]
"""The true labels of the replicates with these numbers, just after they are drawn: (batch, n)."""
Generators: TypeAlias = Callable[[int], np.random.Generator]
"""From a replicate's number to the generator of the random procedures that are run on it."""


class Sample(NamedTuple):
    """Networks, and their nodes' labels, (replicates, n), or None if they have none."""

    weights: Any
    """(replicates, n, n) float64, or a list of ``csr_array``."""
    labels: Array


@dataclass(frozen=True)
class DenseEnsemble:
    """Random dense networks on n nodes."""

    n: int
    networks: Callable[[Backend, Array], Stack]
    """The replicates with these numbers, in float64."""
    source: Callable[[Feature, type], FeatureSource | None] = lambda feature, dtype: None
    """The same replicates' feature for the fused kernels, if it survives rounding to this dtype."""
    seconds: float = 0.0
    """Roughly one CPU core's time to draw a replicate, if that is more than a pass over it."""
    runs_anywhere: bool = True
    """Whether a GPU can do the drawing."""
    labels: Labels | None = None

    def replicates(
        self, backend: Backend, numbers: Array, generators: Generators | None = None
    ) -> Stack:
        """`networks`, which also know their labels and generators."""
        networks = self.networks(backend, numbers)
        networks.provenance = _provenance(backend, numbers, self.labels, generators)
        return networks

    def job(
        self,
        statistics: Sequence[Statistic],
        precision: Precision,
        generators: Generators | None = None,
    ) -> Job:
        """How to compute `statistics`, all on the same replicates."""
        n, needs = self.n, [t.needs for t in statistics]
        if n > MAX_NODES:
            raise ValueError(f"n is {n:,}: random networks have at most {MAX_NODES:,} nodes")
        check_size(statistics, n)
        fused = [at for at, need in enumerate(needs) if precision == "fast" and need.can_be_fused]
        passes = (1e-9 * len(fused) + 2e-8 * (len(needs) - len(fused))) * n * n
        starts = [0, *accumulate(widths(statistics))]
        return Job(
            seconds=3e-7 + self.seconds + passes + sum(need.seconds(n) for need in needs),
            bytes=400 * len(statistics) + 32 * starts[-1],
            bind=partial(self._bind, statistics, fused, generators),
            runs_anywhere=self.runs_anywhere and all(need.runs_anywhere for need in needs),
            redo={starts[at]: partial(self.job, [statistics[at]], "float64") for at in fused},
        )

    def sample(self, backend: Backend, replicates: range) -> Sample:
        """The networks themselves."""
        n, count = self.n, len(replicates)
        job, cure = (
            f"a sample of {count:,} networks",
            "draw fewer, or use simulate, which keeps none",
        )
        require_memory(backend, 8 * count * n * (n + 1), job, cure)
        weights = backend.xp.empty((count, n, n), dtype=backend.xp.float64, device=backend.device)
        labels: dict[int, Array] = {}

        def fill(part: slice) -> None:
            numbers = replicate_numbers(backend, replicates[part])
            weights[part, ...] = self.networks(backend, numbers).weights
            if self.labels:
                labels[part.start] = self.labels(backend, numbers)

        run_in_batches(backend, fill, count, backend.batch_bytes() // (16 * n * n), unit="networks")
        return Sample(weights, _joined(backend, labels))

    def _bind(
        self,
        statistics: Sequence[Statistic],
        fused: list[int],
        generators: Generators | None,
        backend: Backend,
    ) -> Callable[[Array], Array]:
        features = {at: f for at in fused if (f := statistics[at].needs.feature)}
        sources = {f: s for f in {*features.values()} if (s := self.source(f, backend.fast_dtype))}
        fast = [at for at in fused if features[at] in sources]
        rest = [at for at in range(len(statistics)) if at not in fast]
        quick, exact = ([statistics[at] for at in places] for places in (fast, rest))
        each = peak_bytes([t.needs for t in exact], self.n)
        rounded = fused_bytes([t.needs for t in quick], self.n)
        self._require(backend, max(each, rounded) if exact else rounded)

        def in_kernels(replicates: Array) -> Array:
            return evaluate(quick, FusedNetworks(backend, self.n, sources, replicates))

        def in_float64(replicates: Array) -> Array:
            def values(some: Array) -> Array:
                return evaluate_replicates(exact, self.replicates(backend, some, generators))

            return in_parts(backend, values, replicates, each)

        def in_both(replicates: Array) -> Array:
            found = [backend.asarray(in_kernels(replicates)), in_float64(replicates)]
            order = backend.asarray(
                np.argsort(np.repeat(fast + rest, widths(quick + exact)), stable=True)
            )
            return backend.xp.take(backend.xp.concat(found, axis=1), order, axis=1)

        return in_both if quick and exact else in_kernels if quick else in_float64

    def _require(self, backend: Backend, each: int) -> None:
        # Ask once: later, the memory that the other workers hold would be counted twice.
        if each > self._granted.get(backend, 0):
            job = f"drawing networks of {self.n:,} nodes, {backend.workers} at a time,"
            cure = "use fewer nodes, shorter cycles, or fewer threads (GPUNET_THREADS)"
            require_memory(backend, each * backend.workers, job, cure)
            self._granted[backend] = each

    @cached_property
    def _granted(self) -> dict[Backend, int]:
        return {}


@dataclass(frozen=True)
class SparseEnsemble:
    """Random sparse networks on n nodes with about this many edges, on the host."""

    n: int
    edges: int
    features: Callable[[Array, bool], Iterable[Callable[[Feature], Any]]]
    """For the replicates with these numbers, what a `SparseNetwork` is made from.

    If the second argument is true, the nodes may come in any order.
    """
    seconds: float = 0.0
    """Roughly one CPU core's time to draw a replicate, if that is more than a pass over it."""
    labels: Labels | None = None

    def replicates(
        self,
        numbers: Array,
        generators: Generators | None = None,
        *,
        any_order: bool = False,
        fast: bool = False,
    ) -> Iterator[SparseNetwork]:
        """The replicates with these numbers, one at a time, with their labels and generators."""
        for at, features in enumerate(self.features(numbers, any_order)):
            network, own = SparseNetwork(self.n, features, fast=fast), numbers[at : at + 1]
            network.provenance = _provenance(network.backend, own, self.labels, generators)
            yield network

    def job(
        self,
        statistics: Sequence[Statistic],
        precision: Precision,
        generators: Generators | None = None,
    ) -> Job:
        """How to compute `statistics`, all on the same replicates."""
        check_size(statistics, self.n)
        for t in statistics:
            if max(t.needs.cycles, default=0) > LONGEST_TUNED:
                raise ValueError(
                    f"{t.label} needs a dense matrix, and these networks are sparse: give a model "
                    "sparse=False, or weights.toarray(), or use cycles of length 3 and 4"
                )
        any_order, fast = all(t.needs.feature for t in statistics), precision == "fast"

        def values(numbers: Array) -> Array:
            networks = self.replicates(numbers, generators, any_order=any_order, fast=fast)
            return np.concatenate([evaluate_replicates(statistics, one) for one in networks])

        seconds = self.seconds + sum(t.needs.sparse_seconds(self.edges) for t in statistics)
        each = 100 * self.edges + 8
        return Job(seconds, each, lambda _: values, runs_anywhere=False, only_cpu=True)

    def sample(self, backend: Backend, replicates: range) -> Sample:
        """The networks themselves, each a ``csr_array``."""
        host, job = get_backend("numpy"), f"a sample of {len(replicates):,} networks"
        require_memory(host, len(replicates) * (24 * self.edges + 4 * self.n), job, "draw fewer")
        sample: list[Any] = [None] * len(replicates)
        labels: dict[int, Array] = {}

        def fill(part: slice) -> None:
            numbers = replicate_numbers(host, replicates[part])
            for at, network in enumerate(self.replicates(numbers), part.start):
                sample[at] = network.edges
                if self.labels:
                    labels[at] = network.labels

        batch = host.batch_bytes() // (100 * self.edges + 8)
        run_in_batches(host, fill, len(replicates), batch, unit="networks")
        return Sample(sample, _joined(host, labels))


Ensemble: TypeAlias = DenseEnsemble | SparseEnsemble


def _provenance(
    backend: Backend, numbers: Array, labels: Labels | None, generators: Generators | None
) -> Provenance:
    known = Provenance(labels and partial(labels, backend, numbers))
    if generators is None:
        return known
    return known._replace(generator=lambda at: generators(int(numbers[at])))


def _joined(backend: Backend, parts: dict[int, Array]) -> Array:
    return backend.xp.concat([parts[start] for start in sorted(parts)]) if parts else None
