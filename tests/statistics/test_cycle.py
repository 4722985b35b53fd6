import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

import gpunet as gn
from gpunet.matrices.fused import FeatureSource, FusedNetworks
from gpunet_backends.conformance import REFERENCE
from gpunet_backends.portable.dense import unfold
from gpunet_backends.portable.philox import Stream
from gpunet_backends.portable.sources import Shuffled, weights
from tests.weights import gamma_weights


def brute_sum(b, k):
    walks = itertools.permutations(range(len(b)), k)
    return sum(math.prod(b[w[t - 1], w[t]] for t in range(k)) for w in walks) / (2 * k)


def brute_statistic(a, k, feature):
    pairs = np.triu_indices(len(a), 1)
    x, b = feature(a[pairs]), np.zeros(a.shape)
    b[pairs] = x - x.mean()
    cycles = math.factorial(k - 1) / 2 * math.comb(len(a), k)
    return brute_sum(b + b.T, k) / math.sqrt(cycles * x.var() ** k)


@given(n=st.integers(4, 7), k=st.sampled_from([3, 4]), seed=st.integers(0, 99))
def test_cycle_sum_equals_brute_force(backend, n, k, seed):
    b = gamma_weights(n, seed) - 2
    assert float(gn.cycle_sum(backend.asarray(b), k)) == pytest.approx(brute_sum(b, k), abs=1e-10)


@given(n=st.integers(4, 7), k=st.sampled_from([3, 4]), seed=st.integers(0, 99))
def test_centring_raw_sums_equals_brute_force(n, k, seed):
    noise = np.random.default_rng(seed).normal(size=math.comb(n, 2))
    source = Shuffled(n, (noise - noise.mean()) / noise.std() + 0.7, Stream(0, 0))
    first = np.zeros(1, np.uint64)
    t = gn.Cycle(k)
    value = t.formula(FusedNetworks(REFERENCE, n, {t.feature: FeatureSource(source)}, first))
    a = unfold(REFERENCE, weights(REFERENCE, source, first))[0]
    assert value[0] == pytest.approx(brute_statistic(a, k, lambda x: x), abs=1e-10)


@pytest.mark.parametrize("k", [3, 4])
@pytest.mark.parametrize(
    ("options", "feature"),
    [
        ({}, lambda x: x),
        ({"moments": 2}, lambda x: x**2),
        ({"moments": (1, 2)}, lambda x: x + x**2),
        ({"moments": [3, 1]}, lambda x: x + x**3),
        ({"threshold": 2}, lambda x: 1.0 * (x > 2)),
        ({"transform": "rank"}, stats.rankdata),
        ({"transform": "log1p", "moments": 2}, lambda x: np.log1p(x) ** 2),
        ({"transform": "standardise", "moments": 2}, lambda x: stats.zscore(x) ** 2),
        ({"transform": "deviation"}, lambda x: abs(x - x.mean())),
        ({"transform": lambda x: x**0.5}, np.sqrt),
    ],
)
def test_statistic_follows_the_papers_formula(backend, k, options, feature):
    a = gamma_weights(6, batch=(2, 3)).round()  # with ties
    found = gn.Cycle(k, **options)(backend.asarray(a))
    assert type(found) is type(backend.asarray(a))
    expected = [[brute_statistic(one, k, feature) for one in row] for row in a]
    np.testing.assert_allclose(backend.to_host(found), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("moments", "expected"),
    [
        (1, [225.677189, 1043.819553, 136.177618]),
        (2, [47.934598, 68.367144, 93.660741]),
        ((1, 2), [174.899740, 690.324363, 115.699659]),
    ],
)
def test_wild_birds(networks, moments, expected):
    net = gn.read_network(networks / "aves-wildbird-network-5.edges")
    statistics = (
        gn.Cycle(3, moments=moments),
        gn.Cycle(4, moments=moments),
        gn.Spectral(moments=moments),
    )
    assert [t(net) for t in statistics] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("statistic", [gn.Cycle(3), gn.Cycle(4), gn.Spectral()])
@pytest.mark.parametrize(("scale", "shift"), [(1e150, 0), (1e-150, 0), (1e-310, 0), (1, 1e6)])
def test_unit_and_origin_do_not_matter(backend, statistic, scale, shift):
    a = gamma_weights(20)
    assert float(statistic(backend.asarray(a * scale + shift))) == pytest.approx(statistic(a), 1e-8)


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_powers_neither_overflow_nor_vanish(scale):
    a, leading = gamma_weights(12), 2 if scale > 1 else 1
    assert gn.Cycle(moments=2)(a * scale) == pytest.approx(gn.Cycle(moments=2)(a))
    assert gn.Cycle(moments=(1, 2))(a * scale) == pytest.approx(gn.Cycle(moments=leading)(a))


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int8, np.int64, np.float32, np.float64])
def test_any_dtype_is_right_and_left_alone(backend, dtype):
    a = (gamma_weights(40) * 10 % 120 * (gamma_weights(40, 1) > 2)).astype(dtype)
    given_array = backend.asarray(a.copy())
    for function in gn.Cycle(4, moments=(1, 2)), lambda b: gn.cycle_sum(b, 3):
        assert float(function(given_array)) == pytest.approx(function(a.astype(float)))
    np.testing.assert_array_equal(backend.to_host(given_array), a)


def test_a_transform_that_works_in_place_leaves_the_input_alone():
    a = gamma_weights(8)
    gn.Cycle(transform=lambda x: np.sqrt(x, out=x))(a)
    np.testing.assert_array_equal(a, gamma_weights(8))


