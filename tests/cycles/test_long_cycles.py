"""Cycles of up to 9 edges, against sums that know nothing of the expansion."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import gpunet as gn
from gpunet.cycles.expansion import cycle_count, quotients
from gpunet.cycles.plan import plan_for
from gpunet.cycles.residues import unrounded_sums

LENGTHS = list(range(3, 10))


def signed(n, seed=0, batch=()):
    upper = np.triu(np.random.default_rng(seed).normal(size=(*batch, n, n)), 1)
    return upper + upper.swapaxes(-1, -2)


def true_sums(b):
    """Each length's sum in exact fractions, by extending simple paths from their first node."""
    n, w = len(b), [[Fraction(x) for x in row] for row in b.tolist()]
    paths, sums = {(1 << v, v, v): Fraction(1) for v in range(n)}, {}
    for k in range(2, min(n, 9) + 1):
        longer = {}
        for (seen, first, last), weight in paths.items():
            for v in range(first + 1, n):
                if not seen >> v & 1:
                    key = seen | 1 << v, first, v
                    longer[key] = longer.get(key, 0) + weight * w[last][v]
        paths = longer
        sums[k] = float(sum(x * w[last][first] for (_, first, last), x in paths.items()) / 2)
    return [sums[k] for k in LENGTHS if k <= n]


def true_statistics(a):
    pairs = a[np.triu_indices(len(a), 1)]
    sums = true_sums((a - pairs.mean()) / pairs.std())
    return [s / math.sqrt(cycle_count(len(a), k)) for k, s in zip(LENGTHS, sums, strict=True)]


def test_the_expansion_has_the_known_numbers_of_terms():
    assert [len(quotients(k)) for k in LENGTHS] == [1, 3, 3, 10, 15, 44, 89]
    quartic = [sum(s.operation == "tetrahedra" for s in plan_for(k).steps) for k in LENGTHS]
    assert quartic == [0, 0, 0, 0, 0, 1, 3]


def test_lengths_share_their_products():
    assert gn.cycle_plan(range(3, 8)).products(1000) <= 4
    assert sum(gn.cycle_plan(k).products(1000) for k in range(3, 8)) > 8


def test_a_plan_prints_its_steps_and_its_cost():
    lines = str(gn.cycle_plan(3)).splitlines()
    assert (lines[0], lines[-2]) == ("M1 = B @ B.T", "C3 = (+1 s3) / 6")
    assert "44 terms, 7 + 1n matrix products" in repr(gn.cycle_plan(8))


@settings(max_examples=6)
@given(n=st.integers(5, 10), seed=st.integers(0, 99))
def test_every_length_equals_brute_force(backend, n, seed):
    b, lengths = signed(n, seed), [k for k in LENGTHS if k <= n]
    expected, given_array = true_sums(b), backend.asarray(b)
    assert backend.to_host(gn.cycle_sum(given_array, lengths)) == pytest.approx(
        expected, 1e-8, 1e-7
    )
    alone = [float(gn.cycle_sum(given_array, k)) for k in lengths]
    assert alone == pytest.approx(expected, 1e-8, 1e-7)


