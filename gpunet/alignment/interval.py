"""A score interval for the total correlation, from the counts of edges.

ϱ_T is Cohen's kappa of the 2 × 2 table of the pairs' mean probabilities. With equal p's and ϱ's
the counts are multinomial. Otherwise they vary less, so the interval errs on the wide side.
"""

from statistics import NormalDist

import numpy as np

from gpunet.balancing.counts import Counts
from gpunet_backends import Array

_HALVINGS = 52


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
        # The delta method: each cell's probability, and its influence on kappa times `by_chance`.
        both = a * b + kappa * by_chance / 2
        of_x, of_y = (1 - kappa) * (1 - 2 * b) - 1, (1 - kappa) * (1 - 2 * a) - 1
        of_both = of_x + of_y + 2
        mean = (a - both) * of_x + (b - both) * of_y + both * of_both
        spread = (a - both) * of_x**2 + (b - both) * of_y**2 + both * of_both**2 - mean**2
        excess = abs(observed - kappa) - step * (1 - kappa / 2)
        return (excess <= 0) | (excess**2 <= z**2 * spread * step / by_chance)

    def end(limit: float) -> Array:
        inside, stride = observed, limit - observed
        for _ in range(_HALVINGS):
            stride = stride / 2
            inside = inside + stride * accepted(inside + stride)
        return np.where(accepted(limit), limit, inside)

    return end(-1.0), end(1.0)
