"""The parts of the method, against direct computation."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from gpunet.communities.bins import bin_weights
from gpunet.communities.blocks import Table
from gpunet.communities.scores import learn_residuals
from gpunet.communities.strengths import fit_strengths
from gpunet_backends import get_backend


@pytest.mark.parametrize("name", ["three_groups", "sparse_groups"])
def test_residuals_and_their_sums_match_each_pairs_law(name, request, symmetric):
    a, rng = request.getfixturevalue(name)[0], np.random.default_rng(0)
    a = np.where(symmetric(rng.random(a.shape) < 0.01), np.nan, a)
    binned = bin_weights(a, 4)
    fitted, n = fit_strengths(binned, get_backend("numpy")), len(binned.order)
    a = a[binned.order][:, binned.order]
    observed = ~np.isnan(a) & ~np.eye(n, dtype=bool)
    chances = np.einsum("ib,jb->ijb", fitted.x, fitted.x, dtype=float)
    if isinstance(binned.bins, np.ndarray):
        bins, chances = binned.bins, chances / chances.sum(axis=2, keepdims=True)
    else:
        bins = np.where(a == 0, binned.zero, binned.bins.toarray())
        chances[..., binned.zero] += 1 - chances.sum(axis=2)
    assert np.all(np.diff(bins[observed][np.argsort(a[observed])]) >= 0)
    excess = (np.eye(chances.shape[2])[bins] - chances) * observed[..., None]
    assert np.abs(excess.sum(axis=1)).max() < 0.5  # each node keeps its count in each bin
    left, score = rng.normal(size=(n, 2)), rng.normal(size=chances.shape[2])
    aligned = np.einsum("ijb,ij->b", excess, left @ left.T)
    assert_allclose(fitted.alignment(left, left), aligned, atol=0.02)
    found, expected = fitted.residuals(score).excess @ left, excess @ score @ left
    assert_allclose(found / found.std(), expected / expected.std(), atol=1e-3)


def test_the_learned_score_is_the_log_likelihood_ratio(planted):
    a = planted(np.arange(300) % 2, lambda g, m, s: g.gamma(1 + s, 1 / (1 + s)))
    binned = bin_weights(a, 4)
    learned = learn_residuals(fit_strengths(binned, get_backend("numpy")), (1, -1)).excess.array
    pairs = np.triu_indices(300, 1)
    weights = a[binned.order][:, binned.order][pairs]
    assert np.corrcoef(learned[pairs], np.log(weights) - weights)[0, 1] > 0.93


def test_two_laws_recover_a_table_that_has_them(symmetric):
    rng = np.random.default_rng(0)
    expected = 1e6 * (symmetric(rng.uniform(1, 2, (4, 4))) + np.eye(4))
    factors = rng.uniform(0.7, 1.4, 4)
    ratios = np.outer(factors, factors) * (0.5 + 2 * np.eye(4))
    table = Table(expected * ratios, expected)
    assert_allclose(table.two_laws(sweeps=50), ratios, rtol=1e-4)
    own, cost = table.own_laws(ratios)
    assert_allclose(own, ratios)
    assert cost == 0


def test_merging_losses_match_merged_tables():
    found, expected = (x + x.T for x in np.random.default_rng(0).uniform(1, 9, (2, 5, 5)))

    def best(joined):
        f, e = joined.T @ found @ joined, joined.T @ expected @ joined
        return special.xlogy(f, f / e).sum() / 2

    losses = Table(found, expected).merging_losses()
    for r, s in itertools.permutations(range(5), 2):
        joined = np.eye(5)
        joined[s, r] = 1
        assert losses[r, s] == pytest.approx(best(np.eye(5)) - best(np.delete(joined, s, axis=1)))
