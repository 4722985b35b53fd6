"""What is left of a network once node strength has explained all that it can.

Strength explains any mean weight that never falls as either node gets stronger: a product or a
sum of strengths, the lesser of two efforts, a floor, a ceiling, or a core with a periphery. Groups
that differ in strength are not of that kind, as the weaker has more weight within than with the
stronger. So the mean is fitted as a surface over the two strengths, which must not fall.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gpunet._core.aliases import Floats
from gpunet.inference.rank_scores import EdgeScores, Scores
from gpunet.inference.surface import nearest_rising, orthonormal, splines_of
from gpunet.matrices.holed import Holed, Networks, holed

_POOLED_VARIANCE = 0.15  # of the mean, added to each node's, so that a few lone edges never lead


@dataclass(frozen=True)
class Residual:
    """``diag(scale) @ (scores - left @ right.T) @ diag(scale)``, which is 0 at the holes."""

    scores: Holed
    left: Floats
    right: Floats
    scale: Floats

    @classmethod
    def of_fit(cls, scores: Holed, left: Floats, right: Floats, scale: Floats) -> "Residual":
        """Put the fit in the holes."""
        return cls(scores.filled(left, right), left, right, scale)

    def times(self, v: Any) -> Floats:
        """The product with vectors: (batch, n) -> (batch, n)."""
        u = (self.scale * v)[..., None]
        product = self.scores.times(u) - self.left @ (self.right.mT @ u)
        return np.asarray(self.scale * product[..., 0])

    def row_squares(self) -> Floats:
        """Each row's sum of squares."""
        left, right, weight = self.left, self.right, self.scale[..., None] ** 2
        crossed = 2 * self.scores.times(weight * right) - left @ (right.mT @ (weight * right))
        squares = self.scores.squared().times(weight)[..., 0] - np.vecdot(left, crossed)
        return np.asarray(self.scale**2 * np.maximum(squares, 0))

    def whole(self) -> Floats:
        """(batch, n, n)."""
        scale = self.scale[..., None]
        return np.asarray((self.scores.whole() - self.left @ self.right.mT) * scale * scale.mT)

    def in_float32(self) -> "Residual":
        """For products with float32 vectors."""
        thin: Any = (x.astype(np.float32) for x in (self.left, self.right, self.scale))
        return Residual(self.scores.in_float32(), *thin)


def strength_residuals(networks: Networks, knots: int, of_edges: bool) -> Iterator[Residual]:
    """What strength leaves of the scores and then, if asked, of the edges' scores.

    The weight of an edge may well fall as its nodes gain edges, so that surface is free.
    """
    scores = holed(networks, Scores())
    ones = np.ones((*scores.shape, 1))
    strength = scores.times(ones) / np.maximum(scores.observed(), 1)[..., None]
    yield _residual(scores, splines_of(strength, knots), rising=True)
    if of_edges:
        scores = holed(networks, EdgeScores())
        # A node's own score is in standard errors, since it may have very few edges.
        own = scores.times(ones) / np.sqrt(scores.squared().times(ones) + 1e-9)
        strength -= strength.mean(axis=1, keepdims=True)
        strength /= np.abs(strength).max(axis=1, keepdims=True) + 1e-9
        yield _residual(scores, np.concat([splines_of(own, knots), strength], 2), rising=False)


def _residual(scores: Holed, splines: Floats, *, rising: bool) -> Residual:
    """The scores less their fit, scaled so that each row's squares sum to about 1.

    Independent noise then has its eigenvalues between about −2 and 2.
    """
    n, ones = splines.shape[1], np.ones((*splines.shape[:2], 1))
    # Where strength explains everything, rounding must not be scaled up into a pattern.
    least = 1e-6 * scores.squared().times(ones).mean(axis=1) + 1e-100

    # A first fit, free to fall, gives the holes their values and each node its variance.
    means = scores.times(ones) / np.maximum(scores.observed(), 1)[..., None]
    excess = means - means.mean(axis=1, keepdims=True)
    scores = scores.filled(np.concat([means, ones], 2), np.concat([ones, excess], 2))
    basis, _ = orthonormal(splines)
    first = Residual.of_fit(scores, basis @ (basis.mT @ scores.times(basis)), basis, ones[..., 0])
    variance = first.row_squares() + least
    scale = (variance + _POOLED_VARIANCE * variance.mean(axis=1, keepdims=True)) ** -0.5
    total = variance.sum(axis=1, keepdims=True)
    scale *= np.sqrt(np.sqrt(n * total) / np.vecdot(scale**2, variance)[:, None])

    # The fit proper, among the scaled scores.
    d = scale[..., None]
    basis, to_knots = orthonormal(d * splines)
    through = d * first.scores.times(d * basis)
    surface = basis.mT @ through
    misfit = through - basis @ surface
    if rising:
        free, surface = surface, nearest_rising(surface, to_knots)
        # Strengths are measured with error, so each node follows the surface at a slightly
        # different strength. Such departures go too, but not up to the size of noise, which is 1,
        # nor where the surface clearly falls: either would take groups out with them.
        fall = np.linalg.svdvals(free - surface)[:, :1]
        clearly = np.maximum(fall - 2.5 * (splines.shape[2] / n) ** 0.5, 0)
        misfit = _beyond(misfit, 1 + 3 * clearly)
    half = basis @ surface / 2 + misfit
    left, right = np.concat([half, basis], 2) / d, np.concat([basis, half], 2) / d
    fit = Residual.of_fit(scores, left, right, scale)
    size = fit.row_squares().mean(axis=1, keepdims=True) + 1e-3
    return replace(fit, scale=scale / size**0.25)


def _beyond(misfit: Floats, allowed: Floats) -> Floats:
    """The part of the nodes' departures from the surface whose singular values exceed `allowed`."""
    squares, directions = np.linalg.eigh(misfit.mT @ misfit)
    beyond = 1 - allowed / np.sqrt(np.maximum(squares, allowed**2))
    return np.asarray(misfit @ (directions * beyond[:, None]) @ directions.mT)
