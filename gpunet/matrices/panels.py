"""One large network that stays where it is, and is read a panel at a time.

The array may be of any real dtype, memory-mapped, or on another device than the one that computes.
Its checks, its feature and its centring are all applied to each panel as it is read.
"""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from gpunet._core.arrays import first_true, moved, power_of_two
from gpunet._core.batches import progress
from gpunet._core.pairs import not_finite, not_symmetric, rounding_of
from gpunet_backends import Array, Backend, backend_of
from gpunet_backends.memory import require_memory
from gpunet_backends.portable.panels import Side, masked_panel, panel_sums, survey_panel

R = TypeVar("R")

_FEWEST_ROWS = 8
_THIN_PANELS = 8  # that one worker holds at once, with their temporaries
_WIDE_SHARE = 5  # a wide panel is at most this fraction of the matrix
_BYTES_PER_COPY = 2**25


class UnobservedPairError(Exception):
    """A pair is NaN in both directions, which panels cannot leave out."""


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
    shift: float = 0.0
    """What is then subtracted."""

    @classmethod
    def checked(cls, a: Array, backend: Backend, place: tuple[int, ...] = ()) -> Self:
        """The (n, n) weights, which stand at `place` in their stack, if finite and symmetric."""
        n, home = a.shape[0], backend_of(a)
        rounding = rounding_of(home, a)
        panels = cls(backend, a, *_sizes(backend, n))
        if home.xp is not backend.xp and 2 * 8 * n * n < backend.free_bytes():  # copy it only once
            panels = cls(backend, panels._fetched(range(n), range(n)), *_sizes(backend, n))
        found = panels._surveys(place)
        lowest, highest = min(s.lowest for s in found), max(s.highest for s in found)
        gap, (i, j) = max((s.gap, s.widest) for s in found)
        if gap > rounding * max(highest, -lowest):
            raise not_symmetric((*place, i, j), float(a[i, j]), float(a[j, i]))
        return replace(panels, lowest=lowest, highest=highest, averaged=gap > 0)

    @property
    def n(self) -> int:
        return int(self.a.shape[0])

    @property
    def xp(self) -> Any:
        return self.backend.xp

    @property
    def size(self) -> Array:
        """The largest magnitude among the values."""
        return self.backend.asarray(np.asarray(max(self.highest, -self.lowest)))

    def standardised(self) -> Self:
        """(x − mean) / deviation, unless the values are all equal."""
        if self.lowest == self.highest:
            return self
        centred, deviation = self.centred()
        return centred.mapped(lambda x: x / deviation)

    def ranked(self) -> Self:
        raise TypeError("ranks need all the weights at once, so they are never read by panels")

    def mapped(self, function: Callable[[Array], Array]) -> Self:
        """An elementwise function of the values, which must raise if it is not finite."""
        xp, panels = self.xp, self._then(function)

        def extremes(rows: range) -> Array:
            values = panels._values(rows, range(rows.stop))
            return xp.stack([-xp.min(values), xp.max(values)])

        lowest, highest = self.gathered(extremes).max(axis=0) * [-1, 1]
        return replace(panels, lowest=float(lowest), highest=float(highest))

    def centred(self) -> tuple[Self, float]:
        """Values that are not constant, less their mean and in some unit; and their deviation."""
        n, panels, size = self.n, self, float(self.size)
        if not 2.0**-100 < size < 2.0**100:  # so that four of them multiply in range
            unit = float(power_of_two(np, size))
            panels = self._then(lambda x: x / unit)

        def sums(shift: float, rows: range) -> Array:
            return panel_sums(self.backend, panels._values(rows, range(rows.stop)), shift)

        # Many values' mean is near enough to that of all for the squares to keep their digits.
        last = range(n)[-self.thin :]
        pivot = float(sums(0.0, last)[0]) / sum(last)
        totals = self.gathered(functools.partial(sums, pivot)).sum(axis=0)
        rest, second = map(float, totals / math.comb(n, 2))
        deviation = math.sqrt(second - rest**2)
        if abs(pivot) > 100 * deviation:  # one float cannot then hold the mean closely enough
            return replace(panels._then(lambda x: x - pivot), shift=rest), deviation
        return replace(panels, shift=pivot + rest), deviation

    def whole(self) -> Array:
        """All the values, with a zero diagonal: (1, n, n)."""
        xp, n = self.backend.xp, self.n
        matrix = xp.empty((1, n, n), dtype=xp.float64, device=self.backend.device)

        def fill(rows: range) -> None:
            matrix[0, rows.start : rows.stop, :] = self.panel(rows, range(n), Side.BOTH)

        self.over_rows(fill)
        return matrix

    def panel(self, rows: range, columns: range, keep: Side) -> Array:
        """A new float64 array of values. Among nodes in both ranges, 0 where they are not kept."""
        offset = rows.start - columns.start
        return masked_panel(
            self.backend, self._values(rows, columns), offset, keep, self.shift, 0.0
        )

    def gathered(self, work: Callable[[range], Array]) -> NDArray[np.float64]:
        """`over_rows`, stacked and on the host."""
        return self.backend.to_host(self.backend.xp.stack(self.over_rows(work)))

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

    def _surveys(self, place: tuple[int, ...]) -> list[_Survey]:
        def quick(rows: range) -> Array:
            before = range(rows.stop)
            return survey_panel(
                self.backend, self._weights(rows, before), self._weights(before, rows)
            )

        return [
            _Survey(-float(found[1]), float(found[2]))
            if found[0] == 0 and np.isfinite(found).all()
            else self._close_survey(rows, place)
            for rows, found in zip(spans(self.n, self.thin), self.gathered(quick), strict=True)
        ]

    def _close_survey(self, rows: range, place: tuple[int, ...]) -> _Survey:
        """Find the entry that is not finite, or else the one furthest from its mirror image."""
        xp, columns = self.backend.xp, range(rows.stop)
        lower, upper = self._filled(rows, columns), self._filled(columns, rows).mT
        if xp.any(xp.isnan(lower) & xp.isnan(upper)):
            raise UnobservedPairError
        if not math.isfinite(self._any_weight):
            raise not_finite((*place, 1, 0), self._any_weight)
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

    def _then(self, function: Callable[[Array], Array]) -> Self:
        shifted = (lambda x: function(x - self.shift)) if self.shift else function
        return replace(self, maps=(*self.maps, shifted), shift=0.0)

    @np.errstate(all="ignore")
    def _values(self, rows: range, columns: range) -> Array:
        """The values before the shift. Without maps, this may be a view of the array itself."""
        x = self._filled(rows, columns) if self.maps else self._weights(rows, columns)
        for function in self.maps:
            x = function(x)
        return x

    def _filled(self, rows: range, columns: range) -> Array:
        """The weights with one of them on the diagonal, so that a function sees nothing else."""
        x, offset = self._weights(rows, columns), rows.start - columns.start
        return masked_panel(self.backend, x, offset, Side.BOTH, 0.0, self._any_weight)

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


def spans(n: int, size: int) -> list[range]:
    """``range(n)`` in pieces, the last and costliest first so that workers finish together."""
    return [range(start, min(start + size, n)) for start in range(0, n, size)][::-1]


def _sizes(backend: Backend, n: int) -> tuple[int, int]:
    """The panels that keep products efficient, or else the largest that fit."""
    # Thin panels waste less beyond the diagonal and spread over more cores, but a GPU needs rows.
    at_once = backend.workers if backend.speed == 1 else 1
    thin = min(max(96, n // max(24, 4 * at_once)), 480) if backend.speed == 1 else 1024
    row_bytes = 8 * n * _THIN_PANELS * at_once
    job, cure = f"reading {n:,} nodes by blocks", "free some memory, or pass a sparse matrix"
    require_memory(backend, 2 * _FEWEST_ROWS * row_bytes, job, cure)
    half = backend.free_bytes() // 2
    thin = max(_FEWEST_ROWS, min(thin, half // row_bytes) // 8 * 8)
    columns = min(max(n // _WIDE_SHARE + thin // 2, 2 * thin), half // (8 * n * _THIN_PANELS // 2))
    return thin, max(1, columns // thin) * thin
