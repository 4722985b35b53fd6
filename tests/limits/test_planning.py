import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import gpunet as gn
from gpunet import Cycle, laws, limits
from gpunet.limits.prediction import cycle_moments
from gpunet.limits.two_laws import Contrast


def normal_shift(effect, n=60):
    return gn.WSBM(n, stats.norm(effect), stats.norm(-effect))


def test_signal_of_two_laws_equals_its_integral():
    p, q = stats.gamma(2), stats.lognorm(0.7, scale=1.5)
    integral, _ = integrate.quad(
        lambda x: (p.pdf(x) - q.pdf(x)) ** 2 / (p.pdf(x) + q.pdf(x)), 0, 200
    )
    assert limits.signal_to_noise(gn.WSBM(50, p, q)) == pytest.approx(25 * integral, rel=1e-7)

    binary = gn.WSBM(100, stats.bernoulli(0.3), stats.bernoulli(0.2))
    assert limits.signal_to_noise(binary) == pytest.approx(100 * 0.05**2 / (0.25 * 0.75))
    inflated = gn.WSBM(100, laws.zero_inflated(p, 0.7), laws.zero_inflated(p, 0.8))
    assert limits.signal_to_noise(inflated) == pytest.approx(limits.signal_to_noise(binary))
    assert limits.best_threshold(inflated)[:2] == pytest.approx((0, 1), abs=1e-9)


@given(st.floats(0.05, 20), st.floats(1.001, 2), st.floats(1e-3, 1e3))
def test_contrasts_equal_scipys_moments_with_or_without_a_pole(shape, ratio, scale):
    p, q = stats.gamma(ratio * shape, scale=scale), stats.gamma(shape, scale=scale)
    gap = (p.mean() - q.mean()) / 2
    expected = 100 * gap**2 / ((p.var() + q.var()) / 2 + gap**2)
    assert limits.predict(gn.WSBM(100, p, q)).signal_to_noise == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("centre", [0.23, 1, 9])
def test_ranks_of_laws_with_an_atom_among_their_other_weights(centre):
    """Q has more zeros than P, so a rank is linear in the normal law's distribution function."""
    part, zeros = stats.norm(centre), np.array([0.5, 0.6])
    atom, rest, below = zeros.mean(), 1 - zeros.mean(), part.cdf(0)
    of_zero, of_others = rest * below + atom / 2, rest / 2 + atom * (1 - below)
    gap = (zeros[1] - zeros[0]) / 2 * (of_others - of_zero)
    model = gn.WSBM(100, *(laws.zero_inflated(part, share) for share in zeros))
    found = limits.predict(model, Cycle(transform="rank")).signal_to_noise
    assert found == pytest.approx(100 * gap**2 / ((1 - atom**3) / 12), rel=1e-8)


@pytest.mark.parametrize(("mean", "deviation"), [(0.01, 1), (0.5, 1e-3), (2, 5), (100, 1)])
def test_ranks_of_narrow_and_distant_laws(mean, deviation):
    gap = (stats.norm.cdf(mean / math.hypot(1, deviation)) - 0.5) / 2
    model = gn.WSBM(100, stats.norm(mean, deviation), stats.norm())
    found = limits.predict(model, Cycle(transform="rank")).signal_to_noise
    assert found == pytest.approx(100 * 12 * gap**2, rel=1e-8)


def test_a_density_that_jumps_is_not_taken_for_smooth():
    masses = np.array([[1, 5, 2, 6, 1], [2, 4, 3, 5, 1]]) / 15
    p, q = (stats.rv_histogram((row, np.arange(6.0)), density=False)() for row in masses)
    expected = 50 * np.sum(np.diff(masses, axis=0) ** 2 / masses.sum(axis=0))
    assert limits.signal_to_noise(gn.WSBM(100, p, q)) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("mean", [0.1, 1, 2, 2.5, 3, 7, 40])
def test_counts_whose_far_tails_underflow(mean):
    counts = np.arange(5 * mean + 20).astype(int)
    laws = stats.poisson(1.2 * mean), stats.poisson(mean)
    p, q = (law.pmf(counts) for law in laws)
    expected = 50 * np.sum((p - q) ** 2 / (p + q))
    assert limits.signal_to_noise(gn.WSBM(100, *laws)) == pytest.approx(expected)


