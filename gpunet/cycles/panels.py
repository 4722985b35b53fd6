"""One large network that stays where it is, and is read a panel at a time.

The array may be of any real dtype, memory-mapped, or on another device than the one that computes.
Its checks, its feature and its centring are all applied to each panel as it is read.
"""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from gpunet.cycles.evaluation import progress
from gpunet.matrices import first_true, not_finite, not_symmetric, rounding_of
from gpunet_backends import Array, Backend, backend_of
from gpunet_backends.memory import require_memory
from gpunet_backends.portable.dense import row_products

R = TypeVar("R")

_FEWEST_ROWS = 8
_THIN_PANELS = 8  # that one worker holds at once, with their temporaries
_WIDE_SHARE = 5  # a wide panel is at most this fraction of the matrix
_BYTES_PER_COPY = 2**25


def moved(a: Array, backend: Backend) -> Array:
    """The array on `backend`, which may be where it is already."""
    home = backend_of(a)
    return a if home.xp is backend.xp else backend.asarray(home.to_host(a))


class _Survey(NamedTuple):
    lowest: float
    highest: float
    gap: float = 0.0
    widest: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class Panels:
    """A symmetric matrix of finite values, with a diagonal that is never used."""

    backend: Backend
    a: Array
    thin: int
    """The rows of a panel that is read again and again."""
    wide: int
    """The columns of a panel that is held meanwhile."""
    lowest: float = math.nan
    highest: float = math.nan
    averaged: bool = False
    """Whether the array's two triangles differ by rounding."""
    maps: tuple[Callable[[Array], Array], ...] = ()
    """Elementwise functions from the weights to the values, applied in turn."""

    @classmethod
    def checked(cls, a: Array, backend: Backend, place: tuple[int, ...] = ()) -> Self:
        """The (n, n) weights, which stand at `place` in their stack, if finite and symmetric."""
        n, home = a.shape[0], backend_of(a)
        rounding = rounding_of(home, a)
        panels = cls(backend, a, *_sizes(backend, n))
        if home.xp is not backend.xp and 2 * 8 * n * n < backend.free_bytes():
            panels = cls(backend, panels._fetched(range(n), range(n)), *_sizes(backend, n))
        found = panels.over_rows(lambda rows: panels._survey(rows, place))
        lowest, highest = min(s.lowest for s in found), max(s.highest for s in found)
        gap, (i, j) = max((s.gap, s.widest) for s in found)
        if gap > rounding * max(highest, -lowest):
            raise not_symmetric((*place, i, j), float(a[i, j]), float(a[j, i]))
        return replace(panels, lowest=lowest, highest=highest, averaged=gap > 0)

    @property
    def n(self) -> int:
        return int(self.a.shape[0])

    @property
    def size(self) -> float:
        """The largest magnitude among the values."""
        return max(self.highest, -self.lowest)

    def mapped(self, function: Callable[[Array], Array]) -> Self:
        """An elementwise function of the values, which must raise if it is not finite."""
        xp, panels = self.backend.xp, replace(self, maps=(*self.maps, function))

        def extremes(rows: range) -> tuple[float, float]:
            values = panels.filled(rows, range(rows.stop))
            return float(xp.min(values)), float(xp.max(values))

        lowest, highest = zip(*self.over_rows(extremes), strict=True)
        return replace(panels, lowest=min(lowest), highest=max(highest))

    def centred(self) -> tuple[Self, float]:
        """Values that are not constant, less their mean and in some unit; and their deviation."""
        xp, panels = self.backend.xp, self
        if not 2.0**-100 < self.size < 2.0**100:  # so that four of them multiply in range
            panels = self._then(operator.truediv, self.size)
        # Many values' mean is near enough to that of all for the squares to keep their digits.
        pivot = float(xp.mean(panels.filled(range(self.n)[-self.thin :], range(self.n))))
        near = panels._then(operator.sub, pivot)

        def sums(rows: range) -> Array:
            x = near.panel(rows, range(rows.stop), operator.gt)[None, ...]
            return xp.stack([xp.sum(x), xp.sum(row_products(self.backend, x, x))])

        totals = self.backend.to_host(xp.sum(xp.stack(self.over_rows(sums)), axis=0))
        rest, second = map(float, totals / math.comb(self.n, 2))
        deviation = math.sqrt(second - rest**2)
        if abs(pivot) > 100 * deviation:  # one float cannot then hold the mean closely enough
            return near._then(operator.sub, rest), deviation
        return panels._then(operator.sub, pivot + rest), deviation

    def whole(self) -> Array:
        """All the values, with a zero diagonal: (1, n, n)."""
        xp, n = self.backend.xp, self.n
        matrix = xp.empty((1, n, n), dtype=xp.float64, device=self.backend.device)

        def fill(rows: range) -> None:
            matrix[0, rows.start : rows.stop, :] = self.panel(rows, range(n), operator.ne)

        self.over_rows(fill)
        return matrix

    def panel(self, rows: range, columns: range, keep: Any, elsewhere: float = 0.0) -> Array:
        """A new float64 array of values. Among nodes in both ranges, only where ``keep(i, j)``."""
        with np.errstate(all="ignore"):
            x = self._weights(rows, columns)
            if not all(isinstance(function, _Arithmetic) for function in self.maps):
                x = self._masked(self._copy(x), rows, columns, operator.ne, self._any_weight)
            for function in self.maps or [self._copy]:
                x = function(x)
        return self._masked(x, rows, columns, keep, elsewhere)

    def filled(self, rows: range, columns: range) -> Array:
        """A panel with one of the other values on the diagonal."""
        other = float(self.panel(range(1, 2), range(1), operator.ne)[0, 0])
        return self.panel(rows, columns, operator.ne, other)

    def over_rows(self, work: Callable[[range], R]) -> list[R]:
        """`work` on the rows of each thin panel."""
        with progress(self.backend, self.n, 2e-9 * self.n**2 * self.backend.speed) as advance:
            return self.each(work, spans(self.n, self.thin), lambda rows: advance(len(rows)))

    def each(
        self, work: Callable[[range], R], items: Sequence[range], done: Callable[[range], object]
    ) -> list[R]:
        """`work` on each item, on all cores. One queue of large panels is enough to fill a GPU."""
        results: list[R] = []

        def keep(result: R) -> None:
            done(items[len(results)])
            results.append(result)

        if self.backend.speed == 1 and backend_of(self.a).xp is self.backend.xp:
            self.backend.for_each(work, items, keep)
        else:
            for item in items:
                keep(work(item))
        return results

    def _survey(self, rows: range, place: tuple[int, ...]) -> _Survey:
        xp, columns = self.backend.xp, range(rows.stop)
        if not math.isfinite(self._any_weight):
            raise not_finite((*place, 1, 0), self._any_weight)
        lower = self.panel(rows, columns, operator.ne, self._any_weight)
        upper = self.panel(columns, rows, operator.ne, self._any_weight).mT
        found = _Survey(float(xp.min(lower)), float(xp.max(lower)))
        differs = xp.max(xp.astype(lower != upper, xp.int8))  # as a NaN does from itself
        if math.isfinite(found.lowest) and math.isfinite(found.highest) and not differs:
            return found
        for side, order in ((lower, 1), (upper, -1)):
            if (at := first_true(self.backend, ~xp.isfinite(side))) is not None:
                raise not_finite((*place, *(rows[at[0]], at[1])[::order]), float(side[at]))
        lower, upper = lower / 2, upper / 2
        gaps, mean = xp.abs(lower - upper), lower + upper
        i, j = divmod(int(xp.argmax(xp.reshape(gaps, (-1,)))), rows.stop)
        entry = max(rows[i], j), min(rows[i], j)
        return _Survey(float(xp.min(mean)), float(xp.max(mean)), float(gaps[i, j]), entry)

    @functools.cached_property
    def _any_weight(self) -> float:
        return float(self._weights(range(1, 2), range(1))[0, 0])

    def _then(self, operation: Callable[[Array, float], Array], number: float) -> Self:
        return replace(self, maps=(*self.maps, _Arithmetic(operation, number)))

    def _copy(self, x: Array) -> Array:
        return self.backend.xp.asarray(x, copy=True)

    def _weights(self, rows: range, columns: range) -> Array:
        xp = self.backend.xp
        x = xp.astype(self._fetched(rows, columns), xp.float64, copy=False)
        if not self.averaged:
            return x
        return x / 2 + xp.astype(self._fetched(columns, rows), xp.float64, copy=False).mT / 2

    def _fetched(self, rows: range, columns: range) -> Array:
        """Entries of the array in their own dtype. Copies go in pieces, by several workers."""
        backend, part = self.backend, self.a[rows.start : rows.stop, columns.start : columns.stop]
        pieces = spans(len(rows), max(1, _BYTES_PER_COPY // (8 * len(columns))))
        if backend_of(part).xp is backend.xp or len(pieces) == 1:
            return moved(part, backend)
        dtype = moved(part[:1, :1], backend).dtype
        x = backend.xp.empty(part.shape, dtype=dtype, device=backend.device)

        def copy(piece: range) -> None:
            x[piece.start : piece.stop, :] = moved(part[piece.start : piece.stop, :], backend)

        backend.for_each(copy, pieces, lambda _: None)
        return x

    def _masked(self, x: Array, rows: range, columns: range, keep: Any, elsewhere: float) -> Array:
        xp = self.backend.xp
        start, stop = max(rows.start, columns.start), min(rows.stop, columns.stop)
        if start < stop:
            square = tuple(slice(start - side.start, stop - side.start) for side in (rows, columns))
            nodes = xp.arange(stop - start, dtype=xp.int32, device=self.backend.device)
            x[square] = xp.where(keep(nodes[:, None], nodes), x[square], elsewhere)
        return x


@dataclass(frozen=True)
class _Arithmetic:
    """A map that, unlike a user's function, can be shown whatever is on the diagonal."""

    operation: Callable[[Array, float], Array]
    number: float

    def __call__(self, x: Array) -> Array:
        return self.operation(x, self.number)


def spans(n: int, size: int) -> list[range]:
    """``range(n)`` in pieces, the last and costliest first so that workers finish together."""
    return [range(start, min(start + size, n)) for start in range(0, n, size)][::-1]


def _sizes(backend: Backend, n: int) -> tuple[int, int]:
    """The panels that keep products efficient, or else the largest that fit."""
    # A thin panel wastes less beyond the diagonal, but takes a GPU longer to read than to multiply.
    thin = 1024 if backend.speed > 1 else min(max(96, n // 256 * 16), 480)
    row_bytes = 8 * n * _THIN_PANELS * (backend.workers if backend.speed == 1 else 1)
    job, cure = f"reading {n:,} nodes by blocks", "free some memory, or pass a sparse matrix"
    require_memory(backend, 2 * _FEWEST_ROWS * row_bytes, job, cure)
    half = backend.free_bytes() // 2
    thin = max(_FEWEST_ROWS, min(thin, half // row_bytes // 8 * 8))
    columns = min(n // _WIDE_SHARE + thin // 2, half // (8 * n * _THIN_PANELS // 2))
    return thin, max(1, columns // thin) * thin
