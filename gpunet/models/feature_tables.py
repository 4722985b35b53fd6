"""A feature of some laws as tables of its own, so that kernels go from word to feature in one step.

Composing happens here in float64, with the centring and scaling. So thresholds become cuts on
the integer word, and neither the unit nor the origin of the weights reaches a kernel.
"""

import bisect
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from gpunet._core.aliases import Floats
from gpunet._core.arrays import power_of_two
from gpunet.laws.fitting import fit_table, with_steps_joined
from gpunet.matrices.features import Feature
from gpunet_backends.portable.tables import (
    PIECES_PER_OCTAVE,
    POSITIONS,
    Table,
    Tables,
    dyadic_starts,
)

_TOLERANCE = 2e-4  # at its worst point, a piece errs as much as float16 does on average
# The signal is x = √n (the range of the laws' means) / 2 sd. Errors that all push it one way, as
# those of rounded atoms do, never average out. Past this, most replicates would need redoing.
MOST_DRIFT = 3e-4
# A heavy tail has millions of steps. Rounded to this many bits, which is within the tolerance,
# most of them join up.
_MANY_STEPS, _BITS = 2**17, 13


class FeatureTables(NamedTuple):
    """The tables, the laws' signal, and how far fitting and rounding move that."""

    tables: Tables
    signal: float
    drift: float