@pytest.mark.parametrize("n", [9, 14, 70])
def test_complete_graphs_give_the_number_of_cycles(backend, n):
    found = backend.to_host(gn.cycle_sum(backend.asarray(np.ones((n, n))), LENGTHS))
    expected = [math.comb(n, k) * math.factorial(k - 1) // 2 for k in LENGTHS]
    assert found == pytest.approx(expected, rel=1e-12)


def test_stacks_keep_their_shape_and_lengths_their_order(backend):
    b = signed(7, batch=(2, 3))
    found = gn.cycle_sum(backend.asarray(b), [6, 3, 6])
    assert type(found) is type(backend.asarray(b))
    expected = np.array([[true_sums(one) for one in row] for row in b])[..., [3, 0, 3]]
    np.testing.assert_allclose(backend.to_host(found), expected, atol=1e-10)
    for k in 3, 4, 8:
        assert gn.cycle_sum(backend.asarray(np.zeros((0, 9, 9))), k).shape == (0,)


def test_the_statistic_follows_the_papers_formula(backend):
    a = signed(9) + 3
    found = [float(gn.Cycle(k, moments=(1, 2))(backend.asarray(a))) for k in LENGTHS]
    assert found == pytest.approx(true_statistics(a + a**2), abs=1e-9)


@pytest.mark.parametrize("outlier", [1e3, 1e12])
def test_dominant_weights_do_not_drown_the_sum(backend, outlier):
    b = signed(9, batch=(2,))
    b[1, 0, 1] = b[1, 1, 0] = b[1, 0, 2] = b[1, 2, 0] = outlier
    expected = np.array([true_sums(one) for one in b])
    for lengths in LENGTHS, [3, 4]:
        found = backend.to_host(gn.cycle_sum(backend.asarray(b), lengths))
        np.testing.assert_allclose(found, expected[:, : len(lengths)], rtol=1e-8)


def test_one_dominant_weight_leaves_the_statistic_accurate(backend):
    n, k = 60, 8
    a = np.zeros((n, n))
    a[0, 1] = a[1, 0] = 1
    low = -1 / math.sqrt(math.comb(n, 2) - 1)
    through = math.perm(n - 2, k - 2)  # the cycles that use the one edge
    total = (cycle_count(n, k) - through) * low**k - through * low ** (k - 2)
    expected = total / math.sqrt(cycle_count(n, k))
    assert float(gn.Cycle(k)(backend.asarray(a))) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("scale", [1, 1e-30, 1e50, 1e-310])
def test_residues_give_the_nearest_float(backend, scale):
    b = signed(6, batch=(2,)) * scale
    found = unrounded_sums(backend, plan_for(3, 4, 5, 6), backend.asarray(b))
    sums = np.array([backend.to_host(values) for values in found.values()])
    assert sums.T.tolist() == [true_sums(one) for one in b]


def test_a_tree_has_no_cycles_and_an_overflow_is_infinite():
    star = np.zeros((12, 12))
    star[0, 1:] = star[1:, 0] = np.random.default_rng(0).lognormal(size=11)
    assert gn.cycle_sum(star, LENGTHS) == pytest.approx(0, abs=1e-8)
    assert gn.cycle_sum(np.full((6, 6), -1e200), [4, 5]).tolist() == [np.inf, -np.inf]


def test_every_length_has_mean_0_and_variance_1_under_the_null():
    n, count = 40, 600
    null = gn.WSBM(n, within=stats.norm(), between=stats.norm())
    values = gn.simulate(null, [gn.Cycle(k) for k in LENGTHS], count, rng=0, backend="numpy")
    assert np.abs(values.mean(axis=0)).max() < 4 / math.sqrt(count)
    errors = (values**2).std(axis=0) / math.sqrt(count)
    assert (np.abs(values.var(axis=0) - 1) < 4 * errors + 0.05).all()


@pytest.mark.parametrize("law", [stats.norm(), stats.lognorm(3)])
def test_simulated_values_are_those_of_the_sampled_networks(backend, law):
    model, cycles = gn.WSBM(9, within=law, between=law), [gn.Cycle(k) for k in LENGTHS]
    expected = np.array([true_statistics(a) for a in model.sample(3, rng=1, backend="numpy")[0]])
    fast, exact = (
        gn.simulate(model, cycles, 3, rng=1, backend=backend, precision=precision)
        for precision in ("fast", "float64")
    )
    assert exact == pytest.approx(expected, rel=1e-7, abs=1e-7)
    assert fast == pytest.approx(expected, rel=5e-3, abs=5e-3)


def test_long_cycles_find_communities(backend):
    model = gn.WSBM(30, within=stats.norm(0.5), between=stats.norm(-0.5))
    assert gn.power(model, gn.Cycle(6), 50, rng=0, backend=backend).power > 0.9
    a = model.sample(1, rng=0, backend="numpy")[0][0]
    cycles = [gn.Cycle(5), gn.Cycle(8)]
    result = gn.permutation_test(a, cycles, n_resamples=19, rng=0, backend=backend)
    assert result.pvalue.tolist() == [0.05, 0.05]
    assert result.statistic == pytest.approx([t(a) for t in cycles])


@pytest.mark.parametrize("k", [2, 10, 4.0, [], [3, 10], "5"])
def test_lengths_past_the_limits_are_refused(k):
    with pytest.raises(ValueError, match="give a cycle length from 3 to 9"):
        gn.cycle_sum(signed(12), k)


def test_work_that_cannot_fit_is_refused_at_once(backend):
    huge = np.broadcast_to(1.0, (10**6, 10**6))
    for function in gn.Cycle(7), lambda a, **options: gn.cycle_sum(a, 7, **options):
        with pytest.raises(MemoryError, match=r"length 7 .* about 96,000.0 GB.*use k = 3 or 4"):
            function(huge, backend=backend)
    model = gn.WSBM(40_000, within=stats.norm(), between=stats.norm())
    with pytest.raises(MemoryError, match=r"about [\d,.]+ GB"):
        gn.simulate(model, gn.Cycle(9), 1, backend=backend)


def test_products_by_tiles_give_the_same_sums(backend, monkeypatch):
    monkeypatch.setattr("gpunet.cycles.evaluation._OPERATIONS_AT_ONCE", 200 / backend.speed)
    b = signed(8, batch=(2,))
    found = backend.to_host(gn.cycle_sum(backend.asarray(b), LENGTHS[:-1]))
    np.testing.assert_allclose(found, [*map(true_sums, b)], rtol=1e-9)