@pytest.mark.parametrize("diagonal", [1, np.nan, np.inf])
def test_the_diagonal_is_ignored(diagonal):
    a = gamma_weights(8)
    b = a + np.diag(np.full(8, diagonal))
    assert gn.Cycle(4, transform=np.log)(b) == gn.Cycle(4, transform=np.log)(a)
    assert gn.cycle_sum(b, 3) == gn.cycle_sum(a, 3)


def test_asymmetry_from_rounding_is_accepted():
    a = gamma_weights(8)
    assert gn.Cycle()(a + 1e-14 * np.tri(8)) == pytest.approx(gn.Cycle()(a))


def changed(entry, value, batch=()):
    a = gamma_weights(6, batch=batch)
    a[entry] = value
    return a


@pytest.mark.parametrize(
    ("a", "statistic", "message"),
    [
        (changed((1, 4), np.nan), gn.Cycle(), r"at \[1, 4\] is nan"),
        (changed((1, 5, 2), np.inf, (3,)), gn.Cycle(), r"at \[1, 5, 2\] is inf"),
        (changed((3, 0), 99), gn.Cycle(), r"not symmetric: \[3, 0\] is 99.0 but \[0, 3\]"),
        (np.ones((3, 4)), gn.Cycle(), r"shape \(3, 4\), which is not square"),
        (np.full((5, 5), 0.1), gn.Cycle(), "constant, all 0.1"),
        (changed(2, 7, (3,)), gn.Spectral(), r"of network \[2\] are constant"),
        (gamma_weights(6), gn.Cycle(threshold=99), "constant under this statistic's threshold"),
        (gamma_weights(3), gn.Cycle(4), "at least 4 nodes, and there are 3"),
        (-gamma_weights(6), gn.Cycle(transform="log1p"), "not finite at the weight -"),
        (gamma_weights(6), gn.Cycle(transform=lambda x: x[..., :2]), "acts on each weight"),
        (gamma_weights(6) + 0j, gn.Cycle(), "give real numbers"),
    ],
)
def test_bad_networks_are_named(backend, a, statistic, message):
    with pytest.raises(ValueError, match=message):
        statistic(backend.asarray(a))


@pytest.mark.parametrize(
    "options",
    [
        {"k": 2},
        {"k": 3.5},
        {"moments": 0},
        {"moments": 1.5},
        {"moments": ()},
        {"moments": (1, 1)},
        {"threshold": np.nan},
        {"transform": "log"},
        {"threshold": 1, "transform": "rank"},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        gn.Cycle(**options)


def test_asymptotic_pvalues(backend):
    a, statistic = gamma_weights(30, batch=(4,)), gn.Cycle()
    values = statistic(a)
    expected = {None: 2 * stats.norm.sf(abs(values)), "less": stats.norm.cdf(values)}
    for side, pvalues in expected.items():
        result = gn.asymptotic_test(backend.asarray(a), statistic, alternative=side)
        np.testing.assert_allclose(backend.to_host(result.pvalue), pvalues)
        np.testing.assert_allclose(backend.to_host(result.statistic), values)


@pytest.mark.parametrize(
    "transform",
    [
        lambda x: x > x.mean(),
        lambda x: x / x.max(axis=-1, keepdims=True),
        lambda x: np.minimum(x, np.quantile(x, 0.9)),
    ],
)
def test_a_transform_that_reads_other_weights_is_refused(transform):
    statistic, model = gn.Cycle(transform=transform), gn.WSBM(9, stats.norm(), stats.norm(1))
    a = gamma_weights(30)
    for network in a, gamma_weights(600), sparse.csr_array(a * (a > 2)):
        with pytest.raises(ValueError, match="among others"):
            statistic(network)
    with pytest.raises(ValueError, match="among others"):
        gn.simulate(model, statistic, 5, rng=0)


@pytest.mark.parametrize("threshold", [0.1, 0.3, 0.7])
@pytest.mark.parametrize(
    "stored", [np.float16, np.float32, lambda a: sparse.csr_array(np.float32(a))]
)
def test_a_narrow_float_at_the_threshold_is_not_above_it(threshold, stored):
    a = (gamma_weights(30) / 4).round(1) * (gamma_weights(30, seed=1) > 2)
    narrow, statistic = stored(a), gn.Cycle(threshold=threshold)
    assert statistic(narrow) == pytest.approx(statistic(a))
    found, expected = (
        gn.permutation_test(x, statistic, rng=0, n_resamples=19) for x in (narrow, a)
    )
    assert found.null_distribution == pytest.approx(expected.null_distribution, abs=1e-3)


@pytest.mark.parametrize("statistic", [gn.Cycle(), gn.DegreeCorrected()])
def test_an_asymptotic_test_runs_where_it_is_told_and_answers_at_home(backend, statistic):
    a = gamma_weights(12)
    result = gn.asymptotic_test(a, statistic, backend=backend)
    assert (result.backend, type(result.statistic)) == (backend.name, np.float64)
    assert result.statistic == pytest.approx(statistic(a))


def test_a_stack_shared_among_threads_keeps_its_order(monkeypatch):
    monkeypatch.setenv("GPUNET_THREADS", "3")
    a = gamma_weights(100, batch=(9, 10))
    found = gn.Cycle(4)(a)
    assert found.ravel().tolist() == [gn.Cycle(4)(one) for one in a.reshape(-1, 100, 100)]


def test_an_empty_stack_has_no_values(backend):
    a = backend.asarray(np.zeros((0, 6, 6)))
    for statistic in gn.Cycle(3), gn.Cycle(5), gn.Spectral(), gn.DegreeCorrected():
        assert statistic(a).shape == (0,)
    assert gn.cycle_sum(a, [3, 5]).shape == (0, 2)
