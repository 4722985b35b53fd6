"""Networks whose groups are known. Each maker is ``rng -> (weights, labels)``.

The method's constants were chosen on `PLANTED`, `GRADIENTS` and `LOOSE_GROUPS`. The `HELD_OUT`
tables were written beforehand, and first run once the constants were fixed.
"""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist


def mirrored(a):
    upper = np.triu(a, 1).astype(float)
    return upper + upper.T


def planted(n, shares, spread, draw):
    """`draw(rng, m, s)` gets each pair's product of strengths, and whether it is in one group."""

    def make(rng):
        z = rng.choice(len(shares), n, p=np.array(shares) / sum(shares))
        strengths = rng.lognormal(0, spread, n)
        products = np.outer(strengths, strengths) / strengths.mean() ** 2
        return mirrored(draw(rng, products, z[:, None] == z)), z

    return make


def uneven_cohesion(rng, n=280):
    z, strengths = rng.integers(4, size=n), rng.lognormal(-0.08, 0.4, n)
    means = 1 + np.diag([0.8, 1.2, 2, 3])
    return mirrored(rng.poisson(np.outer(strengths, strengths) * means[z][:, z])), z


def factors(rng, n=150, k=5, length=200):
    z = rng.integers(k, size=n)
    x = rng.normal(size=(length, n)) + 0.45 * rng.normal(size=(length, k))[:, z]
    return mirrored(np.corrcoef((x + 0.5 * rng.normal(size=(length, 1))).T)), z


def fading(dimensions, draw, *, ring=False, points=lambda g, shape: g.random(shape)):
    """Ties that fade with distance. The maker is ``(rng, n) -> weights``."""

    def make(rng, n):
        x = points(rng, (n, dimensions))
        apart = np.abs(x[:, None] - x)
        return mirrored(
            draw(rng, np.linalg.norm(np.minimum(apart, 1 - apart) if ring else apart, axis=2))
        )

    return make


def field(dimensions, scale, length):
    """Correlations of series whose signals fade with distance, each of ``length * n`` points."""

    def make(rng, n):
        x = rng.random((n, dimensions))
        root = np.linalg.cholesky(np.exp(-cdist(x, x) / scale) + np.eye(n))
        return mirrored(np.corrcoef(root @ rng.normal(size=(n, int(length * n)))))

    return make


def transect(dimensions, reach):
    """The simple-ratio index of gatherings that draw those whose home is within reach."""

    def make(rng, n):
        apart = cdist(rng.random((5 * n, dimensions)), rng.random((n, dimensions)))
        chance = 0.6 * np.exp(-((apart / reach) ** 2)) * rng.lognormal(0, 0.4, n)
        seen = 1.0 * (rng.random(chance.shape) < chance)
        both, each = seen.T @ seen, seen.sum(axis=0)
        return mirrored(both / np.maximum(each[:, None] + each - both, 1))

    return make


def clouds(k, dimensions, apart, tie):
    """Normal clouds of points, whose centres are so many standard deviations `apart`."""

    def make(rng, n):
        centres = np.eye(k, dimensions) * apart / np.sqrt(2)
        x = rng.normal(centres[rng.integers(k, size=n)])
        return mirrored(tie(cdist(x, x)))

    return make


def loadings(k, length, draw):
    """Correlations of series that follow their group's signal, each to its own degree."""

    def make(rng, n):
        signals = rng.normal(size=(int(length * n), k))[:, rng.integers(k, size=n)]
        return mirrored(np.corrcoef(rng.normal(signals * draw(rng, n)).T))

    return make


