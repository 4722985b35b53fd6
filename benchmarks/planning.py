"""Time `gpunet.limits` and `gpunet.tracy_widom` beside the same jobs written with SciPy.

Everything runs on one core. Each peer's answer is checked against gpunet's before it is timed, and
it is asked for no more accuracy than gpunet gives. No row has a floor: these jobs move no data to
speak of, and their time goes to special functions and to Python.
"""

import math
import os
from functools import partial

import numpy as np
from scipy import integrate, interpolate, optimize, special, stats
from threadpoolctl import threadpool_limits
from timing import report, table, warm

import gpunet as gn
from gpunet import limits

N, POWER = 100, 0.8
TAU, D = np.array([3.0, 2.0]), np.array([0.3, -0.2])  # of the gamma family
INTEGRATORS = {
    "quad": lambda f, low, high, rtol: integrate.quad(f, low, high, epsabs=0, epsrel=rtol)[0],
    "tanhsinh": lambda f, low, high, rtol: integrate.tanhsinh(f, low, high, rtol=rtol).integral,
}


def compare(work, ours, peers, rtol):
    expected = ours()
    for name, peer in peers.items():
        np.testing.assert_allclose(peer(), expected, rtol=rtol, err_msg=f"{work}: {name}")
    times = {name: warm(peer, budget=0.3) for name, peer in peers.items()}
    report(work, warm(ours, budget=0.3), times)


def by_each_integrator(peer, *arguments, rtol):
    def using(integrator):
        return lambda: peer(lambda f, low, high: integrator(f, low, high, rtol), *arguments)

    return {name: using(integrator) for name, integrator in INTEGRATORS.items()}


def maximum(function, low, high):
    found = optimize.minimize_scalar(lambda x: -function(x), bounds=(low, high))
    return -found.fun


# Any two laws


def signal_of_laws(integral, p, q):
    def term(x):
        a, b = p.pdf(x), q.pdf(x)
        return (a - b) ** 2 / np.maximum(a + b, 1e-300)

    return N / 2 * integral(term, *p.support())


def signal_of_counts(p, q):
    counts = np.arange(p.isf(1e-12))
    a, b = p.pmf(counts), q.pmf(counts)
    return N / 2 * np.sum((a - b) ** 2 / (a + b))


def signal_above(p, q, threshold):
    a, b = p.sf(threshold), q.sf(threshold)
    return N * (a - b) ** 2 / ((a + b) * (2 - a - b))


def least_loss_of_laws(integral, p, q):
    kept = maximum(lambda cut: signal_above(p, q, cut), *p.ppf([0.001, 0.999]))
    return signal_of_laws(integral, p, q) / kept


def contrast_of(within, between):
    """From each law's mean and variance of a feature."""
    gap = (within[0] - between[0]) / 2
    variance = (within[1] + between[1]) / 2 + gap**2
    return gap / math.sqrt(variance), (within[1] - between[1]) / 2 / variance


def triangle_power(contrast, n):
    signal, noise = contrast[0] ** 2, 1 - contrast[0] ** 2
    variance = noise**3 + contrast[1] ** 3 + 3 * noise**2 * signal
    variance += 3 * (n - 2) * noise * signal**2
    mean = math.sqrt(n * (n - 1) * (n - 2) / 6) * contrast[0] ** 3
    return special.ndtr((np.array([mean, -mean]) + special.ndtri(0.025)) / variance**0.5).sum()


def power_of_weights(p, q, n=N):
    return triangle_power(contrast_of(p.stats(), q.stats()), n)


def power_of_ranks(integral, p, q):
    def moments(law):
        first, second = (
            integral(lambda x, m=m: ((p.cdf(x) + q.cdf(x)) / 2) ** m * law.pdf(x), *law.support())
            for m in (1, 2)
        )
        return first, second - first**2

    return triangle_power(contrast_of(moments(p), moments(q)), N)


def nodes_needed(p, q):
    contrast = contrast_of(p.stats(), q.stats())
    return math.ceil(optimize.brentq(lambda n: triangle_power(contrast, n) - POWER, 3, 1e6))


def effect_needed(laws):
    return optimize.brentq(lambda e: power_of_weights(*laws(e)) - POWER, 1e-3, 1, rtol=1e-5)


def triangles(draw, n, replicates, scores):
    """The plain NumPy loop. `draw` takes whether each pair of nodes shares a label."""
    rng, (i, j), b = np.random.default_rng(0), np.triu_indices(n, 1), np.zeros((n, n))
    values = np.empty(replicates)
    for at in range(replicates):
        labels = rng.integers(2, size=n)
        b[i, j] = b[j, i] = scores(draw(rng, labels[i] == labels[j]))
        values[at] = np.vdot(b @ b.T, b) / 6
    return values / math.sqrt(math.comb(n, 3))


