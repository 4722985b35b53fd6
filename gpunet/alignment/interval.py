"""A score interval for the total correlation.

ϱ_T is Cohen's kappa of the 2 × 2 table of the pairs' mean probabilities. With equal p's and ϱ's
the counts are multinomial. Under the model they otherwise vary less, so the interval errs on the
wide side. Hubs make them vary more, by the covariances that `dependence` estimates.
"""

from statistics import NormalDist

import numpy as np

from gpunet.alignment.counting import Degrees, total
from gpunet.alignment.dependence import jackknife_covariance, unrelated_covariance
from gpunet.balancing.counts import Counts
from gpunet.inference.rejection import Interval
from gpunet_backends import Array

_HALVINGS = 52


def interval(degrees: Degrees, equal_densities: bool, confidence: float) -> Interval:
    """Find the interval about the modified strength if the densities are equal, else the plain."""
    counts = total(degrees)
    if counts.both + counts.disagreements == 0 or counts.both == counts.pairs:
        return Interval(0.0, 1.0)
    shared = jackknife_covariance(degrees, counts), unrelated_covariance(degrees, counts)
    half = counts.disagreements / 2
    even = counts._replace(first_only=half, second_only=half)
    ends = score_interval(even if equal_densities else counts, confidence, *shared)
    return Interval(*map(float, ends))


def score_interval(
    counts: Counts, confidence: float, jackknife: float = 0.0, unrelated: float = 0.0
) -> tuple[Array, Array]:
    """Find each κ that is within z standard errors of the observed kappa, *as computed at κ*.

    The variance is the multinomial one, plus the larger of the two covariances if it is positive.
    That of `unrelated` graphs holds at κ = 0, and is scaled to vanish at κ = 1. There is also a
    continuity correction, without which coverage dips where edges or disagreements are few.
    The graphs must not be both empty or both complete.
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
        shortfall = excess**2 / z**2 - spread * step / by_chance
        covered = (shortfall <= max(jackknife, 0)) | (shortfall <= unrelated * (1 - kappa) ** 2)
        return (excess <= 0) | covered

    def end(limit: float) -> Array:
        inside, stride = observed, limit - observed
        for _ in range(_HALVINGS):
            stride = stride / 2
            inside = inside + stride * accepted(inside + stride)
        return np.where(accepted(limit), limit, inside)

    return end(-1.0), end(1.0)