def sparse_groups(rng, n=100_000, edges=1_000_000, k=20, mixing=0.5):
    """Equal groups. A share `mixing` of the edges end anywhere, and the rest in their own group."""
    first, anywhere = rng.integers(n, size=(2, edges))
    second = np.where(rng.random(edges) < mixing, anywhere, anywhere // k * k + first % k)
    arcs = sparse.coo_array((1.0 * (first != second), (first, second)), (n, n))
    return sparse.csr_array(1.0 * (arcs + arcs.T > 0)), np.arange(n) % k


PLANTED = {
    "normal means, 2": planted(200, [1, 1], 0, lambda g, m, s: g.normal(5 + 0.3 * s)),
    "normal spreads, 2": planted(200, [1, 1], 0, lambda g, m, s: g.normal(8, 1 + 0.3 * s)),
    "gamma shapes, 3": planted(200, [1, 1, 1], 0, lambda g, m, s: g.gamma(1 + s, 1 / (1 + s))),
    "lognormal, 4, hubs": planted(300, [1] * 4, 0.6, lambda g, m, s: m * g.lognormal(0.9 * s, 1.5)),
    "poisson, 5 unequal, hubs": planted(
        300, [1, 2, 3, 4, 5], 0.6, lambda g, m, s: g.poisson(m * (1 + s))
    ),
    "zero-inflated, 3": planted(
        300,
        [1, 1, 1],
        0.4,
        lambda g, m, s: (g.random(m.shape) < 0.3) * g.exponential(m * (1 + 1.2 * s)),
    ),
    "signed t, 6": planted(300, [1] * 6, 0, lambda g, m, s: g.standard_t(2, m.shape) + s),
    "binary, 4, hubs": planted(
        400, [1] * 4, 0.5, lambda g, m, s: g.random(m.shape) < m * (0.04 + 0.11 * s)
    ),
    "no groups, hubs": planted(200, [1], 0.6, lambda g, m, s: g.gamma(2, m)),
}
HELD_OUT_PLANTED = {
    "negative binomial, 3, hubs": planted(
        250, [1, 1, 2], 0.7, lambda g, m, s: g.poisson(g.gamma(0.7, m * (2 + 2.5 * s)))
    ),
    "beta, 4": planted(240, [1] * 4, 0, lambda g, m, s: g.beta(2 + 1.3 * s, 4)),
    "pareto tails, 2": planted(200, [2, 1], 0, lambda g, m, s: g.pareto(3 - s)),
    "narrower within, 3": planted(240, [1] * 3, 0, lambda g, m, s: g.laplace(0, 1 - 0.45 * s)),
    "ratings, 8": planted(
        320, [1] * 8, 0.3, lambda g, m, s: 1 + g.binomial(4, 1 - 2 / (2 + m * (1 + 1.5 * s)))
    ),
    "binary, 12": planted(
        600, [1] * 12, 0.3, lambda g, m, s: g.random(m.shape) < m * (0.015 + 0.25 * s)
    ),
    "more between, 3": planted(210, [1] * 3, 0.4, lambda g, m, s: g.poisson(m * (2 - s))),
    "uneven cohesion, 4": uneven_cohesion,
    "correlations, 5": factors,
}
GRADIENTS = {
    "ring": fading(1, lambda g, d: g.poisson(5 * np.exp(-d / 0.1)), ring=True),
    "line": fading(1, lambda g, d: g.poisson(5 * np.exp(-d / 0.15))),
    "plane": fading(2, lambda g, d: g.poisson(5 * np.exp(-d / 0.2))),
    "series on a line": field(1, 0.3, 2),
    "series on a plane": field(2, 0.3, 4),
    "gatherings on a line": transect(1, 0.15),
    "gatherings on a plane": transect(2, 0.25),
    "short series on a line": field(1, 0.2, 0.7),
    "torus": fading(2, lambda g, d: g.gamma(2, np.exp(-d / 0.15)), ring=True),
}
HELD_OUT_GRADIENTS = {
    "geometric": fading(2, lambda g, d: d < 0.25),
    "cube, lognormal": fading(3, lambda g, d: g.lognormal(-4 * d, 0.7)),
    "normal trait, signed": fading(
        1, lambda g, d: g.normal(-d), points=lambda g, s: g.normal(size=s)
    ),
    "series in a cube": field(3, 0.5, 3),
    "ring, gaussian similarity": fading(
        1, lambda g, d: g.normal(np.exp(-30 * d * d), 0.3), ring=True
    ),
    "plane, overdispersed": fading(2, lambda g, d: g.poisson(g.gamma(3, 1 / (0.1 + 20 * d * d)))),
    "wide gatherings on a line": transect(1, 0.3),
    "binary line": fading(1, lambda g, d: g.random(d.shape) < np.exp(-((d / 0.2) ** 2))),
}
LOOSE_GROUPS = {
    "2 clouds, 4 apart": clouds(2, 2, 4, np.negative),
    "2 clouds, 5 apart": clouds(2, 2, 5, lambda d: np.exp(-d)),
    "3 clouds, 4 apart": clouds(3, 3, 4, lambda d: np.exp(-d * d / 4)),
    "4 signals, even loadings": loadings(4, 3, lambda g, n: g.uniform(0.2, 1.2, n)),
    "3 short signals": loadings(3, 0.5, lambda g, n: g.uniform(0.5, 1.2, n)),
}
"""Distinct groups whose members differ. The makers are ``(rng, n) -> weights``."""
HELD_OUT_LOOSE_GROUPS = {
    "4 clouds in 6 dimensions, 4.5 apart": clouds(4, 6, 4.5, lambda d: 1 / (1 + d)),
    "2 clouds in 10 dimensions, 4 apart": clouds(2, 10, 4, np.negative),
    "6 signals, gamma loadings": loadings(6, 4, lambda g, n: g.gamma(4, 0.2, n)),
    "2 signals, lognormal loadings": loadings(2, 1, lambda g, n: g.lognormal(-0.5, 0.5, n)),
}