def simulated_power(p, q, n, replicates):
    """For two gamma laws: the power, the critical value and the size, as `gpunet.power` does."""

    def model(rng, same):
        return rng.standard_gamma(np.where(same, *p.args, *q.args))

    def pooled(rng, same):
        return model(rng, rng.random(len(same)) < 0.5)

    found, critical, _ = (
        abs(triangles(draw, n, replicates, lambda x: (x - x.mean()) / x.std()))
        for draw in (model, pooled, pooled)
    )
    return np.mean(found > np.quantile(critical, 0.95))


def two_laws():
    table("Planning, for any two laws")
    pairs = {
        "gamma": (stats.gamma(2.4), stats.gamma(2)),
        "lognormal": (stats.lognorm(0.8, scale=1.2), stats.lognorm(0.7)),
    }
    for name, (p, q) in pairs.items():
        compare(
            f"`signal_to_noise`, {name}",
            lambda p=p, q=q: limits.signal_to_noise(gn.WSBM(N, p, q)),
            by_each_integrator(signal_of_laws, p, q, rtol=1e-7),
            1e-4,
        )
    counts = stats.poisson(3.2), stats.poisson(2.8)
    compare(
        "`signal_to_noise`, Poisson",
        lambda: limits.signal_to_noise(gn.WSBM(N, *counts)),
        {"sum of `pmf`": lambda: signal_of_counts(*counts)},
        1e-9,
    )
    p, q = pairs["gamma"]
    compare(
        "`signal_to_noise` at a threshold, gamma",
        lambda: limits.signal_to_noise(gn.WSBM(N, p, q), threshold=2),
        {"`sf`": lambda: signal_above(p, q, 2)},
        1e-9,
    )
    compare(
        "`best_threshold`, gamma",
        lambda: limits.best_threshold(gn.WSBM(N, p, q)).loss,
        by_each_integrator(least_loss_of_laws, p, q, rtol=1e-7),
        1e-4,
    )
    compare(
        "`predict`, gamma",
        lambda: limits.predict(gn.WSBM(N, p, q), gn.Cycle()).power,
        {"`stats`": lambda: power_of_weights(p, q)},
        1e-4,
    )
    compare(
        "`predict`, gamma, ranks",
        lambda: limits.predict(gn.WSBM(N, p, q), gn.Cycle(transform="rank")).power,
        by_each_integrator(power_of_ranks, p, q, rtol=1e-5),
        1e-4,
    )
    compare(
        "`nodes_for_power`, theory alone",
        lambda: limits.nodes_for_power(p, q, max_seconds=0).value,
        {"`stats` and `brentq`": lambda: nodes_needed(p, q)},
        0,
    )

    def shifted(effect):
        return stats.gamma(2 + effect), stats.gamma(2)

    def model(effect):
        return gn.WSBM(N, *shifted(effect))

    compare(
        "`effect_for_power`, theory alone",
        lambda: limits.effect_for_power(model, max_seconds=0).value,
        {"`stats` and `brentq`": lambda: effect_needed(shifted)},
        1e-4,
    )

    far = stats.gamma(2.8), stats.gamma(2)
    compare(
        f"`nodes_for_power`, checked by simulation at n={nodes_needed(*far)}",
        lambda: limits.nodes_for_power(*far, rng=0).simulated.power,
        {"NumPy loop": lambda: simulated_power(*far, nodes_needed(*far), 2000)},
        0.1,
    )
    compare(
        f"`effect_for_power`, checked by simulation at n={N}",
        lambda: limits.effect_for_power(model, rng=0).simulated.power,
        {"NumPy loop": lambda: simulated_power(*shifted(effect_needed(shifted)), N, 2000)},
        0.1,
    )


# Exponential families: the gamma family, built in and as a user's own


def gamma_moment(integral, function, low=0):
    shape, rate = TAU
    scale = rate**shape / special.gamma(shape)
    return (
        integral(lambda x: function(x) * x ** (shape - 1) * np.exp(-rate * x), low, np.inf) * scale
    )


def gamma_score(integral, shift):
    """τ_dᵀT, less its mean."""
    mean = gamma_moment(integral, lambda x: shift[0] * np.log(x) - shift[1] * x)
    return lambda x: shift[0] * np.log(x) - shift[1] * x - mean


def gamma_signal(integral, shift=TAU * D):
    score = gamma_score(integral, shift)
    return gamma_moment(integral, lambda x: score(x) ** 2)


def gamma_hessian():
    shape, rate = TAU
    return np.array([[special.polygamma(1, shape), -1 / rate], [-1 / rate, shape / rate**2]])


def gamma_least_loss(integral):
    score = gamma_score(integral, TAU * D)

    def kept(cut):
        above = special.gammaincc(TAU[0], TAU[1] * cut)
        return gamma_moment(integral, score, cut) ** 2 / (above * (1 - above))

    return gamma_moment(integral, lambda x: score(x) ** 2) / maximum(kept, 0.1, 6)


def gamma_second_moment(integral):
    score = gamma_score(integral, TAU * D / 2)
    t, fourth = (gamma_moment(integral, lambda x, m=m: score(x) ** m) for m in (2, 4))
    return math.exp((fourth - 3 * t**2) / 8 - t / 2) / math.sqrt(1 - t)


