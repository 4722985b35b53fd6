import itertools

import numpy as np
import pytest
from numpy.polynomial import Polynomial

from gpunet import CorrelatedBernoulli, balancing
from gpunet.balancing import exact_moments, locally_best, search_counterexamples, umvue
from gpunet.balancing.digits import precise_errors


def expected_disagreements(p):
    return 2 * p @ (1 - p)


def test_umvue_of_the_variance_is_corollary_11(backend):
    terms = {(i, j): (i == j) / 30 - 1 / 900 for i in range(30) for j in range(30)}
    estimators = {
        5: umvue(np.var, 5),
        10: umvue(lambda p: p.var(axis=-1), 10, vectorized=True),
        30: umvue(terms, 30),
    }
    for pairs, estimator in estimators.items():
        x, y = np.random.default_rng(0).integers(2, size=(2, 3, 9, pairs))
        found = backend.to_host(estimator(backend.asarray(x), backend.asarray(y)))
        np.testing.assert_allclose(found, balancing.variance_if_independent(x, y), atol=1e-11)


def test_umvue_is_unbiased_and_balanced():
    model = CorrelatedBernoulli([0.2, 0.9, 0.6])
    for g in ({(): 1, (0, 2, 0): -3, (1,): 1}, lambda p: 1 - 3 * p[0] ** 2 * p[2] + p[1]):
        assert exact_moments(model, umvue(g, 3)).mean == pytest.approx(1.828, rel=1e-13)
        assert balancing.is_balanced(umvue(g, 3), 3)


@pytest.mark.parametrize(
    ("g", "pairs"),
    [
        (lambda p: CorrelatedBernoulli(p).heterogeneity_correlation, 2),
        (lambda p: CorrelatedBernoulli(p).total_correlation, 4),
        (lambda p: CorrelatedBernoulli(p).total_correlation, 45),
        (lambda p: p[9] ** 3, 10),
        (lambda p: p.sum() == 0, 2),
        ({(1, 1, 1): 1}, 2),
    ],
)
def test_none_exists(g, pairs):
    with pytest.raises(ValueError, match="no unbiased estimator exists"):
        umvue(g, pairs)


def test_too_large_a_table():
    with pytest.raises(ValueError, match="terms as a mapping"):
        umvue(np.mean, 15)


def test_a_function_that_is_not_vectorized_is_named():
    with pytest.raises(ValueError, match="axis=-1"):
        umvue(np.var, 3, vectorized=True)


def test_section_4_8_as_printed(exact):
    t = Polynomial([0, 1])
    points = exact.points(2)
    system = np.transpose([exact.probability([t, 0.5 - t], [0, 0], *z).coef for z in points])
    wanted = np.pad((2 * t * (1 - t) + 2 * (0.5 - t) * (0.5 + t)).coef, (0, 2))
    found = []
    for p in (0.1, 0.2):
        root = np.sqrt(p ** np.arange(5) @ system)
        best = locally_best(expected_disagreements, [p, 0.5 - p])
        found.append(best(*np.array(points).swapaxes(0, 1)))
        np.testing.assert_allclose(found[-1], np.linalg.pinv(system / root) @ wanted / root)
    assert np.abs(found[0] - found[1]).max() > 0.05


@pytest.mark.parametrize("p", [[0.005, 0.015], [0.1, 0.3, 0.8], [0.9, 0.95, 0.7, 0.85]])
def test_locally_best_is_unbiased_wherever_the_mean_is_the_same(p):
    best = locally_best(expected_disagreements, p)
    others = [(np.array(q) + np.mean(p)) / 2 for q in itertools.permutations(p)]
    found = exact_moments([CorrelatedBernoulli(q) for q in others], best)
    np.testing.assert_allclose(found.mean, list(map(expected_disagreements, others)), rtol=1e-8)
    here = exact_moments(CorrelatedBernoulli(p), [best, balancing.disagreements])
    assert here.variance[0] < here.variance[1]


def test_with_a_known_mean_more_can_be_estimated_but_not_everything():
    model = CorrelatedBernoulli([0.1, 0.4])
    assert exact_moments(model, locally_best(lambda p: p[0] ** 4, model.p)).mean == pytest.approx(
        1e-4
    )
    with pytest.raises(ValueError, match="no unbiased estimator exists"):
        locally_best(lambda p: p[0] ** 5, model.p)


def test_sixty_digits_confirm_the_known_counterexample():
    balanced, modified, doubt = precise_errors(CorrelatedBernoulli([1] + [0.002] * 4949))
    assert (f"{balanced:.11e}", f"{modified:.11e}") == ("6.33242209555e-4", "6.33242264497e-4")
    assert doubt < 1e-25


def test_the_search_finds_real_counterexamples_only():
    assert search_counterexamples([1, 2, 5, 10], draws=60, rounds=4, rng=0).smallest is None
    found = search_counterexamples([1100], draws=30, rounds=10, rng=0).largest
    assert 1e-10 < found.margin < 5e-10
    errors = exact_moments(found.model, [balancing.balanced_strength, balancing.modified_strength])
    assert np.diff(errors.mse) == pytest.approx(found.margin, rel=1e-6)
