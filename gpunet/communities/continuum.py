"""Where the nodes lie between the groups, which tells whether those only cut a continuum."""

import numpy as np
from scipy.special import ndtr, ndtri

from gpunet._core.aliases import Floats, Integers
from gpunet.communities.bins import Binned
from gpunet.communities.borders import locality
from gpunet.communities.fit import Fit, indicators
from gpunet.communities.spectrum import Spectrum

_CROWDED = 0.28  # a little under the crowding of one normal cloud that is cut in two
_MOST_NOISE = 1.3  # a wider spectrum is that of a map's many patterns, more than of dependence
_EMPTY_BORDER = 0.25  # of the nodes near an average border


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
    weight = 1 + 6 * locality(fit, binned) + 0.5 * leave_a_pattern
    return bool(weight * _crowding(fit, spectrum.noise, binned.strength_ranks) > _CROWDED)


def has_distinct_sides(fit: Fit, sides: Integers) -> bool:
    """Whether far fewer nodes lie near the border of two sides than near one between groups.

    Any cut of a continuum crosses a whole border. So such sides are distinct, even if the groups
    within them shade into each other.
    """
    halves = Fit(fit.residuals, indicators(sides, 2))
    between_sides, between_groups = (np.sum(_shifts(f)[0].max(axis=1) > 0.5) for f in (halves, fit))
    return bool(between_sides < _EMPTY_BORDER * between_groups / (fit.k - 1))


def _crowding(fit: Fit, noise: float, ranks: Floats) -> float:
    """The share of nodes over halfway to a border, less the share that `noise` would put there.

    A node counts for less if noise alone could well carry it there, or if its rank in strength is
    low: the ties of weak nodes often differ little between the groups.
    """
    shift, error = _shifts(fit)
    stays = ndtr(0.5 / (min(noise, _MOST_NOISE) * error.max(axis=1)))
    crowded = (shift.max(axis=1) > 0.5) - (1 - stays)
    return float(np.average(crowded, weights=stays * (2 * stays - 1) * ranks + 1e-12))