def gamma_radii(integral):
    first, second, both = (gamma_signal(integral, TAU * d) for d in ([1, 0], [0, 1], [1, 1]))
    across = (both - first - second) / 2
    return np.linalg.eigvalsh([[first, across], [across, second]]) ** -0.5


def tilted_signal(integral, base, g):
    first, second = (
        integral(lambda x, m=m: g(x) ** m * base.pdf(x), *base.support()) for m in (1, 2)
    )
    return second - first**2


def families():
    table("Exponential families")
    own = limits.ExponentialFamily(
        [np.log, np.negative], log_density=lambda x: -np.log(x), support=(0, np.inf)
    )
    for name, family in ("gamma", "gamma"), ("an `ExponentialFamily`", own):
        jobs = {
            "signal_to_noise": (partial(limits.signal_to_noise, d=D), gamma_signal),
            "best_threshold": (
                lambda f, tau: limits.best_threshold(f, tau=tau, d=D).loss,
                gamma_least_loss,
            ),
            "perturbation(...).second_moment": (
                lambda f, tau: limits.perturbation(f, tau=tau, d=D / 2).second_moment,
                gamma_second_moment,
            ),
            "boundary": (lambda f, tau: limits.boundary(f, tau=tau).radii, gamma_radii),
        }
        for job, (ours, peer) in jobs.items():
            peers = by_each_integrator(peer, rtol=1e-9)
            compare(f"`{job}`, {name}", partial(ours, family, tau=TAU), peers, 1e-7)
    compare(
        "`signal_to_noise`, gamma, against its formula",
        lambda: limits.signal_to_noise("gamma", tau=TAU, d=D),
        {"`polygamma`": lambda: (TAU * D) @ gamma_hessian() @ (TAU * D)},
        1e-12,
    )
    base = stats.logistic(0.5)
    compare(
        "`tilt`, logistic by tanh",
        lambda: limits.tilt(base, np.tanh).signal_to_noise(),
        by_each_integrator(tilted_signal, base, np.tanh, rtol=1e-9),
        1e-8,
    )

    alternative = limits.perturbation("exponential", tau=1, d=2)
    model, oracle = alternative.model(N), alternative.oracle()

    def draw(rng, same):
        return rng.standard_exponential(len(same)) * np.where(same, 1 / 0.8, 1 / 1.2)

    compare(
        f"`oracle`, 2,000 replicates at n={N}",
        lambda: gn.simulate(model, oracle, 2000, rng=0).mean(),
        {"NumPy loop": lambda: triangles(draw, N, 2000, lambda x: 1 - x).mean()},
        0.1,
    )


# Tracy and Widom's law, which SciPy lacks

NODES, WEIGHTS = special.roots_sh_legendre(24)


def fredholm_sf(s):
    """As 1 − det(I − K) for the Airy kernel on (s, ∞), by Gauss's rule."""
    length = 12 + 2 * max(-s, 0)
    x, root = length * NODES, np.sqrt(length * WEIGHTS)
    kernel = special.airy(s + (x[:, None] + x) / 2)[0] / 2 * np.outer(root, root)
    return -np.expm1(np.log1p(-np.linalg.eigvalsh(kernel)).sum())


def tracy_widom():
    table("Tracy–Widom")
    grid = np.linspace(-5, 6, 400)
    spline = interpolate.CubicSpline(grid, np.log([fredholm_sf(s) for s in grid]))
    x = np.random.default_rng(0).uniform(-5, 6, 10**6)
    law, determinant, tabulated = gn.tracy_widom, "Fredholm determinant", "`CubicSpline` of it"
    compare("`sf`, one value", lambda: law.sf(1.0), {determinant: lambda: fredholm_sf(1.0)}, 1e-7)
    compare(
        "`isf`, one value",
        lambda: law.isf(0.05),
        {determinant: lambda: optimize.brentq(lambda s: fredholm_sf(s) - 0.05, -3, 3, xtol=1e-8)},
        1e-7,
    )
    compare("`sf`, 10⁶ values", lambda: law.sf(x), {tabulated: lambda: np.exp(spline(x))}, 1e-7)
    compare(
        "`pdf`, 10⁶ values",
        lambda: law.pdf(x),
        {tabulated: lambda: -spline(x, 1) * np.exp(spline(x))},
        1e-2,
    )
    inverse = interpolate.CubicSpline(-spline(grid[100:]), grid[100:])
    tails = np.random.default_rng(0).uniform(1e-4, 0.3, 10**6)
    compare(
        "`isf`, 10⁶ values",
        lambda: law.isf(tails) + 10,
        {tabulated: lambda: inverse(-np.log(tails)) + 10},
        1e-8,
    )


if __name__ == "__main__":
    os.environ["GPUNET_THREADS"] = "1"
    with threadpool_limits(1):
        two_laws()
        families()
        tracy_widom()
