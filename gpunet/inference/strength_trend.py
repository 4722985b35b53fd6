"""How much of the degree-corrected statistic a trend with node strength would give by itself.

The null's mean θᵢθⱼ is only one way for weights to rise with strength. A floor, a ceiling, effects
that add, or a core with a periphery all leave residual triangles, and none is a community. What
sets them apart is that the mean weight never falls as either node gets stronger.
"""

import math

import numpy as np
from numpy.typing import NDArray

from gpunet.statistics.strength_fit import StrengthFit

_MOST_BANDS = 32


def strength_trend(fit: StrengthFit) -> float:
    """The statistic's shift under the mean, rising with strength, that is nearest one network."""
    backend = fit.residual.backend
    theta, u, probe = (backend.to_host(v)[0] for v in (fit.theta, fit.fitted, fit.probe))
    bands = _bands(theta, u) * u
    through = [fit.residual.times(backend.asarray(band[None])) for band in bands]
    residual = backend.to_host(backend.xp.concat(through)) @ bands.T

    # The mean weight between each two bands. A band of one node has no pair, and keeps the fit.
    size = bands @ u
    pairs = np.outer(size, size) - np.diag(bands**2 @ u**2)
    level = bands @ (u * theta) / size
    ratio = 1 + residual / np.where(pairs > 1e-9 * np.outer(size, size), pairs, np.inf)
    mean = _rising(ratio * np.outer(level, level))

    # That mean's own residual, scaled and fitted as the network was, on the bands as a basis.
    scale = np.sqrt(size) / level
    mean, probe = mean * np.outer(scale, scale), bands @ probe / np.sqrt(size)
    left = mean - np.outer(mean @ probe, mean @ probe) / (probe @ mean @ probe)
    return float(np.trace(left @ left @ left)) / 6 / float(fit.deviation[0, 0])


def _bands(theta: NDArray[np.float64], u: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Nodes in bands of rising θ, none with much of the nodes or of the fit: (bands, n)."""
    order = np.argsort(theta)[np.count_nonzero(u * u == 0) :]
    count = min(round(1.5 * math.sqrt(len(order))), _MOST_BANDS)
    share = np.cumsum(u[order] ** 2 / (u @ u) + 1 / len(order)) / 2
    cuts = theta[order[np.searchsorted(share, np.arange(1, count) / count)]]
    band = np.searchsorted(cuts * (1 - 1e-9), theta)  # rounding must not part equal strengths
    return np.asarray(band == np.unique(band[order])[:, None])


def _rising(table: NDArray[np.float64]) -> NDArray[np.float64]:
    """Halfway between the nearest tables above and below that rise along both axes."""
    above, below = table, table[::-1, ::-1]
    for axis in (0, 1):
        above, below = np.maximum.accumulate(above, axis), np.minimum.accumulate(below, axis)
    return (above + below[::-1, ::-1]) / 2
