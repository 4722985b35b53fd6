"""What fused kernels draw for a feature of weights that come from tables.

Ranks and deviations depend on a whole replicate, so no table can hold them. A table holds a
number from which the kernel gets them in a few more passes: the weight, or its pooled probability.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gpunet._core.aliases import Floats
from gpunet._core.arrays import power_of_two
from gpunet.matrices.features import WEIGHTS, Feature
from gpunet.matrices.fused import FeatureSource
from gpunet.models.feature_tables import (
    FeatureTables,
    Typical,
    feature_tables,
    fitting_tables,
)
from gpunet_backends.portable.sources import Drawn, Relative
from gpunet_backends.portable.tables import (
    POSITIONS,
    Table,
    Tables,
    cached_while_alive,
    dyadic_starts,
)

# With fewer nodes, a single pair out of order could break the promise of fast precision.
_LEAST_NODES = 60
# The errors in a table of weights weigh more as the deviations vary less than the weights do.
_LEAST_SPREAD = 0.2
# Past this, most triangles at the detection limit would be redone in float64 anyway.
_MOST_ROUNDING_DRIFT = 1e-3
_STRETCHES = np.geomspace(0.9, 1.1, 16)

_feature_tables = cached_while_alive(feature_tables)


def feature_source(
    drawn: Drawn, shares: tuple[float, ...], feature: Feature, dtype: type
) -> FeatureSource | None:
    """The feature of weights that read each table in these `shares`, if it survives rounding."""
    laws, n = drawn.tables, drawn.n
    if feature == Feature(transform="standardise"):
        feature = WEIGHTS
    if feature.is_elementwise:
        found = _feature_tables(laws, feature, n, shares, dtype)
        return found and FeatureSource(replace(drawn, tables=found.tables), *found[1:])
    fit = _FITS.get(feature)
    if not fit or dtype is np.float64 or n < _LEAST_NODES:
        return None
    if (made := fit(laws, n, shares, dtype)) is None:
        return None
    source = Relative(replace(drawn, tables=made.found.tables), made.anchor, made.level, made.bins)
    return FeatureSource(source, *made.found[1:])


class _Fit(NamedTuple):
    """The tables of a `Relative` source, with its feature's signal and drift; and its options."""

    found: FeatureTables
    anchor: float
    level: float
    bins: int = 0


def _anchored(
    typical: Typical, found: FeatureTables, y: Floats, features: Floats, dtype: type
) -> _Fit | None:
    """The fit, if its features survive rounding to `dtype`.

    The anchor is the commonest of the tables' values, at a level that nearly centres the features.
    """
    _, first, repeats = np.unique(y, return_index=True, return_counts=True)
    at = first[repeats.argmax()] if repeats.max() > len(y) else np.abs(y).argmin()
    mean, spread = typical.pooled(features)
    step = float(power_of_two(np, spread)) / 16
    level = step * round((features.flat[at] - mean) / step)
    rounding = _rounding_drift(typical, features - features.flat[at], level, dtype)
    if not rounding <= _MOST_ROUNDING_DRIFT * max(1, found.signal):
        return None
    return _Fit(found._replace(drift=found.drift + rounding), float(y.flat[at]), level)


def _rounding_drift(typical: Typical, offsets: Floats, level: float, dtype: type) -> float:
    """Four deviations of how far the signal moves when the features are rounded.

    Pairs that tie round alike, but their feature differs a little from replicate to replicate.
    Stretching the features about the `level` stands for that, and leaves the signal as it is.
    """
    if dtype is np.float32:  # in which the features were computed
        return 0.0
    exact = typical.signals(offsets)
    stretched = ((level + stretch * offsets).astype(dtype) for stretch in _STRETCHES)
    moves = [np.ptp(typical.signals(each.astype(float)) - exact) for each in stretched]
    return 4 * math.sqrt(np.mean(np.square(moves)))


def _bins(n: int) -> int:
    """Enough that their ties move ranks less than float16 moves weights: by 2e-4 of their spread.

    For B bins and N pairs, that share is √(1/B² + 3/BN).
    """
    return 8000 + 10**8 // math.comb(n, 2)


@cached_while_alive
@np.errstate(all="ignore")
def _deviations(laws: Tables, n: int, shares: tuple[float, ...], dtype: type) -> _Fit | None:
    """From tables of the standardised weights."""
    if (found := _feature_tables(laws, WEIGHTS, n, shares, np.float32)) is None:
        return None
    typical = Typical(n, shares)
    x, y = typical.values(laws.each), typical.values(found.tables.each, np.float32)
    exact, rounded = (np.abs(v - typical.pooled(v)[0]) for v in (x / np.abs(x).max(), y))
    if not typical.pooled(rounded)[1] > _LEAST_SPREAD * typical.pooled(y)[1]:
        return None
    found = typical.unless_drifting(found.tables.each, exact, rounded)
    return found and _anchored(typical, found, y, rounded, dtype)


@cached_while_alive
@np.errstate(all="ignore")
def _ranks(laws: Tables, n: int, shares: tuple[float, ...], dtype: type) -> _Fit | None:
    """From tables of about the share of all weights that are below each, less ½."""
    typical, grids = Typical(n, shares), [_quantiles(law) for law in laws.each]

    def scores(x: Floats) -> Floats:
        # From below and from above, which puts an atom in the middle of its probability.
        both = (np.interp(x, q, p) + np.interp(-x, -q[::-1], p[::-1]) for q, p in grids)
        return np.asarray(sum(share * p for share, p in zip(shares, both, strict=True)) / 2 - 0.5)

    x = typical.values(laws.each)
    exact, order = scores(x), np.argsort(x, axis=None)
    ties = np.diff(x.ravel()[order]) == 0
    for tables in fitting_tables(laws.each, scores, floor=0.25):
        rounded = typical.values(tables, np.float32)
        keeps_ties = not np.diff(rounded.ravel()[order])[ties].any()
        if keeps_ties and (found := typical.unless_drifting(tables, exact, rounded)):
            fit = _anchored(typical, found, rounded, rounded, dtype)
            return fit and fit._replace(bins=_bins(n))
    return None


def _quantiles(law: Table) -> tuple[Floats, Floats]:
    """Enough quantiles to interpolate, with both ends of every atom, and their probabilities."""
    positions = np.union1d(dyadic_starts(64), [law.starts, (law.starts - 1) % POSITIONS])
    return np.maximum.accumulate(law(positions)), (positions + 0.5) / POSITIONS


_FITS = {Feature(transform="rank"): _ranks, Feature(transform="deviation"): _deviations}
