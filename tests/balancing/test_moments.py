import itertools
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

from gpunet import CorrelatedBernoulli, balancing
from gpunet.balancing import exact_distribution, exact_moments

# Section 5: six p's and six ϱ's, then E(str), E(str′), ϱ_T and the three variances.
PARAMETERS = """
    0.6892 0.7224 0.4795 0.8985 0.4022 0.7043 0.8429 0.9852 0.8006 0.3118 0.5768 0.5751
    0.7482 0.1499 0.6393 0.1182 0.6207 0.7295 0.8988 0.6088 0.7388 0.0553 0.9440 0.0100
    0.4505 0.6596 0.5447 0.9884 0.1544 0.2243 0.9390 0.2537 0.1417 0.7538 0.8715 0.8094
    0.0838 0.5186 0.6473 0.5400 0.3813 0.2691 0.8154 0.1326 0.4379 0.1319 0.5076 0.6088
    0.2290 0.9730 0.5439 0.7069 0.1611 0.6730 0.0014 0.5450 0.3504 0.3559 0.7888 0.4799"""
OUTCOMES = [
    [0.6851, 0.6857, 0.7516, 0.1219, 0.1214, 0.1206],
    [0.6835, 0.6843, 0.7093, 0.0885, 0.0879, 0.0870],
    [0.6827, 0.6833, 0.7011, 0.0745, 0.0740, 0.0734],
    [0.4310, 0.4339, 0.4697, 0.1345, 0.1318, 0.1291],
    [0.5619, 0.5635, 0.5789, 0.1073, 0.1059, 0.1043],
]

both_engines = pytest.mark.parametrize("engine", ["counts", "enumeration"])


def random_models(pairs, count=1):
    return [CorrelatedBernoulli(*v) for v in np.random.default_rng(pairs).random((count, 2, pairs))]


def assert_same(found, expected, rtol=1e-12):
    np.testing.assert_allclose(found.mean, expected.mean, rtol=rtol)
    np.testing.assert_allclose(found.variance, expected.variance, rtol=rtol)


@both_engines
def test_first_table_of_section_5(backend, engine, strengths):
    models = [CorrelatedBernoulli(*v) for v in np.array(PARAMETERS.split(), float).reshape(5, 2, 6)]
    found = exact_moments(models, strengths, engine=engine, backend=backend)
    table = np.column_stack([found.mean[:, 1:], found.target[:, 0], found.variance])
    np.testing.assert_allclose(table, OUTCOMES, rtol=0, atol=1.5e-4)
    assert (found.engine, found.dropped.max()) == (engine, 0)


@pytest.mark.parametrize("pairs", [1, 2, 3, 4])
def test_both_engines_equal_exact_fractions(backend, exact, strengths, pairs):
    p = [Fraction(3, 8), Fraction(1), Fraction(1, 64), Fraction(3, 4)][:pairs]
    rho = [Fraction(1, 4), Fraction(1, 2), Fraction(0), Fraction(7, 8)][:pairs]
    expected = [exact.moments(p, rho, s) for s in (exact.strength, exact.balanced, exact.modified)]
    for engine in ("counts", "enumeration"):
        found = exact_moments(
            CorrelatedBernoulli(p, rho), strengths, engine=engine, backend=backend
        )
        np.testing.assert_allclose(
            np.transpose([found.mean, found.variance]), expected, atol=1e-15, rtol=0
        )


def test_papers_counts_over_many_draws(strengths):
    draws = np.random.default_rng(0).random((3000, 2, 6))
    general, independent, even = (
        exact_moments([CorrelatedBernoulli(*v) for v in parameters], strengths)
        for parameters in (draws, draws * [[1], [0]], draws * [[0], [1]] + [[0.5], [0]])
    )
    assert all((np.diff(found.variance) < 0).all() for found in (general, independent, even))
    ordered = [(m.bias[:, 0] < m.bias[:, 2]) & (m.bias[:, 2] < 0) for m in (general, even)]
    assert ordered[0].mean() == pytest.approx(0.983, abs=0.007)
    assert ordered[1].all()
    less_biased = abs(independent.bias[:, 2]) < abs(independent.bias[:, 0])
    assert less_biased.mean() == pytest.approx(0.2, abs=0.02)


def test_compiled_enumeration_and_its_balancing(backend, strength_on_bits, pytestconfig):
    on_gpu = 12 if pytestconfig.option.emulate_gpu else 16
    models = random_models({"strict": 9, "numpy": 12}.get(backend.name, on_gpu), 3)
    statistics = [strength_on_bits, balancing.balance(strength_on_bits)]
    expected = exact_moments(models, [balancing.strength, balancing.balanced_strength])
    assert_same(exact_moments(models, statistics, backend=backend), expected)


