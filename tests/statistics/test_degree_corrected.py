"""The `DegreeCorrected` statistic: its arithmetic, its refusals and its normal law."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse, stats

import gpunet as gn
from gpunet.matrices.pair_values import DenseValues, SparseValues
from gpunet.matrices.stack import Stack
from gpunet.statistics.strength_fit import product_with_sums
from tests.weights import symmetric

NOISE = {
    "poisson": lambda rng, mean: rng.poisson(mean),
    "gamma": lambda rng, mean: rng.gamma(4 / 3, mean),
    "binary": lambda rng, mean: rng.random(mean.shape) < 0.08 * mean,
    "zero-inflated": lambda rng, mean: (rng.random(mean.shape) < 0.25) * rng.exponential(mean),
    "sparse counts": lambda rng, mean: rng.poisson(0.1 * mean),
    "low noise": lambda rng, mean: np.abs(5 * mean + rng.normal(0, 0.5, mean.shape)),
    "lognormal": lambda rng, mean: mean * rng.lognormal(0, 1.5, mean.shape),
    "negative binomial": lambda rng, mean: rng.negative_binomial(0.3, 0.3 / (0.3 + 2 * mean)),
    "pareto": lambda rng, mean: mean * rng.pareto(1.2, mean.shape),
    "mean degree 4": lambda rng, mean: rng.poisson(4 * mean / len(mean)),
    "nearly exact": lambda rng, mean: rng.gamma(1000, mean),
    "logistic": lambda rng, mean: rng.random(mean.shape) < mean / (1 + mean),
}
statistic = gn.DegreeCorrected()


def network(noise="gamma", n=30, spread=0.6, contrast=0, seed=0):
    rng = np.random.default_rng(seed)
    theta, side = rng.lognormal(-(spread**2) / 2, spread, n), rng.choice([-1, 1], n)
    mean = np.outer(theta, theta) * (1 + contrast * np.outer(side, side))
    return symmetric(NOISE[noise](rng, mean).astype(float))


def matrix(graph):
    return nx.to_numpy_array(graph)


def by_definition(a):
    """The formulas of docs/strengths.md, with a general solver and a loop over triangles."""

    def product(sums):
        def error(x):
            return x + np.log(np.exp(x).sum() - np.exp(x)) - np.log(sums)

        return np.exp(optimize.root(error, np.log(sums / np.sqrt(sums.sum())), tol=1e-13).x)

    def triangles(b):
        triples = itertools.combinations(range(len(b)), 3)
        return sum(b[i, j] * b[j, k] * b[i, k] for i, j, k in triples)

    theta = product(a.sum(1))
    energy = (symmetric(a - np.outer(theta, theta)) ** 2).sum(1)
    x = np.log(theta) - np.log(theta).mean()
    p = np.clip(x @ np.log(energy) / (x @ x + 1e-3), 0, 2)
    level = theta / theta.mean() + 0.1 + 5 * energy.sum() / (a.sum(1) ** 2).sum()
    w, s = level ** min(1 - p, 0), level ** (-p * p / 4)
    theta = product(w * (a @ w)) / w
    r, v = symmetric((a - np.outer(theta, theta)) * np.outer(s, s)), w / s / (w @ theta)
    excess = triangles(r) - np.sum((s * theta) ** 2) * (v @ r**3 @ v) / 2
    kept = 1 - w * theta / (w @ theta)
    squares = r**2 / np.outer(kept, kept)
    e = product(squares.sum(1))
    return excess / math.sqrt(max(triangles(squares), triangles(np.outer(e, e)) * (excess < 0)))


def test_a_stack_equals_the_definition(backend):
    noises = ["poisson", "gamma", "low noise", "lognormal"]
    a = np.array([[network(noise, 14, 0.4, c) for noise in noises] for c in (-0.6, 0.6)])
    found = statistic(backend.asarray(a))
    assert type(found) is type(backend.asarray(a))
    expected = [[by_definition(one) for one in row] for row in a]
    assert_allclose(backend.to_host(found), expected, rtol=1e-8)


@pytest.mark.parametrize("hub", [1, 30, 1e4])
def test_the_fit_recovers_a_product_beside_a_hub(hub):
    theta = np.random.default_rng(0).lognormal(size=12) * ([hub, 0] + [1] * 10)
    sums = symmetric(np.outer(theta, theta)).sum(1)
    assert_allclose(product_with_sums(np, sums[None])[0], theta, rtol=1e-9)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_units_order_isolated_nodes_and_the_diagonal_change_nothing(form):
    a = network("sparse counts", 60, contrast=0.7)
    order = np.random.default_rng(0).permutation(60)
    expected = statistic(a)
    variants = [a * 1e150, a * 1e-150, a * 1e300, a * 1e-300, a.astype(np.uint8), np.pad(a, 9)]
    for b in [*variants, a[order][:, order], a - 7 * np.eye(60)]:
        assert statistic(form(b)) == pytest.approx(expected, rel=1e-9)


def test_weights_of_wildly_different_sizes_are_answered():
    a = network(contrast=0.7)
    unit = np.concatenate([np.ones(26), [1e-40, 1e-120, 1e-200, 1e-300]])
    assert statistic(a * np.outer(unit, unit)) > stats.norm.isf(0.8e-3)


def test_sparse_plus_rank_one_acts_as_its_dense_matrix():
    numpy, a = gn.get_backend("numpy"), network("zero-inflated")
    u, s, v = np.random.default_rng(1).random((3, 1, 30))
    both = DenseValues(numpy, a[None]), SparseValues(numpy, sparse.csr_array(a), np.zeros(30))
    for k in (1, 2, 3):
        dense, thin = (values.less_outer(u).power(k).scaled(s) for values in both)
        assert_allclose(thin.times(v), dense.times(v), rtol=1e-10)
        assert_allclose(thin.triangles(), dense.triangles(), rtol=1e-10)


@pytest.mark.parametrize("noise", [*list(NOISE)[:6], "mean degree 4", "negative binomial"])
@pytest.mark.parametrize("form", [sparse.csr_array, sparse.coo_matrix, sparse.lil_array])
def test_sparse_equals_dense(noise, form):
    a = network(noise, 80, 1, 0.3)
    thin = form(a)
    assert statistic(thin) == pytest.approx(statistic(a), rel=1e-9)
    assert np.array_equal(thin.toarray(), a)


@pytest.mark.parametrize("size", [1e2, 1e4, 1e6])
def test_sparse_equals_dense_beside_huge_weights(size):
    a = network("zero-inflated", 80)
    a[0, 1:3] = a[1:3, 0] = size
    assert statistic(sparse.csr_array(a)) == pytest.approx(statistic(a), rel=1e-9, abs=1e-9)


def test_a_sparse_matrix_on_the_device_gives_its_answer_there(backend):
    a = network("binary", 80)
    if backend.name == "cupy":
        from cupyx.scipy.sparse import csr_matrix

        found = backend.to_host(statistic(csr_matrix(backend.asarray(a))))
    else:
        found = statistic(sparse.csr_matrix(a))
    assert found == pytest.approx(statistic(a), rel=1e-9)


def test_a_network_too_large_to_be_dense():
    a = sparse.coo_array(network("binary", 80, contrast=0.8))
    huge = sparse.coo_array((a.data, (a.row * 2500, a.col * 2500)), (200_000, 200_000))
    assert statistic(huge) == pytest.approx(statistic(a.toarray()), rel=1e-9)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("a", "message"),
    [
        (-network("binary"), "negative"),
        (np.ones((9, 9)), "constant"),
        (np.zeros((9, 9)), "constant"),
        (np.triu(network("binary")), "not symmetric"),
        (np.where(network("binary") > 0, np.nan, 0), "needs every pair"),
        (network("binary") * 1j, "dtype"),
        (network(n=3), "at least 4"),
        (np.ones((9, 8)), "not square"),
    ],
)
def test_bad_input_is_named(form, a, message):
    with pytest.raises(ValueError, match=message):
        statistic(form(a))


def test_degenerate_replicates_are_zero(backend):
    star = matrix(nx.star_graph(9))
    a = np.stack([0 * star, 1 - np.eye(10), star, symmetric(np.diag([2.0], 9))])
    assert (
        backend.to_host(
            statistic.formula(
                Stack.of(backend, backend.asarray(a[:, *np.tril_indices(a.shape[1], -1)]))
            )
        ).tolist()
        == [0] * 4
    )
    assert statistic(backend.asarray(a[:0])).shape == (0,)


def test_simulate_and_power(backend):
    theta = np.random.default_rng(0).lognormal(0, 0.6, 30)
    model = gn.WSBM(30, stats.gamma(3, scale=2), stats.gamma(3), strengths=theta)
    values = gn.simulate(model, statistic, 5, rng=0, backend=backend)
    weights, _ = model.sample(5, rng=0, backend=backend)
    assert_allclose(backend.to_host(values), backend.to_host(statistic(weights)), rtol=1e-9)
    result = gn.power(model, statistic, 200, method="asymptotic", rng=0, backend=backend)
    assert result.size < 0.08
    assert result.power > 0.8


@pytest.mark.parametrize("noise", NOISE)
def test_the_normal_law_keeps_its_level(noise):
    values = statistic(np.stack([network(noise, seed=seed) for seed in range(100)]))
    assert np.mean(values > stats.norm.isf(0.05)) <= 0.08