class Typical:
    """As many evenly spaced draws of each law as a network of n nodes has pairs, within limits.

    With heavy tails, a typical replicate's mean and spread are far from the law's own.
    """

    def __init__(self, n: int, shares: tuple[float, ...]) -> None:
        count = min(max(n * (n - 1) // 2, 64), max(2**14, 16 * n))
        self.positions = ((np.arange(count) + 0.5) * (POSITIONS / count)).astype(np.int64)
        self._n, self._shares = n, np.array(shares)

    def values(self, tables: Sequence[Table], dtype: type = float) -> Floats:
        """Each table's draws, rounded to `dtype`: (tables, draws)."""
        return np.array([table(self.positions) for table in tables]).astype(dtype).astype(float)

    def pooled(self, values: Floats) -> tuple[float, float]:
        """The mean and the deviation of such values, with each law in its share of pairs."""
        mean = float(self._shares @ values.mean(axis=1))
        return mean, math.sqrt(self._shares @ ((values - mean) ** 2).mean(axis=1))

    def unless_drifting(
        self, tables: Sequence[Table], exact: Floats, rounded: Floats
    ) -> FeatureTables | None:
        """The tables, if the features that they give have nearly the `exact` ones' signal."""
        signals = self.signals(exact)
        signal, drift = np.ptp([signals, self.signals(rounded) - signals], 1).tolist()
        is_near = drift <= MOST_DRIFT * max(1, signal)
        return FeatureTables(Tables(tuple(tables)), signal, drift) if is_near else None

    def signals(self, values: Floats) -> Floats:
        """Each law's mean, in units in which their range is the signal."""
        deviation = self.pooled(values)[1] or 1
        return np.asarray(math.sqrt(self._n) * values.mean(axis=1) / 2 / deviation)


@np.errstate(all="ignore")
def feature_tables(
    laws: Tables, feature: Feature, n: int, pair_shares: tuple[float, ...], dtype: type
) -> FeatureTables | None:
    """An elementwise feature of each law, standardised, or None if `dtype` cannot stand for it."""
    each, typical = laws.each, Typical(n, pair_shares)
    if (scores := _scores(each, feature, typical)) is None:
        return None
    exact = np.array([scores(x) for x in typical.values(each)])
    floor = float(np.median(np.abs(exact)))
    if feature.threshold is None:
        candidates = fitting_tables(each, scores, floor)
    else:
        candidates = iter([[_dichotomised(law, feature.threshold, scores) for law in each]])
    for tables in candidates:
        if callable(feature.transform) and not _fits_everywhere(tables, each, scores, floor):
            continue
        if found := typical.unless_drifting(tables, exact, typical.values(tables, dtype)):
            return found
    return None


def exact_units(values: Floats, mean: float, deviation: float) -> tuple[float, float]:
    """A centre and a unit, near `mean` and `deviation`, in which discrete values have few bits.

    Binary weights and small counts, in any unit, are then exact in float16, and so are their
    products' sums in float32. Otherwise equal weights' equal rounding errors would pile up.
    """
    ordered = np.sort(values, axis=None)
    origin, gaps = ordered[len(ordered) // 2], np.diff(ordered)
    step = gaps[gaps > deviation / 1024].min(initial=np.inf)
    unit = step * 2.0 ** round(math.log2(deviation / step)) if step < np.inf else deviation
    return origin + round((mean - origin) / unit * 128) / 128 * unit, unit


def _scores(
    laws: tuple[Table, ...], feature: Feature, typical: Typical
) -> Callable[[Floats], Floats] | None:
    """The function from a weight to its standardised feature."""
    # Very sparse laws look constant, but for their ends.
    for positions in (typical.positions, np.array([0, POSITIONS - 1])):
        x = feature.transformed(np, np.array([law(positions) for law in laws]))
        size = np.abs(x).max()
        y = feature.powers(np, x, size)
        if np.ptp(y) > 0:
            break
    if not np.isfinite(y).all() or np.ptp(y) == 0:
        return None
    scale = power_of_two(np, np.abs(y).max())
    mean, deviation = typical.pooled(y / scale)
    if deviation == 0:
        return None
    centre, unit = exact_units(
        y / scale, mean if positions is typical.positions else y[0, 0] / scale, deviation
    )
    return lambda x: (feature.powers(np, feature.transformed(np, x), size) / scale - centre) / unit


def _fits_everywhere(
    tables: list[Table], laws: tuple[Table, ...], scores: Callable[[Floats], Floats], floor: float
) -> bool:
    """A user's function may have features that fall between the points checked in fitting."""
    positions = np.arange(2**12, POSITIONS, 2**13)
    truths = (scores(law(positions)) for law in laws)
    return all(
        np.all(np.abs(table(positions) - truth) <= 2 * _allowed(truth, floor))
        for table, truth in zip(tables, truths, strict=True)
    )


def _dichotomised(law: Table, threshold: float, scores: Callable[[Floats], Floats]) -> Table:
    cut = bisect.bisect_right(range(POSITIONS), threshold, key=lambda at: law(np.array(at)))
    starts = np.unique([0, cut % POSITIONS])
    return Table.of_steps(starts, scores(law(starts)))


def fitting_tables(
    laws: tuple[Table, ...], scores: Callable[[Floats], Floats], floor: float
) -> Iterator[list[Table]]:
    """Tables of the laws' scores, the quickest to read first. Errors shrink down to a `floor`."""

    def allowed(values: Floats, _: int = 0) -> Floats:
        return _allowed(values, floor)

    def on_grid(law: Table, pieces: int) -> Table | None:
        table = fit_table(lambda at: scores(law(at)), dyadic_starts(pieces), allowed, refine=False)
        truth = scores(law(law.starts))  # the law's own pieces crowd where it has narrow features
        fits = table is not None and np.all(np.abs(table(law.starts) - truth) <= allowed(truth))
        return table if fits else None

    def on_own_pieces(law: Table) -> Table | None:
        if law.is_steps:
            values = scores(law.coefficients[:, 0])
            if len(values) > _MANY_STEPS:
                fractions, exponents = np.frexp(values)
                values = np.ldexp(np.rint(fractions * 2**_BITS), exponents - _BITS)
            return with_steps_joined(Table.of_steps(law.starts, values))
        return fit_table(lambda at: scores(law(at)), law.starts, lambda y, _: allowed(y) / 16)

    grids = () if any(law.is_steps for law in laws) else PIECES_PER_OCTAVE
    fits: list[Callable[[Table], Table | None]] = [partial(on_grid, pieces=p) for p in grids]
    for fit in (*fits, on_own_pieces):  # cached, since a pooled model has one law twice
        tables = [table for table in takewhile(bool, map(cache(fit), laws)) if table]
        if len(tables) == len(laws):
            yield tables


def _allowed(values: Floats, floor: float) -> Floats:
    return np.asarray(_TOLERANCE * np.maximum(np.abs(values), floor))
