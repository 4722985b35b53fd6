"""A base measure times exp(θᵀT), as weighted points: exact for atoms, adaptive elsewhere.

SciPy's rules start from a few points, and so miss jumps that a user's T may have. For the variance
of 1{0.2 < x < 0.7} under a normal law, `cubature` errs by 5e-4 and `tanhsinh` by 4e-3 (5e-7 if run
on each cell), where this errs by 6e-14. The cells also give the distribution function, and the sums
on each side of any threshold.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special
from scipy.interpolate import PchipInterpolator

from gpunet._core.aliases import Floats
from gpunet.laws import Law
from gpunet.laws.continuous import Continuous, Function
from gpunet.limits.binning import running_sums
from gpunet.limits.charts import REACH, Chart

_CELLS, _MOST_CELLS, _MOST_ATOMS = 2**13, 2**17, 2**22
_TOLERANCE = 1e-13
_NEGLIGIBLE = 70.0  # a density is left out where its log is this far below the peak
_DECAYED = 14.0  # and it must be this far below at the ends of the line, or it diverges
_NODES, _WEIGHTS = special.roots_sh_legendre(4)


class DivergesError(ValueError):
    """The density, or the variance of T under it, has no finite integral."""


@dataclass(frozen=True)
class Tilt:
    """The factor exp(θᵀT), for `statistics` from weights (...) to T (parameters, ...)."""

    statistics: Function
    theta: Floats

    def __call__(self, x: Floats, log_base: Floats) -> tuple[Floats, Floats]:
        """The log of the tilted density at x, and T there. T is not read where the base is 0."""
        t = np.where(log_base > -np.inf, self.statistics(x), 0)
        return log_base + np.einsum("p,p...->...", self.theta, t), t


@dataclass(frozen=True)
class Points:
    """Rising weights `x`, the logs of their masses, and their sufficient statistics."""

    x: Floats
    log_masses: Floats
    statistics: Floats

    def law(self) -> Law:
        """The normalised law that the points stand for."""
        return Law.of_atoms(self.x, special.softmax(self.log_masses))

    def splitter(self, measure: Callable[["Points"], Floats]) -> Function:
        """From thresholds to the sums of `measure` on their two sides: (2, rows, thresholds)."""
        sums = running_sums(measure(self))
        return lambda thresholds: sums[..., np.searchsorted(self.x, thresholds, side="right")]


def on_atoms(tilt: Tilt, x: Floats, log_base: Floats) -> Points:
    """Tilted atoms, none of which may have an infinite mass or statistic."""
    log_masses, t = tilt(x, log_base)
    if not np.all(log_masses < np.inf):
        raise DivergesError
    return Points(x, log_masses, t)


def on_integers(tilt: Tilt, log_base: Function, low: float, high: float) -> Points:
    """The tilted masses of the integers from `low` to `high`, as far as they matter."""
    start, reach = np.clip(0, low, high), 2**8
    while reach <= _MOST_ATOMS:
        x = np.arange(max(low, start - reach), min(high, start + reach) + 1, dtype=float)
        points = on_atoms(tilt, x, log_base(x) + np.zeros_like(x))
        open_ends = points.log_masses[[0, -1]][x[[0, -1]] != [low, high]]
        depth = _NEGLIGIBLE if reach < _MOST_ATOMS else _NEGLIGIBLE / 2
        if np.all(open_ends - points.log_masses.max() < -depth):
            return points
        reach *= 4
    raise DivergesError


@dataclass(frozen=True)
class Mesh(Points):
    """The Gauss points of cells on a chart's line. Cells crowd around jumps and kinks."""

    chart: Chart
    tilt: Tilt
    edges: Floats

    @classmethod
    def of(cls, chart: Chart, tilt: Tilt) -> Self:
        """Find where the tilted density lies, and cover it."""
        edges = _refined(chart, tilt, _covering(chart, tilt))
        points = _gauss(chart, tilt, edges[:-1], edges[1:])
        return cls(points.x, points.log_masses, points.statistics, chart, tilt, edges)

    def law(self) -> Law:
        """Interpolates the log odds of a smaller weight, which keeps the digits of both tails."""
        below, above = running_sums(_by_cell(special.softmax(self.log_masses)))
        inside = (below > 0) & (above > 0)
        odds, z = np.log(below[inside]) - np.log(above[inside]), self.edges[inside]
        rising = np.append(True, np.diff(odds) > 0)
        odds_of, place_of = PchipInterpolator(z, odds), PchipInterpolator(odds[rising], z[rising])

        def log_odds(x: Floats) -> Floats:
            with np.errstate(divide="ignore"):
                return odds_of(self.chart.place(np.asarray(x)).clip(z[0], z[-1]))

        def quantile(log_odds: Floats) -> Floats:
            return self.chart.weight(place_of(log_odds.clip(odds[0], odds[-1])))

        part = Continuous(
            cdf=lambda x: special.expit(log_odds(x)),
            sf=lambda x: special.expit(-log_odds(x)),
            ppf=lambda p: quantile(special.logit(p)),
            isf=lambda p: quantile(-special.logit(p)),
        )
        return Law(np.empty(0), np.empty(0), (part,), (1.0,))

    def splitter(self, measure: Callable[[Points], Floats]) -> Function:
        below, above = running_sums(_by_cell(measure(self)))

        def between(left: Floats, right: Floats) -> Floats:
            return _by_cell(measure(_gauss(self.chart, self.tilt, left, right)))

        def split(thresholds: Floats) -> Floats:
            z = self.chart.place(thresholds).clip(self.edges[0], self.edges[-1])
            cell = np.searchsorted(self.edges[1:-1], z)
            left, right = between(self.edges[cell], z), between(z, self.edges[cell + 1])
            return np.array([below[:, cell] + left, above[:, cell + 1] + right])

        return split