def test_two_laws_of_a_family_approach_its_limit():
    model = limits.perturbation("exponential", tau=2.0, d=1.2).model(50_000)
    assert limits.signal_to_noise(model) == pytest.approx(1.44, rel=2e-4)
    assert limits.best_threshold(model)[:2] == pytest.approx((1.593624 / 2, 1.544139), rel=2e-4)


def test_each_feature_keeps_its_known_share_of_a_normal_shift():
    model = normal_shift(0.002, n=1000)
    features = [{}, {"threshold": 0}, {"transform": "rank"}, {"moments": 2}, {"moments": (1, 2)}]
    features += [{"transform": "standardise", "moments": 3}, {"transform": np.sign}]
    kept = limits.predict(model, [Cycle(**f) for f in features]).signal_to_noise
    expected = [1, 2 / math.pi, 3 / math.pi, 0, 1 / 3, 9 / 15, 2 / math.pi]
    assert kept / limits.signal_to_noise(model) == pytest.approx(expected, abs=2e-3)


def test_theorem_3_2_for_large_n():
    n = 50_000
    model = gn.WSBM.from_moments(n, "gamma", moments=(4, 28), epsilon=(-6 / n**0.5, 0))
    found = limits.predict(model, [Cycle(3), Cycle(4)])
    x = -6 / math.sqrt(12)
    assert found.mean == pytest.approx([x**3 / 6**0.5, x**4 / 8**0.5], rel=1e-3)
    assert found.deviation == pytest.approx([1, 1], abs=3e-3)


@settings(max_examples=10)
@given(st.lists(st.floats(0.01, 1), min_size=8, max_size=8))
def test_no_feature_keeps_more_than_the_whole(masses):
    p, q = (laws.Law.of_atoms([0, 1, 2, 7], part) for part in (masses[:4], masses[4:]))
    model = gn.WSBM(30, p, q)
    cycles = [Cycle(), Cycle(moments=2), Cycle(transform="rank"), Cycle(threshold=1)]
    kept = limits.predict(model, cycles).signal_to_noise
    assert np.all(kept <= limits.signal_to_noise(model) + 1e-12)


@pytest.mark.parametrize(("n", "k"), [(5, 3), (6, 4), (7, 5), (7, 6)])
def test_the_variance_equals_a_sum_over_pairs_of_cycles(n, k):
    cycles = {
        frozenset(map(frozenset, itertools.pairwise((*walk, walk[0]))))
        for walk in itertools.permutations(range(n), k)
    }
    first = next(iter(cycles))
    variance = sum(0.4 ** len(first ^ other) - 0.4 ** (2 * k) for other in cycles)
    assert cycle_moments(Contrast(0.4, 0), n, k) == pytest.approx(
        (len(cycles) ** 0.5 * 0.4**k, variance**0.5)
    )


@pytest.mark.parametrize(
    "model",
    [
        normal_shift(0.17, n=120),
        gn.WSBM.from_moments(150, "gamma", moments=(4, 28), epsilon=(0.5, 0)),
        gn.WSBM(150, stats.poisson(0.8), stats.poisson(1.1)),
        gn.WSBM(150, stats.bernoulli(0.09), stats.bernoulli(0.02)),
    ],
)
def test_predicted_power_is_the_simulated_power(model):
    cycles = [Cycle(3), Cycle(4), Cycle(3, moments=(1, 2)), Cycle(3, threshold=0.5)]
    found = gn.power(model, cycles, 1500, method="asymptotic", rng=0)
    assert limits.predict(model, cycles).power == pytest.approx(found.power, abs=0.04)


def test_a_gap_in_variance_alone_changes_the_spread():
    model, cycles = gn.WSBM(80, stats.norm(0, 1), stats.norm(0, 3)), [Cycle(3), Cycle(4)]
    predicted = limits.predict(model, cycles).deviation
    assert predicted == pytest.approx(np.sqrt([1 - 0.8**3, 1 + 0.8**4]), rel=1e-4)
    assert gn.simulate(model, cycles, 3000, rng=0).std(0) == pytest.approx(predicted, rel=0.05)


