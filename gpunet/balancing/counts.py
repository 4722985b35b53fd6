"""Statistics that see two graphs only through the counts of their edges."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from array_api_compat import array_namespace

from gpunet._core.arrays import unwrapped
from gpunet.balancing.vectors import edge_vectors, name_of, of_one_shape
from gpunet_backends import Array, Backend, backend_of
from gpunet_backends.portable.overlaps import count_ones

EVERY_SPLIT = 20.0
"""The `reach` of `OnCounts.splits` that drops nothing: beyond it, probabilities underflow."""
_WORTH_A_KERNEL = 2**12  # with fewer entries, compiling would take longer than it saves


class Counts(NamedTuple):
    """How many of the `pairs` (N) are edges of both graphs, or of one alone: float64 arrays."""

    both: Array
    first_only: Array
    second_only: Array
    pairs: int

    @property
    def disagreements(self) -> Array:
        """Δ, the pairs that are an edge of exactly one graph."""
        return self.first_only + self.second_only

    @property
    def first(self) -> Array:
        """The edges of the first graph."""
        return self.both + self.first_only

    @property
    def second(self) -> Array:
        """The edges of the second graph."""
        return self.both + self.second_only

    @property
    def neither(self) -> Array:
        """The pairs that are an edge of neither graph."""
        return self.pairs - self.both - self.disagreements


def count_edges(x: Any, y: Any) -> Counts:
    """The counts of two edge vectors (..., N), each of shape (...)."""
    backend, x, y = of_one_shape(x, y)
    count = count_ones if math.prod(x.shape) >= _WORTH_A_KERNEL else count_ones.portable
    counts = count(backend, x, y)
    both, first, second = (unwrapped(counts[kind, ...]) for kind in range(3))
    if math.isnan(backend.xp.sum(both)):
        edge_vectors(x, y)  # raises the error that names the vector
    return Counts(both, first - both, second - both, x.shape[-1])


class OnCounts:
    """A statistic given by a formula in the `Counts`. Call it on edge vectors ``(x, y)``."""

    def __init__(self, formula: Callable[[Counts], Array], *, runs_anywhere: bool = True) -> None:
        self.formula, self.runs_anywhere = formula, runs_anywhere
        self.__name__ = type(formula).__name__  # unless the formula has a name of its own
        functools.update_wrapper(self, formula, updated=())

    def __repr__(self) -> str:
        return f"<statistic {self.__name__}>"

    def __call__(self, x: Any, y: Any) -> Array:
        return unwrapped(self.of(count_edges(x, y)))

    def of(self, counts: Counts) -> Array:
        """Evaluate the statistic on `counts`, whose arrays have one shape."""
        xp = array_namespace(counts.both)
        values = xp.astype(xp.asarray(self.formula(counts)), xp.float64, copy=False)
        return xp.broadcast_to(values, counts.both.shape) if values.ndim == 0 else values

    def splits(
        self, backend: Backend, classes: Counts, reach: float
    ) -> Iterator[tuple[Array, Array, Array]]:
        """List the values that the statistic takes within each disagreement class.

        `classes` holds one-dimensional counts, an entry for each class. A *split* is a value of
        `first_only`, which within a class is binomial(Δ, ½). Splits more than ``reach`` √Δ from
        Δ/2 are left out. By Hoeffding's bound, their probability is at most 2 exp(−2 reach²).
        Yields the indices of some classes (C,), their values (C, S) and the probabilities (S,).
        """
        from scipy.stats import binom

        xp = backend.xp
        sizes = backend.to_host(classes.disagreements)
        order = np.argsort(sizes, kind="stable")
        distinct = np.unique(sizes[order], return_index=True, return_counts=True)
        for size, start, count in zip(*distinct, strict=True):
            lowest = max(0, math.floor(size / 2 - reach * math.sqrt(size)))
            firsts = np.arange(lowest, size - lowest + 1, dtype=np.float64)
            weights = binom.pmf(firsts, size, 0.5)
            firsts, weights = (backend.asarray(v[weights > 0]) for v in (firsts, weights))
            alike = order[start : start + count]
            step = max(1, backend.batch_bytes() // (128 * firsts.shape[0]))
            for at in range(0, count, step):
                places = backend.asarray(alike[at : at + step])
                both, first = xp.broadcast_arrays(xp.take(classes.both, places)[:, None], firsts)
                values = self.of(Counts(both, first, float(size) - first, classes.pairs))
                yield places, values, weights

    def on_classes(self, backend: Backend, classes: Counts, reach: float) -> tuple[Array, Array]:
        """Compute the mean and variance within each class. The arguments are as for `splits`."""
        xp = backend.xp
        places, moments = [], []
        for some, values, weights in self.splits(backend, classes, reach):
            mean = values @ weights
            places.append(some)
            moments.append(xp.stack([mean, (values - mean[:, None]) ** 2 @ weights]))
        ordered = xp.take(xp.concat(moments, axis=1), xp.argsort(xp.concat(places)), axis=1)
        return ordered[0, :], ordered[1, :]

    def splits_per_class(self, disagreements: float, reach: float) -> float:
        """Roughly how many values `splits` gives for one class."""
        return 1 + min(disagreements, 2 * reach * math.sqrt(disagreements))

    def terms_per_class(self, disagreements: float, reach: float) -> float:
        """Roughly how many values `on_classes` computes for one class."""
        return self.splits_per_class(disagreements, reach)

    def balanced(self) -> "OnClasses":
        """The statistic's mean over each disagreement class."""
        mean = OnClasses(self._class_mean, runs_anywhere=self.runs_anywhere)
        mean.__name__ = f"balance({name_of(self)})"
        return mean

    def _class_mean(self, counts: Counts) -> Array:
        backend = backend_of(counts.both)
        xp = backend.xp
        both, first, second = (xp.reshape(count, (-1,)) for count in counts[:3])
        if both.shape[0] == 0:
            return counts.both
        mean, _ = self.on_classes(backend, Counts(both, first, second, counts.pairs), EVERY_SPLIT)
        return xp.reshape(mean, counts.both.shape)


