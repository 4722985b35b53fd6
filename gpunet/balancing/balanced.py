"""Balancing: the mean of a statistic over the 2^Δ points of a disagreement class."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from gpunet.balancing.bits import OnBits, pack
from gpunet.balancing.costs import exponential, in_words, steps
from gpunet.balancing.counts import OnClasses, OnCounts
from gpunet.balancing.edges import Statistic, as_result, call, edge_vectors
from gpunet.balancing.enumeration import seconds_per_point
from gpunet.batches import run_in_batches
from gpunet.seeds import Purpose, Rng, as_seed
from gpunet_backends import Array, Backend
from gpunet_backends.portable.flips import MOST_ROWS, flip_sums
from gpunet_backends.portable.philox import Stream, random_words

_ROW_BITS = MOST_ROWS.bit_length() - 1
_FREE_BITS = 10  # what one column of a compiled loop flips; a smaller class is not worth compiling


@dataclass(frozen=True)
class Estimate:
    """A Monte Carlo `mean` over `draws` points of each class, and its `standard_error`."""

    mean: Any
    standard_error: Any
    draws: int
    seed: int


@dataclass(frozen=True)
class Balanced:
    """The balanced `statistic`. Call it on edge vectors (..., N) for the exact mean (...)."""

    statistic: Statistic
    max_disagreements: int

    def __call__(self, x: Any, y: Any) -> Array:
        backend, x, y = edge_vectors(x, y)
        xp, shape = backend.xp, x.shape
        x, y = (xp.reshape(v, (-1, shape[-1])) for v in (x, y))
        sizes = backend.to_host(xp.count_nonzero(x ^ y, axis=1))
        self._check_cost(int(sizes.max(initial=0)), shape[-1])
        means = np.empty(len(sizes))
        for size in np.unique(sizes).tolist():
            (alike,) = np.nonzero(sizes == size)
            xs, ys = (xp.take(v, backend.asarray(alike), axis=0) for v in (x, y))
            if isinstance(self.statistic, OnBits) and size >= _ROW_BITS + _FREE_BITS:
                words = (backend.to_host(pack(backend, v)).tolist() for v in (xs, ys))
                means[alike] = [
                    _compiled_mean(backend, self.statistic, shape[-1], *point)
                    for point in zip(*words, strict=True)
                ]
            else:
                flips = _every_flip(backend, size)
                means[alike], _ = _moments(backend, self.statistic, xs, ys, flips, 2**size)
        return as_result(backend.asarray(means.reshape(shape[:-1])))

    def estimate(self, x: Any, y: Any, *, draws: int = 10_000, rng: Rng = None) -> Estimate:
        """The mean over `draws` random points of the class, for any Δ."""
        if draws < 2:
            raise ValueError(f"draws is {draws}: a standard error needs at least 2")
        backend, x, y = edge_vectors(x, y)
        xp, shape = backend.xp, x.shape
        x, y = (xp.reshape(v, (-1, shape[-1])) for v in (x, y))
        stream = Stream(as_seed(rng), Purpose.FLIPS.value)
        size = int(backend.to_host(xp.count_nonzero(x ^ y, axis=1)).max(initial=0))
        flips = _random_flips(backend, stream, size)
        moments = _moments(backend, self.statistic, x, y, flips, draws)
        mean, variance = moments.reshape(2, *shape[:-1])
        return Estimate(mean, np.sqrt(variance / (draws - 1)), draws, stream.seed)

    def _check_cost(self, size: int, pairs: int) -> None:
        if size > self.max_disagreements:
            cost = in_words(exponential(size, seconds_per_point(self.statistic, pairs)))
            raise ValueError(
                f"the graphs disagree on {size:,} pairs, past the limit of "
                f"{self.max_disagreements}: the 2^{size} points of their class would take one "
                f"core about {cost}. Use balance(f).estimate(x, y) for a Monte Carlo average "
                "with its standard error, or raise max_disagreements"
            )


@overload
def balance(statistic: OnCounts, *, max_disagreements: int | None = None) -> OnClasses: ...  # type: ignore[overload-overlap]
@overload
def balance(statistic: Statistic, *, max_disagreements: int | None = None) -> Balanced: ...
def balance(statistic: Statistic, *, max_disagreements: int | None = None) -> Statistic:
    """The balanced statistic, which has the same mean and no more variance under every model.

    It averages `statistic` over the 2^Δ ways to deal the disagreements between the two graphs.
    That is refused past `max_disagreements`: by default 24, or 34 for a statistic written with
    `on_bits`. The result's method ``estimate(x, y)`` then gives a Monte Carlo average. A statistic
    of the counts (`on_counts`) has no limit.
    """
    if isinstance(statistic, OnCounts):
        return statistic.balanced()
    if isinstance(statistic, Balanced):
        statistic = statistic.statistic
    if max_disagreements is None:
        max_disagreements = 34 if isinstance(statistic, OnBits) else 24
    if not 0 <= max_disagreements <= 62:
        raise ValueError(f"max_disagreements is {max_disagreements}: choose one from 0 to 62")
    return Balanced(statistic, max_disagreements)


def _every_flip(backend: Backend, size: int) -> Callable[[slice], Array]:
    xp = backend.xp
    bits = xp.arange(max(size, 1), device=backend.device)
    return lambda at: (xp.arange(at.start, at.stop, device=backend.device)[:, None] >> bits) & 1


def _random_flips(backend: Backend, stream: Stream, size: int) -> Callable[[slice], Array]:
    xp = backend.xp
    bits = xp.arange(32, dtype=xp.uint32, device=backend.device)

    def flips(at: slice) -> Array:
        draws = xp.arange(at.start, at.stop, dtype=xp.uint64, device=backend.device)
        words = random_words(backend, stream, draws, size // 32 + 1)
        return xp.reshape((words[:, :, None] >> bits) & 1, (draws.shape[0], -1))

    return flips


def _moments(
    backend: Backend,
    statistic: Statistic,
    x: Array,
    y: Array,
    flips: Callable[[slice], Array],
    count: int,
) -> NDArray[np.float64]:
    """The mean and variance (2, B) of the statistic over `count` points of the class of each row.

    Column k of ``flips(points)`` says which graph gets the k-th disagreement, at those points.
    """
    xp = backend.xp
    rows, pairs = x.shape
    room = max(1, backend.batch_bytes() // (32 * pairs))
    step = max(1, room // count)
    moments = np.zeros((2, rows))
    for start in steps(range(0, rows, step)):
        some = slice(start, min(start + step, rows))
        both, differ = x[some, :] & y[some, :], x[some, :] ^ y[some, :]
        ranks = xp.cumulative_sum(xp.astype(differ, xp.int64), axis=1) - 1
        ranks = xp.reshape(xp.where(differ, ranks, 0), (-1,))
        sums = np.zeros((2, both.shape[0]))
        for first in steps(range(0, count, room)):
            to_x = xp.take(flips(slice(first, min(first + room, count))) == 1, ranks, axis=1)
            dealt = both | differ & xp.reshape(to_x, (-1, *both.shape))
            values = call(statistic, *(xp.reshape(v, (-1, pairs)) for v in (dealt, dealt ^ differ)))
            values = xp.reshape(values, dealt.shape[:2])
            if first == 0:  # sums about a typical value, so that the variance does not cancel
                centre = values[0, :]
            values = values - centre
            sums += backend.to_host(xp.sum(xp.stack([values, values * values]), axis=1))
        shifted, squares = sums / count
        moments[:, some] = backend.to_host(centre) + shifted, np.maximum(squares - shifted**2, 0)
    return moments


def _compiled_mean(backend: Backend, statistic: OnBits, pairs: int, x: int, y: int) -> float:
    """The mean over one large class. Its disagreements go to rows, free bits and columns."""
    bits = np.array([1 << i for i in range(pairs) if (x ^ y) >> i & 1])
    row_bits, free_bits, column_bits = np.split(bits, [_ROW_BITS, _ROW_BITS + _FREE_BITS])
    rows = backend.asarray(np.stack([_subsets(slice(0, MOST_ROWS), row_bits)] * 2))
    totals: list[float] = []

    def work(batch: slice) -> None:
        flips = _subsets(batch, column_bits)
        columns = np.stack([x ^ flips, y ^ flips, np.full_like(flips, free_bits.sum())])
        sums = flip_sums(backend, statistic.program(pairs), rows, backend.asarray(columns), 0.0)
        totals.append(float(backend.xp.sum(sums[0, ...])))

    run_in_batches(backend, work, 2 ** len(column_bits), int(128 * backend.speed), unit="blocks")
    return float(np.sort(totals).sum() / 2 ** len(bits))


def _subsets(numbers: slice, bits: NDArray[np.int64]) -> NDArray[np.int64]:
    """The subsets of `bits` that have these numbers, as words."""
    chosen = np.arange(numbers.start, numbers.stop)[:, None] >> np.arange(len(bits)) & 1
    return np.asarray(chosen @ bits)