def _tilted(chart: Chart, tilt: Tilt, z: Floats) -> tuple[Floats, Floats]:
    """The log of the tilted density in z, and T."""
    x = chart.weight(z)
    return tilt(x, chart.log_density(z, x))


def _covering(chart: Chart, tilt: Tilt) -> Floats:
    """An even grid over the range in which the density, or T² times it, is not negligible."""
    z = np.linspace(-REACH, REACH, _CELLS + 1)
    for zoom in range(6):
        log_density, t = _tilted(chart, tilt, z)
        known = ~np.isnan(log_density)
        z, logs = z[known], np.vstack([log_density, log_density + 2 * np.log(np.abs(t))])[:, known]
        peaks = logs.max(axis=1, keepdims=True, initial=-np.inf)
        if not np.isfinite(peaks[0]).all():
            raise DivergesError
        if zoom == 0 and np.any(logs[:, [0, -1]] - peaks > -_DECAYED):
            raise DivergesError
        held = np.flatnonzero(np.any(logs - peaks > -_NEGLIGIBLE, axis=0))
        first, last = z.take([held[0] - 1, held[-1] + 1], mode="clip")
        z = np.linspace(first, last, _CELLS + 1)
        if held[-1] - held[0] > _CELLS / 2:
            break
    return z


def _refined(chart: Chart, tilt: Tilt, edges: Floats) -> Floats:
    """Halve the cells on which the density, or its product with T, is far from a cubic."""
    peak = np.nanmax(_tilted(chart, tilt, edges)[0])

    def integrands(z: Floats) -> Floats:
        log_density, t = _tilted(chart, tilt, z)
        values: Floats = np.exp(log_density - peak) * np.array([np.ones_like(z), *t])
        return np.nan_to_num(values)

    allowed = _TOLERANCE * np.abs(integrands(edges)).sum(axis=1, keepdims=True)
    left, width, share = edges[:-1], edges[1] - edges[0], 1.0
    while len(left) and len(edges) < _MOST_CELLS and share > 2.0**-32:
        values = integrands(left[:, None] + share * width * np.linspace(0, 1, 5))
        rough = left[np.any(share * np.abs(values @ [1, -4, 6, -4, 1]) > allowed, axis=0)]
        share /= 2
        middles = rough + share * width
        edges, left = np.union1d(edges, middles), np.append(rough, middles)
    return edges


def _gauss(chart: Chart, tilt: Tilt, left: Floats, right: Floats) -> Points:
    """The Gauss points of the cells from `left` to `right`."""
    z = (left[:, None] + (right - left)[:, None] * _NODES).ravel()
    log_density, t = _tilted(chart, tilt, z)
    log_masses = log_density + np.log(np.outer(right - left, _WEIGHTS)).ravel()
    known = np.isfinite(log_masses)
    return Points(chart.weight(z), np.where(known, log_masses, -np.inf), np.where(known, t, 0))


def _by_cell(values: Floats) -> Floats:
    """Each cell's sum over its Gauss points."""
    return np.asarray(values.reshape(*values.shape[:-1], -1, len(_NODES)) @ np.ones(len(_NODES)))
