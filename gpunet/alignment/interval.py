"""A score interval for the total correlation, from the counts of edges.

ϱ_T is Cohen's kappa of the 2 × 2 table of the pairs' mean probabilities. With equal p's and ϱ's
the counts are multinomial. Otherwise they vary less, so the interval errs on the wide side.
"""

from statistics import NormalDist

import numpy as np

from gpunet.balancing.counts import Counts
from gpunet_backends import Array

_HALVINGS = 60


def score_interval(counts: Counts, confidence: float) -> tuple[Array, Array]:
    """The values κ that the observed kappa is within z standard errors of, *as computed at κ*.

    Half a step of the counts is allowed on top, without which coverage dips where edges or
    disagreements are few. The graphs must not be both empty or both complete.
    """
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    a, b = counts.first / counts.pairs, counts.second / counts.pairs
    by_chance = a * (1 - b) + b * (1 - a)
    step = 1 / (counts.pairs * by_chance)
    observed = 1 - counts.disagreements * step

    def accepted(kappa: Array) -> Array:
        both = a * b + kappa * by_chance / 2
        # The delta method: each cell's probability, and its influence on kappa times `by_chance`.
        table = np.stack([1 - a - b + both, a - both, b - both, both])
        from_x, from_y = (1 - kappa) * (1 - 2 * b), (1 - kappa) * (1 - 2 * a)
        influence = np.stack([0 * from_x, from_x - 1, from_y - 1, from_x + from_y])
        spread = (table * influence**2).sum(axis=0) - (table * influence).sum(axis=0) ** 2
        error = np.sqrt(np.maximum(spread, 0) * step / by_chance)
        return np.abs(observed - kappa) <= z * error + step * (1 - kappa / 2)

    ends = []
    for limit in (-1.0, 1.0):
        inside, outside = observed, np.asarray(limit)
        for _ in range(_HALVINGS):
            middle = (inside + outside) / 2
            fits = accepted(middle)
            inside, outside = np.where(fits, middle, inside), np.where(fits, outside, middle)
        ends.append(np.where(accepted(limit), limit, inside))
    return ends[0], ends[1]
