"""Where the nodes lie between the groups, which tells whether those only cut a continuum."""

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri

from gpunet._core.aliases import Floats, Integers
from gpunet._core.sparse import is_sparse
from gpunet.communities.bins import Binned
from gpunet.communities.fit import Fit, indicators
from gpunet.communities.spectrum import Spectrum
from gpunet.communities.summaries import block_sums

_CROWDED = 0.32  # about the crowding of one normal cloud that is cut in two
_MOST_NOISE = 1.3  # a wider spectrum is that of a map's many patterns, more than of dependence
_GAP = 0.25


def _shifts(fit: Fit) -> tuple[Floats, Floats]:
    """How far each node lies toward each other group, and the standard error of that: (n, k).

    The centre of its own group is 0, the border is 1, and the other's centre is 2.
    """
    ratios, skew = fit.ratios, fit.residuals.skew
    expected = np.maximum(fit.variance, 0).astype(float) / skew**2
    found = expected + fit.excess / skew
    shift, error = np.zeros((2, *found.shape))
    for group, own in enumerate(ratios):
        nodes, toward = fit.labels == group, np.log(ratios / own).T
        to_border = expected[nodes] @ (toward * (ratios - own).T) / 2 + 1e-12
        shift[nodes] = (found[nodes] - expected[nodes] * own) @ toward / to_border
        error[nodes] = np.sqrt(expected[nodes] @ (toward**2 * own[:, None])) / to_border
    return shift, error + 1e-12


def dispersion(fit: Fit) -> float:
    """How much more the nodes vary than the model says, as in quasi-likelihood: at least 1."""
    shift, error = _shifts(fit)
    toward_others = (shift / error)[fit.labels[:, None] != np.arange(fit.k)]
    return max(float(np.median(np.abs(toward_others)) / ndtri(0.75)) ** 2, 1.0)


def is_graded(fit: Fit, binned: Binned, spectrum: Spectrum) -> bool:
    """Whether nodes crowd the borders. They count for more if there is order within the groups.

    Nodes that follow their group only weakly lie near a border too. But in a continuum they have
    neighbours there, or the groups leave a pattern that is nearly as strong as their own.
    """
    leave_a_pattern = spectrum.values[fit.k - 1] > 0.8 * fit.contrasts.mean()
    weight = 1 + 10 * _locality(fit, binned) + 0.5 * leave_a_pattern
    return bool(weight * _crowding(fit, spectrum.noise, binned.strength_ranks) > _CROWDED)


def has_gap(fit: Fit, sides: Integers) -> bool:
    """Whether far fewer nodes lie near the border of two sides than near one between groups.

    Any cut of a continuum crosses a whole border. So such sides are distinct, even if the groups
    within them shade into each other.
    """
    halves = Fit(fit.residuals, indicators(sides, 2))
    between_sides, between_groups = (np.sum(_shifts(f)[0].max(axis=1) > 0.5) for f in (halves, fit))
    return bool(between_sides < _GAP * between_groups / (fit.k - 1))


def _crowding(fit: Fit, noise: float, ranks: Floats) -> float:
    """The share of nodes over halfway to a border, less the share that `noise` would put there.

    A node counts for less if noise alone could well carry it there, or if its rank in strength is
    low: the ties of weak nodes often differ little between the groups.
    """
    shift, error = _shifts(fit)
    stays = ndtr(0.5 / (min(noise, _MOST_NOISE) * error.max(axis=1)))
    crowded = (shift.max(axis=1) > 0.5) - (1 - stays)
    return float(np.average(crowded, weights=stays * (2 * stays - 1) * ranks + 1e-12))


def _locality(fit: Fit, binned: Binned) -> float:
    """How much the fringe of a group and its core each keep to themselves, from 0 to 1.

    The fringe faces the nearest group, and 1 is how much the whole prefers itself to that group.
    Only the lesser of the two preferences counts, since a part whose nodes are merely stronger, or
    more typical, is the favourite of both parts.
    """
    logs = np.log(fit.ratios)
    gaps = np.abs(np.add.outer(np.diag(logs), np.diag(logs)) / 2 - logs)
    np.fill_diagonal(gaps, np.inf)
    nearest = gaps.argmin(axis=1)
    groups, fringes = indicators(fit.labels, fit.k), _fringes(fit, nearest)
    means = _mean_scores(binned, np.hstack([fringes, groups - fringes, groups]))
    fringe, core, whole = np.arange(3 * fit.k).reshape(3, -1)
    preferences = np.array(
        [
            means[fringe, fringe] - means[fringe, core],
            means[core, core] - means[fringe, core],
            means[whole, whole] - means[whole, whole[nearest]],
        ]
    )
    known = ~np.isnan(preferences).any(axis=0)
    *parts, unit = preferences[:, known] @ groups.sum(axis=0)[known]
    return float(np.clip(np.min(parts / unit), 0, 1)) if unit else 0.0


def _fringes(fit: Fit, nearest: Integers) -> Floats:
    """Each node's share in its group's fringe: 0 up to the median shift, then rising to 1."""
    shift, _ = _shifts(fit)
    shares = np.zeros(shift.shape, np.float32)
    for group, other in enumerate(nearest):
        nodes = np.flatnonzero(fit.labels == group)
        in_line = nodes[np.argsort(shift[nodes, other], kind="stable")]
        shares[in_line, group] = np.maximum((2 * np.arange(len(nodes)) + 1) / len(nodes) - 1, 0)
    return shares


def _mean_scores(binned: Binned, parts: Floats) -> Floats:
    """The mean normal score, less a constant, within and between the sets in the columns.

    They are not the residuals, whose model of strength takes out much of a line's shape as well.
    """
    scores, members = binned.normal_scores, sparse.csr_array(parts.T, dtype=float)
    if is_sparse(binned.bins):
        scores = scores - scores[binned.zero]
    sizes = members.sum(axis=1)
    pairs = np.outer(sizes, sizes) - block_sums(
        binned.bins, members, lambda b: b == Binned.LEFT_OUT
    )
    totals = block_sums(binned.bins, members, np.append(scores, 0).take)
    return np.asarray(totals / np.where(pairs > 1e-6, pairs, np.nan))
