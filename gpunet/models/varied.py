"""Dense networks in which each pair has a mean of its own, and their features for fused kernels.

No table can hold such a pair's feature. Kernels apply a polynomial to the weight instead, whose
centre and unit come from a few small *pilot* networks. Those have a seed of their own, so that a
replicate's value does not depend on which others are drawn.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gpunet._core.aliases import Floats
from gpunet._core.arrays import power_of_two
from gpunet.matrices.features import WEIGHTS, Feature
from gpunet.matrices.fused import FeatureSource
from gpunet.matrices.stack import Stack
from gpunet.models.ensembles import DenseEnsemble
from gpunet.models.feature_tables import MOST_DRIFT, feature_tables
from gpunet_backends import Array, Backend, get_backend
from gpunet_backends.portable.counts import Rule
from gpunet_backends.portable.nodes import Labelling, Means
from gpunet_backends.portable.philox import Stream
from gpunet_backends.portable.sources import Drawn, Varied, weights
from gpunet_backends.portable.tables import POSITIONS, Table, Tables, cached_while_alive

_PILOTS, _PILOT_NODES = 5, 96
_TYPICAL = np.arange(2**16, POSITIONS, 2**17)
# Kernels may find a weight in float32, from a table and two strengths: about four roundings.
_SINGLE_ERROR, _SINGLE_RANGE = 4 * 2.0**-24, 2.0**60


@dataclass(frozen=True, eq=False)
class Design:
    """All of a `Varied` source but its streams, with the share of pairs that read each table."""

    tables: Tables
    labelling: Labelling
    rule: Rule
    means: Means
    shares: tuple[float, ...] = (1.0,)

    def source(self, noise: Stream, labels: Stream, strengths: Stream) -> Varied:
        """The source that draws from these streams."""
        drawn = Drawn(self.tables, self.labelling, noise, labels)
        return Varied(drawn, self.rule, self.means, strengths)

    def ensemble(self, *streams: Stream) -> DenseEnsemble:
        """The replicates of that source."""
        source = self.source(*streams)

        def networks(backend: Backend, replicates: Array) -> Stack:
            pairs = weights(backend, source, replicates)
            if not backend.xp.all(backend.xp.isfinite(pairs)):
                raise ValueError("a weight times its nodes' strengths overflows: scale them down")
            return Stack.of(backend, pairs)

        def fused(feature: Feature, dtype: type) -> FeatureSource | None:
            if (fit := _fit(self, feature, dtype)) is None:
                return None
            noise = replace(source.noise, tables=fit.tables)
            scores = replace(source, noise=noise, polynomial=fit.polynomial)
            return FeatureSource(scores, fit.signal, fit.drift)

        def labels(backend: Backend, replicates: Array) -> Array:
            return source.nodes(backend, replicates).labels

        return DenseEnsemble(source.n, networks, fused, labels=labels)


class _Fit(NamedTuple):
    """What turns a source of weights into a `FeatureSource`, whatever its seed."""

    tables: Tables
    polynomial: tuple[float, float, float]
    signal: float
    drift: float


@cached_while_alive
@np.errstate(all="ignore")
def _fit(design: Design, feature: Feature, dtype: type) -> _Fit | None:
    """The standardised feature, or None if it is no polynomial or would not survive rounding."""
    n, rule, tables = len(design.labelling.given), design.rule, design.tables
    if (terms := _terms(feature, rule)) is None:
        return None
    linear, quadratic = terms
    pilots = _pilots(design)
    y, expected = (w * (linear + w * quadratic) for w in pilots)
    mean, deviation = float(np.median(y.mean(axis=1))), float(np.median(y.std(axis=1)))
    if deviation == 0 and rule in (Rule.BERNOULLI, Rule.POISSON):  # the pilots met no edge
        deviation = 1.0
    if not 1 / _SINGLE_RANGE < deviation < _SINGLE_RANGE:
        return None
    # With a centre and a unit of few bits, 0 and small counts are exact even in float16.
    unit = float(power_of_two(np, deviation))
    constant, drift = -round(mean / unit * 128) / 128, 0.0
    if rule in (Rule.TIMES, Rule.PLUS):
        if (quick := _quick(tables, n, design.shares)) is None:
            return None
        largest_term = max(abs(constant), abs(linear * float(np.median(pilots[0]))) / unit)
        tables, drift = quick.tables, quick.drift + math.sqrt(n) * _SINGLE_ERROR * largest_term
    signal = math.sqrt(n) * float(np.median(expected.std(axis=1))) / deviation
    drift += math.sqrt(n) * _shared_rounding(constant + y / unit, dtype)
    if not drift <= MOST_DRIFT * max(1, signal):
        return None
    return _Fit(tables, (constant, linear / unit, quadratic / unit), signal, drift)


def _terms(feature: Feature, rule: Rule) -> tuple[float, float] | None:
    """The a and b for which the feature is a w + b w², up to its origin and unit."""
    if rule == Rule.BERNOULLI and feature.is_elementwise:
        x = feature.transformed(np, np.array([0.0, 1.0]))
        rise = np.diff(feature.powers(np, x, np.abs(x).max()))[0]
        return (float(np.sign(rise)), 0.0) if np.isfinite(rise) and rise else None
    if feature.transform is not None or feature.threshold is not None or max(feature.moments) > 2:
        return None
    sign = -1.0 if feature.negated else 1.0
    return sign * (1 in feature.moments), sign * (2 in feature.moments)


def _pilots(design: Design) -> list[Floats]:
    """The weights among some evenly spaced nodes, and what is expected of each given its nodes."""
    labelling, means, n = design.labelling, design.means, len(design.labelling.given)
    some = np.linspace(0, n - 1, min(n, _PILOT_NODES)).astype(int)
    if not isinstance(means.strengths, Tables):
        means = replace(means, strengths=means.strengths[some])
    labelling = Labelling(labelling.given[some], labelling.cuts, labelling.tables)
    small = replace(design, labelling=labelling, means=means)

    factors = (t(_TYPICAL).mean() if design.rule == Rule.TIMES else 1 for t in design.tables.each)
    constants = tuple(Table.of_steps(np.zeros(1, np.int64), np.array([x])) for x in factors)
    noiseless = replace(small, tables=Tables(constants), rule=Rule.TIMES)
    host, streams = get_backend("numpy"), [Stream(0, number) for number in range(3)]
    numbers = np.arange(_PILOTS, dtype=np.uint64)
    return [weights.portable(host, own.source(*streams), numbers) for own in (small, noiseless)]


class _Quick(NamedTuple):
    tables: Tables
    drift: float


def _quick(laws: Tables, n: int, shares: tuple[float, ...]) -> _Quick | None:
    """The laws as tables that are quicker to read, in their own units."""
    if (found := feature_tables(laws, WEIGHTS, n, shares, np.float32)) is None:
        return None
    x, scores = (np.concatenate([t(_TYPICAL) for t in each.each]) for each in (laws, found.tables))
    if not (np.ptp(scores) > 0 and 1 / _SINGLE_RANGE < np.ptp(x) < _SINGLE_RANGE):
        return None
    unit, centre = np.polyfit(scores, x, 1)

    def unscaled(table: Table) -> Table:
        coefficients = unit * table.coefficients
        coefficients[:, 0] += centre
        return Table(table.starts, coefficients)

    return _Quick(Tables(tuple(map(unscaled, found.tables.each))), found.drift)


def _shared_rounding(y: Floats, dtype: type) -> float:
    """The mean error in rounding the values that many pairs share, which never averages out."""
    values, repeats = np.unique(y, return_counts=True)
    shared = repeats > max(len(y), y.size // 256)
    return float(repeats[shared] @ np.abs(values - values.astype(dtype))[shared] / y.size)
