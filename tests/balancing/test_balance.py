import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpunet import CorrelatedBernoulli, balancing
from gpunet.balancing import balance, exact_moments, is_balanced

PAIRS = 3


def lopsided(x, y):
    return (x[..., 0] + 2 * y[..., 1]) * (1 + x[..., 2] * x[..., 3]) ** 2


def from_table(table):
    places = 2 ** np.arange(PAIRS)
    return lambda x, y: table[x @ places, y @ places]


def random_case(seed):
    rng = np.random.default_rng(seed)
    models = [CorrelatedBernoulli(*v) for v in rng.random((40, 2, PAIRS))]
    return models, *rng.normal(size=(2, 2**PAIRS, 2**PAIRS))


def test_any_statistic_in_batches(backend, exact):
    points = exact.points(4)
    x, y = map(backend.asarray, np.array(points).swapaxes(0, 1).reshape(2, 4, 64, 4))
    truth = [exact.balanced(*z, lambda *z: int(lopsided(*np.array(z)))) for z in points]
    found = backend.to_host(balance(lopsided)(x, y))
    np.testing.assert_array_equal(found, np.array(truth, float).reshape(4, 64))


@pytest.mark.parametrize("size", [0, 15, 19])
def test_large_classes_in_every_form(backend, strength_on_bits, size):
    x, y = np.zeros((2, 40), int)
    x[30:], y[30:], x[1 : 1 + size // 2], y[1 + size // 2 : 1 + size] = 1, 1, 1, 1
    forms = [strength_on_bits, balancing.on_counts(balancing.strength.formula)]
    if size < 19:
        forms.append(lambda x, y: balancing.strength(x, y))
    for form in forms:
        found = float(balance(form)(backend.asarray(x), backend.asarray(y)))
        assert found == pytest.approx(balancing.balanced_strength(x, y), rel=1e-13)


def test_a_statistic_on_bits_in_a_batch_of_small_and_large_classes(backend, strength_on_bits):
    x = np.tile(np.arange(40) % 3 == 0, (17, 1))
    y = x ^ np.tri(17, 40, -1, dtype=bool)
    found = balance(strength_on_bits)(backend.asarray(x), backend.asarray(y))
    np.testing.assert_allclose(backend.to_host(found), balancing.balanced_strength(x, y), 1e-13)


def test_a_statistic_of_the_counts_has_no_limit():
    x = np.arange(10**6) % 2
    gap = balancing.on_counts(lambda counts: (counts.first - counts.second) ** 2)
    assert balance(gap)(x, 1 - x) == pytest.approx(10**6, rel=1e-11)


def test_past_the_limit_there_is_an_estimate(backend):
    x, y = map(backend.asarray, np.array([[1] * 100 + [0] * 9, [0] * 109]))
    balanced = balance(lambda x, y: backend.xp.sum(x, axis=-1))
    with pytest.raises(
        ValueError, match=r"2\^100 points .* about \de\+\d+ years.*estimate\(x, y\)"
    ):
        balanced(x, y)
    found = balanced.estimate(x, y, draws=4000, rng=0)
    assert found.standard_error == pytest.approx(5 / 4000**0.5, rel=0.05)
    assert found.mean == pytest.approx(50, abs=3 * found.standard_error)


def test_examples_1_to_3(backend, strengths, strength_on_bits):
    plain = [lambda x, y, s=s: s(x, y) for s in (*strengths, balancing.disagreements)]
    counted = [balancing.on_counts(s.formula) for s in (*strengths, balancing.disagreements)]
    for forms in (plain, counted):
        assert [is_balanced(s, 5, backend=backend) for s in forms] == [False, True, True, True]
    assert is_balanced(strength_on_bits, 1, backend=backend)
    assert not is_balanced(strength_on_bits, 2, backend=backend)


def test_an_unbalanced_statistic_needs_no_enumeration():
    assert not is_balanced(lopsided, 100)
    with pytest.raises(ValueError, match=r"4\^100 points"):
        is_balanced(lambda x, y: (x * y).sum(axis=-1), 100)


@pytest.mark.parametrize("rarely", [lambda x: x < 9, lambda x: x == 77])
def test_a_statistic_that_is_sometimes_nan_is_not_called_balanced(rarely):
    with pytest.raises(ValueError, match="NaN or infinite"):
        is_balanced(balancing.on_bits(lambda x, y, n: np.where(rarely(x), np.nan, 1.0)), 7)


def test_rounding_is_measured_against_values_that_random_points_miss():
    def both_empty(x, y):
        """1 if the graphs are both empty. The rest cancels, but for rounding."""
        apart = (0.1 * x).sum(axis=-1) + (0.1 * y).sum(axis=-1) - (0.1 * (x + y)).sum(axis=-1)
        return apart + ((x + y).sum(axis=-1) == 0)

    assert is_balanced(both_empty, 8)
    assert not is_balanced(lambda x, y: 1e-30 * lopsided(x, y), 8)


def test_one_odd_point_is_noticed():
    assert not is_balanced(balancing.on_bits(lambda x, y, n: 1e-20 * ((x == 700) & (y == 9))), 10)


@given(st.integers(0, 2**32))
def test_theorem_3_the_same_mean_just_when_the_same_balancing(seed):
    models, table, other = random_case(seed)
    noise = from_table(other)

    def same_balancing(x, y):
        return from_table(table)(x, y) + noise(x, y) - balance(noise)(x, y)

    def different(x, y):
        return from_table(table)(x, y) + 1e-3 * balance(noise)(x, y)

    means = exact_moments(models, [from_table(table), same_balancing, different]).mean
    np.testing.assert_allclose(means[:, 1], means[:, 0], atol=1e-13)
    assert np.abs(means[:, 2] - means[:, 0]).max() > 1e-6


@given(st.integers(0, 2**32))
def test_theorem_4_balancing_gives_the_least_variance(seed):
    models, table, other = random_case(seed)
    statistic, noise = from_table(table), from_table(other)

    def rival(x, y):
        return balance(statistic)(x, y) + 0.01 * (noise(x, y) - noise(y, x))

    found = exact_moments(models, [balance(statistic), statistic, rival])
    np.testing.assert_allclose(found.mean - found.mean[:, :1], 0, atol=1e-13)
    assert (found.variance[:, :1] < found.variance[:, 1:]).all()


@given(st.integers(0, 2**32))
def test_theorems_3_and_4_the_umvue_of_a_mean_is_the_balanced_statistic(exact, seed):
    statistic = from_table(random_case(seed)[1])
    x, y = np.array(exact.points(PAIRS)).swapaxes(0, 1)
    best = balancing.umvue(
        lambda p: CorrelatedBernoulli(p).probability(x, y) @ statistic(x, y), PAIRS
    )
    np.testing.assert_allclose(best(x, y), balance(statistic)(x, y), atol=1e-12)