def test_nodes_for_power():
    both = stats.norm(0.25), stats.norm(-0.25)
    needed = limits.nodes_for_power(*both, Cycle(), 0.9, rng=0)
    fewer, enough = (
        limits.predict(gn.WSBM(n, *both), Cycle()).power
        for n in (needed.predicted - 1, needed.predicted)
    )
    assert fewer < 0.9 <= enough
    assert needed.confirmed
    check = gn.power(gn.WSBM(needed.value, *both), Cycle(), 5000, rng=1)
    assert check.power == pytest.approx(0.9, abs=0.03)


def test_simulation_corrects_a_poor_prediction():
    both = stats.lognorm(2, scale=9), stats.lognorm(2)
    needed = limits.nodes_for_power(*both, Cycle(), replicates=300, rng=0)
    assert needed.confirmed
    assert needed.value < 0.9 * needed.predicted
    check = gn.power(gn.WSBM(needed.value, *both), Cycle(), 600, rng=1)
    assert check.power == pytest.approx(0.8, abs=0.1)


def test_effect_for_power(backend):
    needed = limits.effect_for_power(
        lambda d: limits.perturbation("exponential", tau=1, d=d).model(30),
        Cycle(),
        replicates=300,
        rng=0,
        backend=backend,
    )
    model = limits.perturbation("exponential", tau=1, d=needed.predicted).model(30)
    assert limits.predict(model, Cycle()).power == pytest.approx(0.8, abs=1e-4)
    assert needed.confirmed
    assert needed.simulated.backend == backend.name


@pytest.mark.parametrize("effect", [0.02, 1e-4])
def test_a_study_too_large_to_simulate_is_only_predicted(effect):
    needed = limits.nodes_for_power(
        stats.norm(effect), stats.norm(-effect), Cycle(), backend="numpy"
    )
    x = (6**0.5 * (stats.norm.isf(0.025) + stats.norm.ppf(0.8))) ** (1 / 3)
    assert needed.value == pytest.approx((x / effect) ** 2, rel=2e-3)
    assert (needed.simulated, needed.confirmed) == (None, False)


def test_heavy_tails_have_no_prediction_but_their_ranks_do():
    both = stats.cauchy(0.3), stats.cauchy(-0.3)
    found = limits.predict(gn.WSBM(200, *both), [Cycle(), Cycle(transform="rank")])
    assert np.isnan(found.power).tolist() == [True, False]
    with pytest.raises(ValueError, match="too heavy"):
        limits.nodes_for_power(*both, Cycle())


def test_samples_have_predictions_but_no_limit():
    draws = np.random.default_rng(0).normal([[0.1], [-0.1]], size=(2, 50_000))
    model = gn.WSBM(100, *map(laws.empirical, draws))
    assert limits.predict(model, Cycle()).signal_to_noise == pytest.approx(0.99, rel=0.2)
    with pytest.raises(ValueError, match="look like samples"):
        limits.signal_to_noise(model)


def test_plans_that_cannot_be_made():
    with pytest.raises(ValueError, match="sees no difference"):
        limits.nodes_for_power(stats.norm(0, 1), stats.norm(0, 2), Cycle())
    with pytest.raises(ValueError, match="between alpha"):
        limits.nodes_for_power(stats.norm(0), stats.norm(1), Cycle(), 80)
    with pytest.raises(ValueError, match=r"the largest, 0\.1, gives"):
        limits.effect_for_power(
            lambda e: gn.WSBM(20, stats.bernoulli(0.1 + e), stats.bernoulli(0.1 - e)), Cycle()
        )
    with pytest.raises(ValueError, match="however small"):
        limits.effect_for_power(lambda _: gn.WSBM(99, *map(stats.bernoulli, (0.1, 0.9))), Cycle())
    with pytest.raises(ValueError, match=r"simulate it with gpunet\.power"):
        limits.predict(normal_shift(0.1), gn.Spectral())
    with pytest.raises(ValueError, match=r"the statistic is 0\.8"):
        limits.nodes_for_power(stats.norm(0), stats.norm(1), 0.8)
    with pytest.raises(ValueError, match="give a function of the effect"):
        limits.effect_for_power(normal_shift(0.1))
    with pytest.raises(ValueError, match="one law has no signal"):
        limits.signal_to_noise(stats.norm())
    with pytest.raises(ValueError, match="two equally likely communities"):
        limits.predict(gn.WSBM(9, stats.norm(), stats.norm(1), proportions=(0.2, 0.8)), Cycle())