def test_common_triangles(backend):
    (model,) = random_models(10)
    place = {pair: i for i, pair in enumerate(itertools.combinations(range(5), 2))}
    triples = itertools.combinations(range(5), 3)
    triangles = [{place[pair] for pair in itertools.combinations(t, 2)} for t in triples]
    masks = [sum(1 << i for i in triangle) for triangle in triangles]
    common = balancing.on_bits(lambda x, y, n: sum(x & y & mask == mask for mask in masks))
    both = model.p**2 + model.rho * model.p * (1 - model.p)
    mean = sum(both[list(t)].prod() for t in triangles)
    square = sum(both[list(s | t)].prod() for s in triangles for t in triangles)
    found = exact_moments(model, common, target=0, backend=backend)
    assert (found.mean, found.mse) == pytest.approx((mean, square), rel=1e-12)


def test_a_plain_function_with_a_large_offset_and_models_of_several_sizes():
    models = [*random_models(10), *random_models(2), *random_models(5)]
    found = exact_moments(models, lambda x, y: 1e9 + x[..., -1])
    last = np.array([model.p[-1] for model in models])
    np.testing.assert_allclose(found.mean - 1e9, last, atol=1e-6)
    np.testing.assert_allclose(found.variance, last * (1 - last), rtol=1e-12)


@pytest.mark.parametrize(
    "p",
    [np.linspace(0, 1, 300), [0.1] * 200 + [0, 1, 1, 0.5], [1 - 1e-9] * 500, [0] * 50 + [1] * 50],
    ids=["unequal", "mostly equal", "nearly full", "certain"],
)
def test_counts_at_large_n_have_their_known_moments(backend, p):
    model = CorrelatedBernoulli(p, 0.3)
    statistics = [balancing.on_counts(lambda counts: counts.first), balancing.disagreements]
    found = exact_moments(model, statistics, backend=backend)
    chances = np.stack([model.p, 1.4 * model.p * (1 - model.p)])
    np.testing.assert_allclose(found.mean, chances.sum(axis=1), rtol=1e-12)
    np.testing.assert_allclose(found.variance, (chances * (1 - chances)).sum(axis=1), rtol=1e-9)
    assert found.dropped.max() <= 1e-15


def test_closed_form_of_the_plain_strength_is_the_sum_over_splits(backend):
    (model,) = random_models(200)
    summed = balancing.on_counts(balancing.strength.formula)
    found = exact_moments(model, balancing.strength, backend=backend)
    assert_same(found, exact_moments(model, summed))
    assert 0 < found.dropped <= 1e-15


def test_the_counterexample_to_conjecture_13(backend, strengths):
    found = exact_moments(CorrelatedBernoulli([1] + [0.002] * 4949), strengths[1:], backend=backend)
    np.testing.assert_allclose(found.mse, [6.33242209555e-4, 6.33242264497e-4], rtol=1e-12)


def test_distribution(backend, exact):
    p, rho = [Fraction(1, 4), Fraction(1, 2), Fraction(7, 8)], [Fraction(1, 2)] * 3
    law = Counter()
    for point in exact.points(3):
        law[exact.strength(*point)] += exact.probability(p, rho, *point)
    found = exact_distribution(CorrelatedBernoulli(p, rho), balancing.strength, backend=backend)
    np.testing.assert_allclose(found.values, np.array(sorted(law), float))
    np.testing.assert_allclose(found.probabilities, [float(law[value]) for value in sorted(law)])


def test_a_distribution_is_of_one_model():
    with pytest.raises(ValueError, match="give one CorrelatedBernoulli"):
        exact_distribution(random_models(2, 2), balancing.strength)


def test_corollary_11_holds_only_for_independent_graphs():
    p = np.linspace(0.1, 0.8, 7)
    found = exact_moments(CorrelatedBernoulli(p), balancing.variance_if_independent, target=p.var())
    assert found.bias == pytest.approx(0, abs=1e-16)
    correlated = CorrelatedBernoulli(0.3, 0.5, pairs=1000)
    mean = exact_moments(correlated, balancing.variance_if_independent).mean
    assert mean == pytest.approx(0.105, abs=2e-4)


@pytest.mark.parametrize(
    ("pairs", "statistic", "options", "message"),
    [
        (30, lambda x, y: x[..., 0], {}, r"4\^30 points would take about .* years"),
        (10**9, lambda x, y: x[..., 0], {}, "on_counts or on_bits"),
        (10**9, balancing.strength, {}, "cells, and the limit"),
        (3, lambda x, y: x.sum(), {}, "axis=-1"),
        (3, balancing.on_bits(lambda x, y, n: x / y), {}, "NaN or infinite"),
        (3, lambda x, y: x[..., 0], {"engine": "counts"}, "on_counts"),
        (3, "strength", {}, "and a statistic"),
        (3, balancing.strength, {"engine": "fast"}, "no engine"),
        (3, balancing.strength, {"target": [1, 2]}, "one for each model"),
    ],
)
def test_refusals(pairs, statistic, options, message):
    with pytest.raises(ValueError, match=message):
        exact_moments(CorrelatedBernoulli(0.5, pairs=pairs), statistic, **options)
