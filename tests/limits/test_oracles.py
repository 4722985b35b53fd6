import itertools
import math

import numpy as np
import pytest
from scipy import stats

import gpunet as gn
from gpunet import limits


def over_cycles(b, k):
    walks = itertools.permutations(range(len(b)), k)
    return sum(math.prod(b[i, j] for i, j in itertools.pairwise((*w, w[0]))) for w in walks) / 2 / k


@pytest.mark.parametrize("k", [3, 4])
def test_oracles_equal_the_papers_formulas(backend, k):
    n, alternative = 6, limits.perturbation("gamma", tau=(3, 2), d=(0.2, -0.3))
    a = alternative.model(n).sample(1, rng=0).weights[0] + np.eye(n)
    score = 0.6 * (np.log(a) - alternative.null.mean[0]) - 0.6 * (-a + 1.5)
    z = over_cycles(score / math.sqrt(n), k) / math.sqrt(alternative.signal_to_noise() ** k / 2 / k)
    assert float(alternative.oracle(k)(backend.asarray(a))) == pytest.approx(z)

    p = stats.gamma(3, scale=0.5).sf(1.2)
    count = math.factorial(k - 1) / 2 * math.comb(n, k)
    r = over_cycles((a > 1.2) - p, k) / math.sqrt(count * (p * (1 - p)) ** k)
    assert float(alternative.oracle(k, threshold=1.2)(backend.asarray(a))) == pytest.approx(r)


def test_simulation_agrees_with_calls_on_every_backend(backend):
    own = limits.tilt(stats.norm(), np.tanh)
    known = limits.perturbation("normal", tau=(0, -0.5), shift=(1, 0.2))
    oracles, model = [own.oracle(4), known.oracle(3), known.oracle(3, threshold=0)], own.model(12)
    weights = model.sample(5, rng=1).weights
    expected = np.transpose([oracle(weights) for oracle in oracles])
    found = gn.simulate(model, oracles, 5, rng=1, backend=backend)
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("t", [0.5, 3.0])
def test_means_on_both_sides_of_the_limit(t):
    n, alternative = 60, limits.perturbation("exponential", tau=2.0, d=math.sqrt(t))
    best = alternative.best_threshold()
    oracles = [alternative.oracle(k, threshold=c) for c in (None, best.threshold) for k in (3, 4)]
    values = gn.simulate(alternative.model(n), oracles, 2000, rng=2)
    assert np.all(abs(values.mean(0) - [o.mean(n) for o in oracles]) < 3.5 * stats.sem(values))

    kept = t / 1.544139
    limit = [-(t**1.5) / 6**0.5, t**2 / 8**0.5, kept**1.5 / 6**0.5, kept**2 / 8**0.5]
    assert [o.mean() for o in oracles] == pytest.approx(limit)
    assert [o.mean(10**7) for o in oracles] == pytest.approx(limit, rel=1e-5)


def test_power_takes_an_oracle():
    alternative = limits.perturbation("poisson", tau=1.0, d=1.5)
    found = gn.power(alternative.model(50), alternative.oracle(), 600, rng=0)
    assert found.power > 0.95
    assert found.size_interval.low < 0.05 < found.size_interval.high


def test_oracles_that_cannot_exist():
    alternative = limits.perturbation("gamma", tau=(3, 2), d=(1, 0))
    with pytest.raises(ValueError, match="not finite at the weight 0"):
        alternative.oracle()(np.zeros((4, 4)))
    with pytest.raises(ValueError, match="every weight on one side"):
        alternative.oracle(threshold=-1)
    with pytest.raises(ValueError, match="cycle length"):
        alternative.oracle(2)
    with pytest.raises(ValueError, match="not zero"):
        limits.perturbation("exponential", tau=1, d=0).oracle()
