"""The signal in any two laws, in all and as each statistic's feature sees it.

With M = (P + Q)/2 and δ = (P − Q)/2, a feature f has the *contrast* ∫ f dδ / sd_M(f). The largest
squared contrast, ∫ δ²/M, belongs to f = δ/M. Times n, it is the paper's τ_dᵀD²ψτ_d in the limit
of equation (3), and it needs no family.
"""

import functools
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from gpunet.laws import Law
from gpunet.laws.fitting import Floats
from gpunet.limits.thresholds import (
    BestThreshold,
    binary_signal,
    checked_threshold,
    quantile_grid,
    search,
)
from gpunet.models.wsbm import WSBM
from gpunet.statistics.features import Feature

_BIN_TAILS = special.expit(-(np.linspace(0, 1, 3000) ** 2) * 24)
# A variance that the outermost millionth of a law dominates is not one that a network shows.
_FAR_OUT, _MOST_FROM_FAR_OUT = 1e-6, 0.5
_ROUNDING = 1e-12
_MOST_INTERLEAVED = 10


class Contrast(NamedTuple):
    """Half the gaps between a standardised feature's two means, and between its two variances."""

    mean: float
    variance: float


@dataclass(frozen=True)
class TwoLaws:
    """The laws within and between two equally likely communities, on n nodes."""

    n: int
    within: Law
    between: Law

    @classmethod
    def of(cls, model: Any) -> "TwoLaws":
        """The laws of a model, if it is the paper's."""
        if not isinstance(model, WSBM):
            raise ValueError(f"the model is {model!r}: give a gpunet.WSBM")
        even = model.proportions is None or model.proportions.tolist() == [0.5, 0.5]
        if not even or model.labels is not None or model.strengths is not None:
            raise ValueError(
                "the theory covers two equally likely communities, with no fixed labels and no "
                "strengths: use gpunet.power for this model"
            )
        return cls(model.n, *model.laws)

    def signal_to_noise(self, threshold: float | None = None) -> float:
        """n ∫ δ²/M, of the weights or of whether they pass `threshold`. The limit is 1."""
        if threshold is not None:
            return float(self._dichotomised(checked_threshold(threshold))[0])
        _, pooled, delta = self._binned
        terms, unshared = delta**2 / pooled, np.abs(delta) == pooled
        changes = np.count_nonzero(np.diff(np.sign(delta[unshared])))
        if changes > _MOST_INTERLEAVED and terms[unshared].sum() > terms.sum() / 2:
            raise ValueError(
                "these laws look like samples whose values seldom repeat, so each weight would "
                "give away its sample: fit a law to each, or use predict, which takes samples"
            )
        return self.n * float(terms.sum())

    def best_threshold(self) -> BestThreshold:
        """The threshold that loses least."""
        return search(self._dichotomised, self.signal_to_noise(), [self.within, self.between])

    def contrast(self, feature: Feature) -> Contrast:
        """How the feature differs between the laws. NaN if its far tails rule its variance."""
        if feature.threshold is not None:
            (gap,), (above,), (below,) = self._sides(np.array([float(feature.threshold)]))
            spread = float(above * below) or math.inf
            return Contrast(float(gap) / math.sqrt(spread), float(gap * (below - above)) / spread)
        x, pooled, delta = self._binned
        y = _under(pooled, feature, x)
        if np.ptp(y) == 0:
            return Contrast(0.0, 0.0)
        y, below = _standardised(y, pooled), np.cumsum(pooled)
        far_out = (below < _FAR_OUT) | (below - pooled > 1 - _FAR_OUT)
        if np.sum(pooled * y**2, where=far_out) > _MOST_FROM_FAR_OUT:
            return Contrast(math.nan, math.nan)
        mean = float(delta @ y)
        return Contrast(mean if abs(mean) > _ROUNDING else 0.0, float(delta @ y**2))

    @functools.cached_property
    def _binned(self) -> tuple[Floats, Floats, Floats]:
        """Rising weights, with the masses of M and of δ there: atoms, and the middles of bins.

        Both laws share the bins, so errors are in proportion to δ however small it is.
        """
        laws = self.within, self.between
        atoms, edges = np.union1d(*(law.atoms for law in laws)), quantile_grid(laws, _BIN_TAILS)
        x = np.append(atoms, edges[:-1] + np.diff(edges) / 2)
        p, q = (_masses(law, atoms, edges) for law in laws)
        held = np.flatnonzero(p + q > np.finfo(float).tiny)  # half of less can round to 0
        order = held[np.argsort(x[held], kind="stable")]
        return x[order], (p + q)[order] / 2, (p - q)[order] / 2

    def _sides(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """δ's mass above x, and M's above and not above."""
        (p_below, p_above), (q_below, q_above) = _tails(self.within, x), _tails(self.between, x)
        gap = np.where(p_above < p_below, p_above - q_above, q_below - p_below)
        return gap / 2, (p_above + q_above) / 2, (p_below + q_below) / 2

    def _dichotomised(self, thresholds: Floats) -> Floats:
        return self.n * binary_signal(*self._sides(thresholds))


def _tails(law: Law, x: Floats) -> tuple[Floats, Floats]:
    """The chances of a weight up to x, and above it."""
    passed = np.searchsorted(law.atoms, x, side="right")
    below = np.append(0, np.cumsum(law.masses))[passed]
    above = np.append(np.cumsum(law.masses[::-1])[::-1], 0)[passed]
    for part, share in zip(law.parts, law.shares, strict=True):
        below, above = below + share * part.cdf(x), above + share * part.sf(x)
    return below, above


def _masses(law: Law, atoms: Floats, edges: Floats) -> Floats:
    """The law's mass on each of `atoms`, then its continuous mass between `edges`."""
    on_atoms, passed = np.zeros(len(atoms)), np.zeros(len(edges))
    on_atoms[np.searchsorted(atoms, law.atoms)] = law.masses
    for part, share in zip(law.parts, law.shares, strict=True):
        passed += share * np.concatenate([[0], part.cdf(edges[1:-1]), [1]])
    return np.append(on_atoms, np.diff(passed).clip(0))


def _under(masses: Floats, feature: Feature, x: Floats) -> Floats:
    """The feature of rising weights, with ranks and scales taken from their law."""
    if feature.transform == "rank":
        y = np.cumsum(masses) - masses / 2
    elif feature.transform == "standardise":
        y = _standardised(x, masses) if np.ptp(x) else x
    else:
        with np.errstate(all="ignore"):
            y = feature.transformed(np, x)
    if not np.isfinite(y).all():
        raise ValueError(
            f"the transform is not finite at the weight {x[~np.isfinite(y)][0]:g}, which these "
            'laws can give: use another, such as "rank"'
        )
    return np.asarray(feature.powers(np, y, np.abs(y).max()))


def _standardised(y: Floats, masses: Floats) -> Floats:
    y = y - masses @ y
    y = y / np.abs(y).max()
    return np.asarray(y / math.sqrt(masses @ y**2))