class OnClasses(OnCounts):
    """A balanced statistic of the counts: it needs only the common edges and Δ."""

    def splits(
        self, backend: Backend, classes: Counts, reach: float
    ) -> Iterator[tuple[Array, Array, Array]]:
        places = backend.xp.arange(classes.both.shape[0], device=backend.device)
        yield places, self.of(classes)[:, None], backend.asarray([1.0])

    def on_classes(self, backend: Backend, classes: Counts, reach: float) -> tuple[Array, Array]:
        return self.of(classes), backend.xp.zeros_like(classes.both)

    def splits_per_class(self, disagreements: float, reach: float) -> float:
        return 1

    def balanced(self) -> "OnClasses":
        return self


def on_counts(formula: Callable[[Counts], Array]) -> OnCounts:
    """Make a statistic of edge vectors from a formula in the counts of their edges.

    Its exact moments and its balancing then take polynomial time, and `simulate` stores no graph.

    Parameters
    ----------
    formula : callable
        An elementwise function of one argument, whose attributes are the float64 arrays ``both``,
        ``first_only``, ``second_only``, ``neither``, ``first``, ``second`` and ``disagreements``,
        and the integer ``pairs``.

    Returns
    -------
    callable
        The statistic, which maps edge vectors x and y of shape (..., N) to (...).

    See Also
    --------
    on_bits : For a statistic of small graphs that the counts do not determine.

    Examples
    --------
    >>> from gpunet import balancing
    >>> @balancing.on_counts
    ... def shared(counts):
    ...     return counts.both / counts.pairs
    >>> float(shared([1, 1, 0, 0], [1, 0, 1, 0]))
    0.25
    """
    return OnCounts(formula, runs_anywhere=False)
