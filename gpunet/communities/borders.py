"""What the weights say of the border between each group and its nearest.

This reads the weights' normal scores. The residuals would not do: the ends of a line are its
weakest nodes, so the model of node strength takes out much of its shape.
"""

import numpy as np

from gpunet._core.aliases import Floats, Integers
from gpunet._core.arrays import with_values
from gpunet._core.sparse import is_sparse
from gpunet.communities.bins import Binned
from gpunet.communities.fit import Fit, indicators

_EVEN_LINE = 0.5  # about its locality; more comes by chance, if groups differ only in spread
_EVEN_SPREAD = 0.75  # the separation of its two halves; that of a normal cloud's is 2 / π


def locality(fit: Fit, binned: Binned) -> float:
    """How much the fringe of a group and its core each keep to themselves.

    The fringe faces the nearest group, and the unit is how much the whole prefers itself to that
    group. Only the lesser of the two preferences counts, since a part whose nodes are merely
    stronger, or more typical, is the favourite of both parts.
    """
    groups, nodes = indicators(fit.labels, fit.k), np.arange(len(fit.labels))
    totals, pairs = _sums(binned, groups)
    ties = totals / np.maximum(pairs, 1)
    own, other = ties[nodes, fit.labels], ties[nodes, _nearest(fit)[fit.labels]]
    if (unit := float(np.sum(own - other))) == 0:
        return 0.0
    # Ties to its own group count by half, as their noise comes back in the preferences.
    fringe = _upper_half(np.sign(unit) * (other - own / 2), fit.labels)
    parts = np.hstack([groups * fringe[:, None], groups * (1 - fringe[:, None])])
    totals, pairs = (parts.T @ sums for sums in _sums(binned, parts))
    means = totals / np.where(pairs > 1e-6, pairs, np.nan)
    preferences = np.diag(means).reshape(2, -1) - np.diag(means, fit.k)
    pooled = np.nansum(preferences * groups.sum(axis=0), axis=1) / unit
    return float(np.clip(pooled.min(), 0, _EVEN_LINE))


def is_one_cloud(fit: Fit, binned: Binned) -> bool:
    """Whether each group and its nearest are no better separated than halves of an even spread.

    A node's position is how much it prefers one to the other, and the *separation* is the share of
    its variance that lies between the two. Strength may add to ties or multiply them, so the
    position is taken as a difference and as a ratio. Groups are excused if they are so faint that
    independent noise, as wide as the scores, would blur them as much.
    """
    groups, nearest = indicators(fit.labels, fit.k), (np.arange(fit.k), _nearest(fit))
    own = np.arange(len(groups))[:, None], fit.labels[:, None]
    weights = groups * binned.strength_ranks[:, None]  # the ties of weak nodes say little
    sizes = weights.sum(axis=0)[:, None] + 1e-12

    def separation(positions: Floats, variances: Floats | None = None) -> float:
        centres = weights.T @ positions / sizes
        if variances is None:
            variances = (positions - centres[fit.labels]) ** 2
        squares = weights.T @ variances
        between = ((centres + centres.T) / 2)[nearest] ** 2
        within = ((squares + squares.T) / (sizes + sizes.T))[nearest]
        return float(np.average(between / (between + within + 1e-30), weights=groups.sum(axis=0)))

    scores, (totals, pairs) = binned.normal_scores, _sums(binned, groups)
    ties = (totals - scores[0] * pairs) / np.maximum(pairs, 1)
    noise = np.cov(scores, aweights=binned.shares, ddof=0) / np.maximum(pairs, 1)
    differences = ties[own] - ties
    found = max(separation(differences), separation(differences / (ties[own] + ties + 1e-12)))
    return found < _EVEN_SPREAD < separation(differences, noise[own] + noise)


def _nearest(fit: Fit) -> Integers:
    """For each group, the one from which its blocks set it least apart."""
    logs = np.log(fit.ratios)
    gaps = np.abs(np.add.outer(np.diag(logs), np.diag(logs)) / 2 - logs)
    np.fill_diagonal(gaps, np.inf)
    return np.asarray(gaps.argmin(axis=1))


def _upper_half(values: Floats, labels: Integers) -> Floats:
    """Shares that are 0 up to the median of each group's values, and then rise with rank to 1."""
    order, sizes = np.lexsort([values, labels]), np.bincount(labels)
    ranks = np.argsort(order) - (np.cumsum(sizes) - sizes)[labels] + 0.5
    return np.asarray(np.maximum(2 * ranks / sizes[labels] - 1, 0))


def _sums(binned: Binned, parts: Floats) -> tuple[Floats, Floats]:
    """Each node's total score, and its observed pairs, with the set of nodes in each column."""
    bins, scores = binned.bins, np.append(binned.normal_scores, 0)
    if is_sparse(bins):
        zero = scores[binned.zero]
        left_out = with_values(bins, bins.data == Binned.LEFT_OUT) @ parts
        pairs = parts.sum(axis=0) - left_out
        stored = with_values(bins, scores[bins.data] - zero) @ parts
        return stored + zero * parts.sum(axis=0), pairs
    return scores[bins] @ parts, (bins != Binned.LEFT_OUT) @ parts
