"""A function of a random word, as cubic pieces. Every law of weights is drawn through one.

The top 31 bits of a word are its *position*, which stands for the probability
(position + ½) / 2**31.
"""

import functools
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpunet_backends.backend import Array, Backend

T = TypeVar("T")

POSITIONS = 2**31
OCTAVES = 31
PIECES_PER_OCTAVE = (2, 4, 8, 16)
"""Tables on these dyadic grids are read without a search, and the coarser the faster."""


@dataclass(frozen=True, eq=False)
class Table:
    """A piecewise cubic. Piece p has ``coefficients[p]``, constant first, in position − start.

    A table of steps may hold the constants alone, since it can have millions of pieces.
    """

    starts: NDArray[np.int64]
    coefficients: NDArray[np.float64]

    @classmethod
    def of_steps(cls, starts: NDArray[np.int64], values: NDArray[Any]) -> "Table":
        """The table that is constant on each piece."""
        return cls(starts, np.asarray(values, np.float64)[:, None])

    @property
    def is_steps(self) -> bool:
        """Whether every piece is constant."""
        return not self.coefficients[:, 1:].any()

    def __call__(self, positions: Array, backend: Backend | None = None) -> Array:
        """The values at int64 `positions`, which are NumPy's unless a backend is given."""
        xp, asarray = (np, np.asarray) if backend is None else (backend.xp, backend.asarray)
        starts, flat = asarray(self.starts), xp.reshape(positions, (-1,))
        piece = xp.searchsorted(starts, flat, side="right") - 1
        c = xp.take(asarray(self.coefficients), piece, axis=0)
        if c.shape[1] == 1:
            return xp.reshape(c, positions.shape)
        t = xp.astype(flat - xp.take(starts, piece), xp.float64)
        return xp.reshape(c[:, 0] + t * (c[:, 1] + t * (c[:, 2] + t * c[:, 3])), positions.shape)


@dataclass(frozen=True, eq=False)
class Tables:
    """Several tables, of which each draw reads one."""

    each: tuple[Table, ...]

    def joined(self, dtype: type = np.float64) -> Table:
        """One table of whole cubics in `dtype`, with table t at the positions from t · 2**31 on."""
        starts = np.concatenate([table.starts + t * POSITIONS for t, table in enumerate(self.each)])
        cubics: NDArray[Any] = np.zeros((len(starts), 4), dtype)
        ends = np.cumsum([len(table.starts) for table in self.each])
        for rows, table in zip(np.split(cubics, ends[:-1]), self.each, strict=True):
            rows[:, : table.coefficients.shape[1]] = table.coefficients
        return Table(starts, cubics)

    def __call__(self, which: Array, positions: Array, backend: Backend | None = None) -> Array:
        """The value of table `which` at each of the `positions`. Both are int64."""
        return self.joined()(positions + which * POSITIONS, backend)


def cached_while_alive(function: Callable[..., T]) -> Callable[..., T]:
    """Remember the last results of ``function(tables, ...)``, but none longer than its tables."""

    @functools.lru_cache(maxsize=64)
    def remembered(tables: weakref.ref[Any], *rest: Any) -> weakref.WeakKeyDictionary[Any, T]:
        return weakref.WeakKeyDictionary({tables(): function(tables(), *rest)})

    return lambda tables, *rest: remembered(weakref.ref(tables), *rest)[tables]


def octave_edges(pieces: int) -> NDArray[np.float64]:
    """Where the pieces of a tail begin, in units of 2**-32 of probability: (OCTAVES, pieces)."""
    return np.asarray(2.0 ** np.arange(OCTAVES)[:, None] * (1 + np.arange(pieces) / pieces))


@functools.cache
def dyadic_starts(pieces: int) -> NDArray[np.int64]:
    """The grid that cuts each halving of either tail's probability into equal `pieces`."""
    lower = np.ceil((octave_edges(pieces).ravel() - 1) / 2).astype(np.int64)
    starts = np.unique(np.concatenate([lower, [POSITIONS // 2], POSITIONS - lower[lower > 0]]))
    starts.flags.writeable = False
    return starts
