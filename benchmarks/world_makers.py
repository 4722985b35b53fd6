"""The ways in which users' data makes networks. `worlds` lists the cases that the verdict meets.

Each function here returns a *world*: ``(rng, n, gain) -> weights``. A gain of 0 gives no groups.
Otherwise the nodes fall in two, and the mean tie is about 1 + gain within and 1 − gain between.
"""

import numpy as np


def symmetric(a):
    upper = np.triu(a, 1).astype(float)
    return upper + upper.T


def lognormal(spread):
    """Nodes' efforts, with mean 1, whose logarithms have this standard deviation."""

    def efforts(rng, n):
        found = rng.lognormal(0, spread, n)
        return found / found.mean()

    return efforts


def independent(draw, efforts, mean=np.multiply):
    """Weights drawn one by one, about a mean that is a function of the two nodes' efforts."""

    def world(rng, n, gain):
        group, effort = rng.integers(2, size=n), efforts(rng, n)
        tie = np.where(group[:, None] == group, 1 + gain, 1 - gain)
        return symmetric(draw(rng, mean(effort[:, None], effort) * tie))

    return world


def series(length, measure, *, noise=None, common=0.0, loadings=0.5, memory=0.0):
    """A measure of likeness between series of ``length * n`` points, given with time in rows."""

    def world(rng, n, gain):
        group, shape = rng.integers(2, size=n), (max(int(length * n), 8), n)
        x = noise(rng, shape) if noise else rng.normal(size=shape)
        x += common * rng.normal(size=(len(x), 1)) * rng.uniform(1 - loadings, 1 + loadings, n)
        x += np.sqrt(gain) * rng.normal(size=(len(x), 2))[:, group]
        for t in range(1, len(x) if memory else 0):
            x[t] += memory * x[t - 1]
        return symmetric(measure(x))

    return world


def gatherings(count, size, size_spread, spread, measure, *, repeats=False):
    """A measure of association in a table of ``count * n`` gatherings by individuals.

    Their mean `size` may be a function of n. With `repeats`, the table holds counts.
    """

    def world(rng, n, gain):
        group, m = rng.integers(2, size=n), int(count * n)
        chance = np.outer(lognormal(size_spread)(rng, m), lognormal(spread)(rng, n))
        chance *= (size(n) if callable(size) else size) / n
        chance *= 1 + np.sqrt(gain) * np.where(rng.integers(2, size=(m, 1)) == group, 1, -1)
        seen = rng.poisson(chance) if repeats else rng.random((m, n)) < chance
        return symmetric(measure(seen.astype(float)))

    return world


def abundances(count, mean, species_spread, depth_spread, shape, measure):
    """A measure of likeness between samples, in overdispersed counts of ``count * n`` species."""

    def world(rng, n, gain):
        group, m = rng.integers(2, size=n), int(count * n)
        rate = mean * np.outer(lognormal(species_spread)(rng, m), lognormal(depth_spread)(rng, n))
        rate *= 1 + np.sqrt(gain) * np.where(rng.integers(2, size=(m, 1)) == group, 1, -1)
        return symmetric(measure(rng.poisson(rng.gamma(shape, rate / shape)).astype(float)))

    return world


def partly_observed(inner):
    """Each node has one of two sites, and 70% of the pairs between sites are not observed."""

    def world(rng, n, gain):
        weights, site = inner(rng, n, gain), rng.integers(2, size=n)
        hidden = symmetric((site[:, None] != site) & (rng.random((n, n)) < 0.7))
        return np.where(hidden, np.nan, weights)

    return world
