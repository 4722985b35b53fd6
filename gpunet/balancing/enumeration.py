"""Exact moments of any statistic, from all 4^N points of the sample space.

The points of a disagreement class are equally likely, so the statistic is summed over each class
once, and every model then only weighs those sums. The pairs of nodes fall into three groups:

* the first four, whose 256 points are the rows of `flip_sums`;
* the next few, whose classes are the columns of one batch;
* the rest, whose classes number the batches.

Classes are numbered in base 3, with the digits 0, 1 and 2 for the paper's 0, ⋆ and 1.
"""

import functools
import math
from collections.abc import Callable
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from gpunet.balancing.bits import OnBits, unpack
from gpunet.balancing.costs import exponential
from gpunet.balancing.edges import Statistic, call, seconds_per_call
from gpunet.batches import run_in_batches
from gpunet_backends import Array, Backend
from gpunet_backends.portable.flips import flip_sums, flip_sums_of

_ROW_PAIRS = 4
_MOST_COLUMN_PAIRS = 10
_MOST_WEIGHTS = 2**22
_MODELS_AT_ONCE = 2**14
_WORTH_COMPILING = 2**18  # points


def enumeration_cost(statistic: Statistic, pairs: int, models: int) -> Decimal:
    """A rough time for `enumerate_moments` on one core."""
    passes = -(-models // _MODELS_AT_ONCE)
    weighing = 5e-10 * models * 0.75 ** max(0, pairs - _ROW_PAIRS)
    return exponential(2 * pairs, passes * seconds_per_point(statistic, pairs) + weighing)


def seconds_per_point(statistic: Statistic, pairs: int) -> float:
    """A rough cost of the statistic within an enumeration."""
    if isinstance(statistic, OnBits):
        return 5e-10 + 1e-11 * len(statistic.program(pairs))
    return seconds_per_call(pairs)


def enumerate_moments(
    backend: Backend, statistic: Statistic, chances: NDArray[np.float64], *, balanced: bool = False
) -> NDArray[np.float64]:
    """The mean and variance (2, models) of the statistic, or of its `balanced` statistic.

    `chances` is (models, N, 3): each pair's q₀, q⋆ and q₁.
    """
    sums = _summing(backend, statistic, chances.shape[1])
    parts = [
        _moments(backend, sums, chances[start : start + _MODELS_AT_ONCE], balanced)
        for start in range(0, len(chances), _MODELS_AT_ONCE)
    ]
    return np.concatenate(parts, axis=1)


def _summing(
    backend: Backend, statistic: Statistic, pairs: int
) -> Callable[[Array, Array, float], Array]:
    """`flip_sums` of this statistic, as a function of the rows, the columns and the centre."""
    if isinstance(statistic, OnBits) and 4**pairs >= _WORTH_COMPILING:
        return functools.partial(flip_sums, backend, statistic.program(pairs))
    xp = backend.xp

    def on_words(x: Array, y: Array) -> Array:
        vectors = (unpack(backend, xp.reshape(words, (-1,)), pairs) for words in (x, y))
        return xp.reshape(call(statistic, *vectors), x.shape)

    at_once = backend.batch_bytes() // (32 * pairs)
    return functools.partial(flip_sums_of, backend, on_words, at_once=at_once)


def _moments(
    backend: Backend,
    sums_of: Callable[[Array, Array, float], Array],
    chances: NDArray[np.float64],
    balanced: bool,
) -> NDArray[np.float64]:
    xp = backend.xp
    models, pairs, _ = chances.shape
    low = min(_ROW_PAIRS, pairs)
    most_columns = min(backend.batch_bytes() // 2**13, _MOST_WEIGHTS // models)
    high = min(pairs, low + _MOST_COLUMN_PAIRS, low + int(math.log(most_columns, 3)))

    # Sums are taken about the value at a likely point, so the variance does not cancel.
    likeliest = backend.asarray(_words(chances[0].argmax(axis=1)) * [[1], [1], [0]])
    centre = float(sums_of(xp.zeros_like(likeliest[:2, :]), likeliest, 0.0)[0, 0, 0])

    points, row_classes = _points(low)
    rows, columns = backend.asarray(points), backend.asarray(_classes(low, high))
    row_chances = backend.asarray(_class_chances(chances[:, :low])[:, row_classes])
    column_chances = backend.asarray(_class_chances(chances[:, low:high]))
    totals: dict[int, NDArray[np.float64]] = {}

    def work(batch: slice) -> None:
        total = totals[batch.start] = np.zeros((2, models))
        for number in range(batch.start, batch.stop):
            digits = number // 3 ** np.arange(pairs - high) % 3
            these = columns | backend.asarray(_words(digits) << high) if number else columns
            sums = sums_of(rows, these, centre)
            if balanced:
                sizes = 2.0 ** np.bitwise_count(backend.to_host(these[2, :]))
                sums = _averaged_over_classes(backend, sums[0, ...], sizes, row_classes)
            weighed = xp.sum((column_chances @ sums) * row_chances, axis=-1)
            chance = chances[:, np.arange(high, pairs), digits].prod(axis=1)
            total += chance * backend.to_host(weighed)

    batches = 3 ** (pairs - high)
    run_in_batches(backend, work, batches, -(-batches * (models + 32) // 2**22), unit="batches")
    shifted, squares = np.sum([totals[start] for start in sorted(totals)], axis=0)
    return np.stack([centre + shifted, np.maximum(squares - shifted**2, 0)])


def _averaged_over_classes(
    backend: Backend, totals: Array, sizes: NDArray[np.float64], row_classes: NDArray[np.int64]
) -> Array:
    """The two sums that the balanced statistic would have given."""
    same = row_classes[:, None] == row_classes
    totals = totals @ backend.asarray(same / same.sum(axis=0))
    return backend.xp.stack([totals, totals * totals / backend.asarray(sizes[:, None])])


def _words(digits: NDArray[np.int64]) -> NDArray[np.int64]:
    """The columns (3, classes) of `flip_sums` for digits (classes, pairs)."""
    bits = np.stack([digits > 0, digits == 2, digits == 1])
    return np.reshape(bits @ (1 << np.arange(digits.shape[-1])), (3, -1))


@functools.cache
def _classes(low: int, high: int) -> NDArray[np.int64]:
    """The columns of all classes of the pairs from `low` to `high`."""
    count = high - low
    return _words(np.arange(3**count)[:, None] // 3 ** np.arange(count) % 3) << low


@functools.cache
def _points(pairs: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The x and y (2, points) of all points of the first `pairs`, and each one's class."""
    points = np.indices((2**pairs, 2**pairs)).reshape(2, -1)
    digits = (points[..., None] >> np.arange(pairs) & 1).sum(axis=0)
    return points, digits @ 3 ** np.arange(pairs)


def _class_chances(chances: NDArray[np.float64]) -> NDArray[np.float64]:
    """The probability (models, classes) of one point of each class."""
    product = np.ones((len(chances), 1))
    for pair in chances.swapaxes(0, 1):
        product = (pair[:, :, None] * product[:, None, :]).reshape(len(chances), -1)
    return product
