"""The correlated Bernoulli model of two aligned graphs.

Pair i of replicate r is decided by word i of that replicate in the stream ``EDGE_PAIRS``. Three
cuts divide the range of a word's upper 31 bits into: an edge of both graphs, of the first alone,
of the second alone, and of neither.
"""

import functools
import math
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gpunet.balancing.counts import Counts, OnCounts
from gpunet.balancing.edges import Statistic, call, edge_vectors, runs_anywhere, seconds_per_call
from gpunet.batches import run_in_batches
from gpunet.plans import Plan
from gpunet.seeds import Purpose, Rng, as_seed
from gpunet_backends import Array, Backend, choose_backend, get_backend
from gpunet_backends.memory import require_memory
from gpunet_backends.portable.philox import Stream
from gpunet_backends.portable.tallies import CUT_RANGE, below_cuts, tally_words

MOST_DRAWN_PAIRS = 2**28
"""Below this, rounding the cuts moves the expected counts by at most an eighth of an edge."""


class CorrelatedBernoulli:
    """Two graphs on the same nodes, in which pair i is an edge of each with probability pᵢ.

    The two edges of a pair have correlation ϱᵢ, and different pairs are independent.

    Parameters
    ----------
    p, rho
        Each a number, a vector with one entry for each pair of nodes, or a matrix over the nodes.
        Pairs are in row order: the upper triangle, all but the diagonal if `directed`, or every
        entry if `bipartite`.
    nodes, pairs
        The size, where both `p` and `rho` are numbers. A bipartite model takes two numbers of
        `nodes`. The number of `pairs` (N) may be any positive integer.
    """

    def __init__(
        self,
        p: ArrayLike,
        rho: ArrayLike = 0.0,
        *,
        nodes: int | tuple[int, int] | None = None,
        pairs: int | None = None,
        directed: bool = False,
        bipartite: bool = False,
    ) -> None:
        self._directed, self._bipartite = directed, bipartite
        sizes = {} if pairs is None else {"pairs": _whole(pairs, "pairs")}
        if nodes is not None:
            sizes["nodes"] = self._pairs_among(nodes)
        given = {"p": self._per_pair(p, "p"), "rho": self._per_pair(rho, "rho")}
        sizes |= {name: len(values) for name, values in given.items() if values.ndim}
        if not sizes:
            raise ValueError("p and rho are both numbers: give the size as nodes= or pairs=")
        if len(set(sizes.values())) > 1:
            found = ", ".join(f"{size:,} from {name}" for name, size in sizes.items())
            raise ValueError(f"unequal lengths: the number of pairs is {found}")
        self._pairs = max(sizes.values())
        if self._pairs < 1:
            raise ValueError("the model has no pairs of nodes: it needs at least one")
        # Two numbers stay one entry long, so that a model of huge graphs takes no memory.
        self._p, self._rho = np.broadcast_arrays(*np.atleast_1d(*given.values()))

    def _pairs_among(self, nodes: Any) -> int:
        if np.shape(nodes) != ((2,) if self._bipartite else ()) or np.min(nodes) < 1:
            raise ValueError(f"nodes is {nodes}: give one positive number, or two if bipartite")
        if self._bipartite:
            return math.prod(_whole(side, "nodes") for side in nodes)
        return math.comb(_whole(nodes, "nodes"), 2) * (2 if self._directed else 1)

    def _per_pair(self, given: ArrayLike, name: str) -> NDArray[np.float64]:
        values = np.array(given, dtype=np.float64)
        if values.ndim == 2 and self._bipartite:
            values = values.ravel()
        elif values.ndim > 1:
            if values.shape != (len(values),) * 2 or not (
                self._directed or np.allclose(values, values.T, rtol=1e-12, atol=0, equal_nan=True)
            ):
                raise ValueError(
                    f"{name} has shape {values.shape} and is not a symmetric matrix: pass "
                    "directed=True or bipartite=True, or for a batch make a list of models"
                )
            above = ~np.tri(len(values), dtype=bool)
            values = values[above | above.T if self._directed else above]
        if not (inside := (values >= 0) & (values <= 1)).all():
            kind = "probabilities" if name == "p" else "the model's correlations"
            raise ValueError(f"{name} holds {values[~inside][0]}: {kind} must be from 0 to 1")
        return values

    def __repr__(self) -> str:
        return (
            f"<CorrelatedBernoulli of {self.pairs:,} pairs, mean probability "
            f"{self.mean_probability:.4g}, total correlation {self.total_correlation:.4g}>"
        )

    @property
    def pairs(self) -> int:
        """N, the number of pairs of nodes."""
        return self._pairs

    @property
    def p(self) -> NDArray[np.float64]:
        """Each pair's edge probability."""
        return np.broadcast_to(self._p, self.pairs)

    @property
    def rho(self) -> NDArray[np.float64]:
        """Each pair's edge correlation."""
        return np.broadcast_to(self._rho, self.pairs)

    @functools.cached_property
    def mean_probability(self) -> float:
        """μ, the mean of the p's."""
        return float(self._p.sum()) / len(self._p)

    @property
    def probability_variance(self) -> float:
        """σ², the variance of the p's."""
        return float(self._p.var())

    @property
    def expected_disagreements(self) -> float:
        """E(Δ) = 2 Σ (1 − ϱᵢ) pᵢ (1 − pᵢ)."""
        return 2 * self.pairs * float((1 - self._rho) @ (self._p * (1 - self._p))) / len(self._p)

    @property
    def heterogeneity_correlation(self) -> float:
        """ϱ_H = σ² / (μ (1 − μ)), or 0 where μ is 0 or 1."""
        spread = self.mean_probability * (1 - self.mean_probability)
        return min(1.0, self.probability_variance / spread) if spread else 0.0

    @property
    def total_correlation(self) -> float:
        """ϱ_T = 1 − E(Δ) / (2 N μ (1 − μ)), or 0 where μ is 0 or 1."""
        by_chance = 2 * self.pairs * self.mean_probability * (1 - self.mean_probability)
        return max(0.0, 1 - self.expected_disagreements / by_chance) if by_chance else 0.0

    def distinct_chances(self) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """The distinct rows (q₀, q⋆, q₁) among the pairs, and how many pairs have each."""
        distinct, repeats = np.unique(self._p + 1j * self._rho, return_counts=True)
        return point_chances(distinct.real, distinct.imag), repeats * (self.pairs // len(self._p))

    def probability(self, x: Any, y: Any, *, log: bool = False) -> Array:
        """The probability (...) of edge vectors (..., N). Large N needs its `log`."""
        backend, x, y = edge_vectors(x, y)
        if x.shape[-1] != self.pairs:
            raise ValueError(
                f"unequal lengths: x and y have {x.shape[-1]:,} pairs, the model {self.pairs:,}"
            )
        xp, chances = backend.xp, point_chances(self._p, self._rho)
        with np.errstate(divide="ignore"):
            neither, one, both = map(backend.asarray, (np.log(chances) if log else chances).T)
        factors = xp.where(x ^ y, one, xp.where(x, both, neither))
        return (xp.sum if log else xp.prod)(factors, axis=-1)

    def sample(
        self, size: int | None = None, *, rng: Rng = None, backend: str | Backend | None = None
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Edge vectors x and y, each (size, N), or (N,) without a `size`.

        They are the first replicates of `simulate` with the same seed, on any backend.
        """
        count = 1 if size is None else _whole(size, "size")
        if count < 0:
            raise ValueError(f"size is {size}: ask for 0 or more pairs of graphs")
        job, cure = f"drawing {count:,} pairs of graphs", "draw fewer, or use simulate"
        require_memory(get_backend("numpy"), 8 * count * self.pairs, job, cure)
        chosen = choose_backend(backend, seconds=0)  # copying costs a GPU more than it gains
        stream, cuts = Stream(as_seed(rng), Purpose.EDGE_PAIRS.value), chosen.asarray(self._cuts())
        x, y = np.empty((2, count, self.pairs), np.int32)

        def work(batch: slice) -> None:
            replicates = chosen.asarray(np.arange(batch.start, batch.stop, dtype=np.uint64))
            x[batch], y[batch] = map(chosen.to_host, self._draw(chosen, stream, replicates, cuts))

        run_in_batches(chosen, work, count, chosen.batch_bytes() // (16 * self.pairs), unit="pairs")
        return (x[0], y[0]) if size is None else (x, y)

    def plan(self, statistics: Sequence[Statistic], seed: int, precision: str) -> Plan:
        """How `simulate` computes statistics of ``(x, y)``. It is float64 at any `precision`."""
        stream, host_cuts = Stream(seed, Purpose.EDGE_PAIRS.value), self._cuts()
        formulas = [statistic for statistic in statistics if isinstance(statistic, OnCounts)]
        only_counts = len(formulas) == len(statistics)

        def bind(backend: Backend) -> Callable[[Array], Array]:
            xp, cuts = backend.xp, backend.asarray(host_cuts)

            def from_counts(replicates: Array) -> Array:
                tallies = xp.astype(tally_words(backend, stream, replicates, cuts), xp.float64)
                both, first, either = xp.unstack(tallies)
                counts = Counts(both, first - both, either - first, self.pairs)
                return xp.stack([formula.of(counts) for formula in formulas], axis=-1)

            def from_vectors(replicates: Array) -> Array:
                x, y = self._draw(backend, stream, replicates, cuts)
                return xp.stack([call(statistic, x, y) for statistic in statistics], axis=-1)

            return from_counts if only_counts else from_vectors

        if only_counts:
            # More bytes than it needs: a GPU's results reach the host faster in smaller batches.
            seconds, size = 1e-7 + 3e-10 * self.pairs, 1024
        else:
            seconds, size = len(statistics) * seconds_per_call(self.pairs), 32 * self.pairs
        return Plan(seconds, size, bind, calls_user_code=not all(map(runs_anywhere, statistics)))

    def _cuts(self) -> NDArray[np.uint32]:
        """The three cuts of each pair, padded with pairs that are never edges."""
        if self.pairs > MOST_DRAWN_PAIRS:
            raise ValueError(
                f"the model has {self.pairs:,} pairs, and at most {MOST_DRAWN_PAIRS:,} can be "
                "drawn: use fewer nodes, or balancing.exact_moments"
            )
        first = np.rint(self._p * CUT_RANGE)
        alone = np.minimum(np.rint(point_chances(self._p, self._rho)[:, 1] * CUT_RANGE), first)
        cuts = np.zeros((3, -(-self.pairs // 4) * 4), np.uint32)
        cuts[:, : self.pairs] = first - alone, first, np.minimum(first + alone, CUT_RANGE)
        return cuts

    def _draw(
        self, backend: Backend, stream: Stream, replicates: Array, cuts: Array
    ) -> tuple[Array, Array]:
        both, first, either = below_cuts(backend, stream, replicates, cuts[:, : self.pairs])
        return first, both ^ first ^ either


def _whole(count: Any, name: str) -> int:
    if not isinstance(count, Integral):
        raise ValueError(f"{name} is {count!r}: give a whole number, as an int")
    return int(count)


def stacked_chances(models: Sequence[CorrelatedBernoulli]) -> NDArray[np.float64]:
    """Each pair's (q₀, q⋆, q₁), for models of one N: (models, N, 3)."""
    p, rho = np.empty((2, len(models), models[0].pairs))
    for at, model in enumerate(models):
        p[at], rho[at] = model._p, model._rho
    return point_chances(p, rho)


def point_chances(p: NDArray[Any], rho: NDArray[Any]) -> NDArray[Any]:
    """The probabilities that (x, y) is (0, 0), (1, 0) and (1, 1), along a new last axis."""
    spread = p * (1 - p)
    return np.stack([(1 - p) ** 2 + rho * spread, (1 - rho) * spread, p**2 + rho * spread], -1)
