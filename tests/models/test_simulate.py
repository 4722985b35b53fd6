import tracemalloc

import numpy as np
import pytest
from scipy import stats

import gpunet as gn
from gpunet import laws
from gpunet._core import jobs
from gpunet._core.seeds import Purpose
from gpunet.matrices.features import Feature
from gpunet.matrices.stack import Stack
from gpunet_backends.portable.philox import philox

GAMMA = gn.WSBM.from_moments(37, "gamma", moments=(4, 28), epsilon=(0.5, 0))
LAWS = {
    "normal": (stats.norm(0.1), stats.norm(-0.1)),
    "far from zero": (stats.norm(1e6 + 0.2), stats.norm(1e6)),
    "tiny": (stats.expon(scale=1.2e-150), stats.expon(scale=1e-150)),
    "binary": (stats.bernoulli(0.4), stats.bernoulli(0.3)),
    "sparse": (stats.bernoulli(0.004), stats.bernoulli(0.001)),
    "counts": (stats.poisson(3), stats.poisson(2.5)),
    "zero-inflated": tuple(laws.zero_inflated(stats.lognorm(1), zeros) for zeros in (0.9, 0.95)),
    "atoms far apart": (laws.empirical([0.1, 2.1]), laws.empirical([1.1 - 0.2])),
    "lognormal": (stats.lognorm(3), stats.lognorm(2.8)),
    "cauchy": (stats.cauchy(0.3), stats.cauchy()),
}


def test_the_layout_of_draws_is_as_documented(backend):
    seed, replicate, n = 2**64 - 3, 2**40 + 1, 11
    within, between = stats.norm(5), stats.gamma(2)
    model = gn.WSBM(n, within, between)
    sample = model.sample(range(replicate, replicate + 1), rng=seed, backend=backend)
    weights, labels = (backend.to_host(part)[0] for part in sample)

    def uniform(stream, word):
        words = philox(replicate % 2**32, word // 4, replicate >> 32, stream, seed)
        return ((words[word % 4] >> 1) + 0.5) / 2**31

    assert labels.tolist() == [uniform(1, i) > 0.5 for i in range(n)]
    for i, j in zip(*np.tril_indices(n, -1), strict=True):
        u = uniform(0, int(sum(-(-row // 4) * 4 for row in range(i)) + j))
        law = within if labels[i] == labels[j] else between
        assert weights[i, j] == weights[j, i] == pytest.approx(law.ppf(u), abs=2e-6)


def test_layout_version_1_is_pinned(backend):
    weights, labels = gn.WSBM(5, stats.poisson(9), stats.poisson(2)).sample(
        1, rng=7, backend=backend
    )
    assert backend.to_host(labels)[0].tolist() == [1, 0, 0, 0, 0]
    assert backend.to_host(weights)[0][np.tril_indices(5, -1)].tolist() == [
        5,
        1,
        6,
        1,
        4,
        13,
        2,
        2,
        13,
        7,
    ]


@pytest.mark.parametrize("precision", ["fast", "float64"])
def test_simulate_is_the_statistic_of_sample(backend, precision):
    statistics = [
        gn.Cycle(3),
        gn.Cycle(4, moments=(1, 2)),
        gn.Cycle(3, threshold=3),
        gn.Cycle(3, transform="rank"),
        gn.Cycle(4, transform="log1p"),
        gn.Spectral(moments=2),
        lambda a: a[..., 3, 1],
        gn.Cycle(3),
    ]
    found = gn.simulate(GAMMA, statistics, 30, rng=5, backend=backend, precision=precision)
    weights, _ = GAMMA.sample(30, rng=5)
    expected = np.stack([t(weights) for t in statistics], axis=-1)
    tolerance = 5e-3 if precision == "fast" else 1e-9
    np.testing.assert_allclose(found, expected, atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize("n", [5, 60, 430])
@pytest.mark.parametrize("name", LAWS)
def test_fast_precision_keeps_its_promise(backend, name, n):
    model = gn.WSBM(n, *LAWS[name], proportions=(0.3, 0.7))
    cut = float(np.median(model.sample(1, rng=0).weights[0, -1, :-1]))
    statistics = [gn.Cycle(k, moments=m) for k in (3, 4, 5) for m in (1, 2, (1, 2))]
    statistics += [gn.Cycle(3, threshold=cut), gn.Spectral(), gn.Spectral(moments=2)]
    if backend.fast_dtype is np.float64 and n > 100:
        pytest.skip("this backend does not round")
    count = (
        int(min(backend.speed, 300) * (1e5 if backend.name == "strict" else 4e5) / (n + 25) ** 2)
        + 1
    )
    fast, exact = (
        gn.simulate(model, statistics, count, rng=n, backend=backend, precision=precision)
        for precision in ("fast", "float64")
    )
    errors = np.max(abs(fast - exact) / np.maximum(1, abs(exact)), axis=0)
    np.testing.assert_array_less(errors, [t.fast_tolerance for t in statistics])


@pytest.mark.parametrize("n", [170, 300])
@pytest.mark.parametrize("name", ["normal", "tiny", "binary", "counts"])
def test_fast_pentagons_keep_the_promise_and_are_seldom_redone(backend, name, n, monkeypatch):
    model, count = gn.WSBM(n, *LAWS[name]), 1 + int(backend.speed * 1e5) // n**2
    options = {"rng": 2, "backend": backend}
    exact = gn.simulate(model, gn.Cycle(5), count, precision="float64", **options)
    monkeypatch.setattr(jobs.Job, "_run_some", lambda *_: np.nan)
    fast = gn.simulate(model, gn.Cycle(5), count, **options)
    assert np.isnan(fast).mean() < 0.005
    assert np.nanmax(abs(fast - exact) / np.maximum(1, abs(exact))) < gn.Cycle(5).fast_tolerance


@pytest.mark.parametrize("transform", ["rank", "deviation"])
@pytest.mark.parametrize(
    ("n", "within", "between"),
    [
        *((64, *pair) for pair in LAWS.values()),
        (64, stats.uniform(), stats.uniform(0.5)),
        (64, stats.poisson(2), stats.gamma(2)),
        (64, stats.gamma(0.02), stats.gamma(0.025)),  # whose weights crowd toward 0
        (200, stats.zipf(2.5), stats.zipf(5)),  # of whose many atoms only one law's are rounded
        (600, *LAWS["sparse"]),  # whose absent edges all round alike
    ],
)
def test_ranks_and_deviations_keep_a_margin_inside_the_promise(transform, n, within, between):
    statistics = [gn.Cycle(k, transform=transform) for k in (3, 4)]
    if within is LAWS["normal"][0]:  # each kind of table would compile these kernels again
        statistics += [gn.Cycle(5, transform=transform), gn.Spectral(transform=transform)]
    model, count = gn.WSBM(n, within, between), 1 + 10**5 // n**2
    fast, exact = (
        gn.simulate(model, statistics, count, rng=1, backend="numpy", precision=precision)
        for precision in ("fast", "float64")
    )
    errors = np.max(abs(fast - exact) / np.maximum(1, abs(exact)), axis=0)
    np.testing.assert_array_less(errors, [t.fast_tolerance / 3 for t in statistics])


@pytest.mark.parametrize("n", [60, 170, 500])
@pytest.mark.parametrize("name", LAWS)
def test_ranks_and_deviations_keep_the_promise_in_float16(backend, name, n):
    if backend.fast_dtype is not np.float16:
        pytest.skip("this backend does not round to float16")
    statistics = [gn.Cycle(k, transform=t) for k in (3, 4, 5) for t in ("rank", "deviation")]
    statistics += [gn.Spectral(transform=t) for t in ("rank", "deviation")]
    model, count = gn.WSBM(n, *LAWS[name]), 3 * 10**7 // n**2
    fast, exact = (
        gn.simulate(model, statistics, count, rng=n, backend=backend, precision=precision)
        for precision in ("fast", "float64")
    )
    errors = np.max(abs(fast - exact) / np.maximum(1, abs(exact)), axis=0)
    np.testing.assert_array_less(errors, [t.fast_tolerance for t in statistics])


def test_ties_whose_rounding_would_move_the_signal_are_not_rounded():
    model = gn.WSBM(180, laws.empirical([0, 1, 5, 6, 9]), laws.empirical([0.5, 3, 4, 5.5, 8]))
    source, feature = model.ensemble(0, Purpose.WEIGHTS).source, Feature(transform="rank")
    assert source(feature, np.float32)
    assert not source(feature, np.float16)


@pytest.mark.parametrize("name", ["normal", "far from zero", "tiny", "sparse", "counts"])
def test_named_transforms_stay_on_the_fused_path(backend, name, monkeypatch):
    if backend.fast_dtype is np.float64:
        pytest.skip("this backend does not round")
    monkeypatch.delattr(Stack, "of")
    statistics = [gn.Cycle(transform=t) for t in ("rank", "standardise", "deviation")]
    values = gn.simulate(gn.WSBM(100, *LAWS[name]), statistics, 20, rng=0, backend=backend)
    assert np.isfinite(values).all()


@pytest.mark.parametrize("name", ["normal", "far from zero", "tiny", "binary", "counts"])
def test_ordinary_laws_stay_on_the_fused_path(backend, name, monkeypatch):
    redone = []
    monkeypatch.setattr(Stack, "of", lambda *arguments: redone.append(arguments))
    statistics = [gn.Cycle(3), gn.Cycle(4, moments=(1, 2)), gn.Cycle(5), gn.Spectral(moments=2)]
    values = gn.simulate(gn.WSBM(80, *LAWS[name]), statistics, 100, rng=0, backend=backend)
    assert np.isfinite(values).all()
    assert not redone


@pytest.mark.parametrize("n", [37, 450])
def test_batches_threads_and_ranges_change_nothing(backend, n, monkeypatch):
    model, statistics = gn.WSBM(n, *LAWS["normal"]), [gn.Cycle(3), gn.Cycle(4), gn.Spectral()]
    statistics += [gn.Cycle(5), gn.Cycle(transform="rank"), gn.Cycle(transform="deviation")]
    whole = gn.simulate(model, statistics, 7, rng=3, backend=backend)
    monkeypatch.setenv("GPUNET_THREADS", "3")
    monkeypatch.setattr(jobs, "_SECONDS_PER_BATCH", 1e-9)
    part = gn.simulate(model, statistics, range(2, 7), rng=3, backend=backend)
    np.testing.assert_allclose(part, whole[2:], rtol=1e-12 if backend.name == "strict" else 0)


def test_seeds_and_replicates_use_all_64_bits():
    runs = [(0, 0), (2**32, 0), (0, 2**32), (2**64 - 1, 2**64 - 1)]
    values = [gn.simulate(GAMMA, gn.Cycle(), range(r, r + 1), rng=seed)[0] for seed, r in runs]
    assert len(set(values)) == len(runs)


def test_a_generator_is_advanced_and_none_is_fresh():
    rng = np.random.default_rng(0)
    values = [gn.simulate(GAMMA, gn.Cycle(), 1, rng=r)[0] for r in (rng, rng, None, None)]
    assert len(set(values)) == 4
    assert gn.simulate(GAMMA, gn.Cycle(), 1, rng=np.random.default_rng(0))[0] == values[0]


def test_null_statistics_are_standard_normal(backend):
    model = gn.WSBM(100, stats.norm(), stats.norm())
    count = 300 if backend.name == "strict" else 4000
    values = gn.simulate(model, [gn.Cycle(3), gn.Cycle(4)], count, rng=0, backend=backend)
    assert np.all(abs(values.mean(axis=0)) < 4 / count**0.5)
    assert np.all(abs(values.var(axis=0) - 1) < 6 / count**0.5)


@pytest.mark.parametrize("precision", ["fast", "float64"])
def test_a_constant_replicate_has_statistic_zero(backend, precision):
    model = gn.WSBM(6, *[laws.empirical([0.1] * 30 + [0.7])] * 2)
    statistics = [gn.Cycle(3), gn.Spectral(), gn.Cycle(4, threshold=5)]
    values = gn.simulate(model, statistics, 50, rng=0, backend=backend, precision=precision)
    constant = np.ptp(model.sample(50, rng=0).weights[:, *np.tril_indices(6, -1)], axis=1) == 0
    assert 0 < constant.sum() < 50
    assert not values[constant].any()
    assert values[~constant, :2].all()


def test_labels_proportions_and_strengths(backend):
    one, zero = laws.empirical([1]), laws.empirical([0])
    theta = np.array([1, 2, 3, 4.0])
    given = gn.WSBM(4, one, zero, labels=["b", "a", "c", "b"], strengths=theta)
    weights, labels = map(backend.to_host, given.sample(2, rng=0, backend=backend))
    assert labels.tolist() == [[1, 0, 2, 1]] * 2
    assert np.argwhere(weights[1]).tolist() == [[0, 3], [3, 0]]
    assert weights[1, 0, 3] == 4
    assert given.share_within == 1 / 6

    uneven = gn.WSBM(200, one, zero, proportions=(0.1, 0.3, 0.6))
    weights, labels = map(backend.to_host, uneven.sample(20, rng=0, backend=backend))
    assert stats.chisquare(np.bincount(labels.ravel()), [400, 1200, 2400]).pvalue > 1e-3
    np.testing.assert_array_equal(weights + np.eye(200), labels[:, :, None] == labels[:, None])


def test_memory_does_not_grow_with_the_replicates():
    model = gn.WSBM(10, *LAWS["normal"])
    gn.simulate(model, gn.Cycle(), 10, rng=0, backend="numpy")
    tracemalloc.start()
    values = gn.simulate(model, gn.Cycle(), 2_000_000, rng=0, backend="numpy")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes + 2e7 * gn.get_backend("numpy").workers


@pytest.mark.parametrize(
    ("run", "error", "message"),
    [
        (lambda: gn.simulate(GAMMA, gn.Cycle(), 0), ValueError, "positive whole number"),
        (lambda: gn.simulate(GAMMA, gn.Cycle(), 10**12), MemoryError, "8,000.0 GB"),
        (lambda: gn.simulate(GAMMA, gn.Cycle, 5), ValueError, r"such as gpunet.Cycle\(k=3\)"),
        (lambda: gn.simulate(stats.norm(), gn.Cycle(), 5), ValueError, "such as gpunet.WSBM"),
        (lambda: gn.asymptotic_test(np.eye(3), gn.Cycle), ValueError, "such as gpunet.Cycle"),
        (lambda: gn.simulate(GAMMA, np.sum, 5), ValueError, "one number for each network"),
        (lambda: gn.simulate(GAMMA, gn.Cycle(), 5, rng=-1), ValueError, "seed is -1"),
        (lambda: gn.simulate(GAMMA, gn.Cycle(), 5, precision="half"), ValueError, "precision"),
        (lambda: gn.simulate(gn.WSBM(3, *LAWS["normal"]), gn.Cycle(4), 5), ValueError, "4 nodes"),
        (lambda: GAMMA.sample(10**10), MemoryError, "use simulate"),
        (lambda: gn.WSBM(10**6, *LAWS["normal"]), ValueError, "65,000"),
        (lambda: gn.WSBM(5, *LAWS["normal"], labels=[0, 1]), ValueError, "each of the 5"),
        (lambda: gn.WSBM(5, *LAWS["normal"], proportions=[1, 1]), ValueError, "adding up to 1"),
        (lambda: gn.WSBM(2, *LAWS["normal"], strengths=[1, -1]), ValueError, "none negative"),
    ],
)
def test_bad_requests_are_named(run, error, message):
    with pytest.raises(error, match=message):
        run()


@pytest.mark.parametrize(
    ("transform", "fused"),
    [
        (np.sqrt, True),
        (lambda x: np.floor(x) % 3, True),
        (lambda x: x + 50 * (abs(x - 3) < 0.0003), False),
    ],
)
def test_own_transforms_are_fused_if_a_table_can_stand_for_them(transform, fused):
    statistic = gn.Cycle(transform=transform)
    found = gn.simulate(GAMMA, statistic, 200, rng=0)
    errors = abs(found - statistic(GAMMA.sample(200, rng=0).weights))
    assert errors.max() < 5e-3 * max(1, abs(found).max())
    assert fused == (errors.max() > 1e-10)


@pytest.mark.parametrize("statistic", [gn.Cycle(3), gn.Cycle(4), gn.Spectral()])
def test_few_replicates_and_many_are_finished_alike(backend, statistic, monkeypatch):
    monkeypatch.setattr("gpunet_backends.cuda._QUICKER_ON_THE_HOST", 10)
    model = gn.WSBM(6, *LAWS["normal"])
    few, many = (gn.simulate(model, statistic, r, rng=0, backend=backend) for r in (9, 40))
    np.testing.assert_allclose(few, many[:9], rtol=1e-12 if backend.name == "strict" else 0)


def test_strengths_that_overflow_are_refused():
    model = gn.WSBM(3, *LAWS["normal"], strengths=[1e200] * 3)
    with pytest.raises(ValueError, match="overflows"):
        gn.simulate(model, gn.Cycle(), 5)


@pytest.mark.parametrize("precision", ["fast", "float64"])
def test_threads_change_no_bit_of_a_large_replicate(precision, monkeypatch):
    model, found = gn.WSBM(1100, *LAWS["normal"]), []
    for threads, count in ("1", 1), ("2", 1), ("2", 3):
        monkeypatch.setenv("GPUNET_THREADS", threads)
        found.append(gn.simulate(model, gn.Cycle(4), count, rng=0, precision=precision)[0])
    assert len(set(found)) == 1


def test_a_model_prints_its_laws_as_they_were_written():
    model = gn.WSBM(9, stats.poisson_binom([0.2, 0.3]), stats.gamma(2, scale=1 / 3))
    assert repr(model) == (
        "<WSBM of 9 nodes, poisson_binom([0.2, 0.3]) within, gamma(2, scale=0.333333) between>"
    )


@pytest.mark.parametrize(
    "law", [stats.gamma(1e-6), stats.gamma(1e-4), stats.beta(1e-5, 1), stats.lognorm(20)]
)
def test_weights_that_underflow_are_redone_in_float64(backend, law):
    model, statistics = gn.WSBM(30, law, law), [gn.Spectral(), gn.Cycle(3), gn.Cycle(4)]
    fast, exact = (
        gn.simulate(model, statistics, range(150, 250), rng=0, backend=backend, precision=precision)
        for precision in ("fast", "float64")
    )
    errors = np.max(abs(fast - exact) / np.maximum(1, abs(exact)), axis=0)
    np.testing.assert_array_less(errors, [t.fast_tolerance for t in statistics])


@pytest.mark.parametrize("statistic", [gn.SgnQ, gn.BetheHessian])
def test_a_statistic_of_edges_refuses_a_model_of_complete_graphs(statistic):
    for model in (
        gn.BlockModel(20, [[2, 1], [1, 2]], "gamma", strengths=stats.uniform(0.5, 1)),
        gn.WSBM(20, stats.expon(), stats.poisson(1, loc=1)),
    ):
        with pytest.raises(ValueError, match="give it a higher threshold"):
            gn.power(model, statistic(), 100, rng=0)
        assert gn.simulate(model, statistic(threshold=1.5), 5, rng=0).std() > 0
    apart = gn.BlockModel(20, [[1, 0], [0, 1]], "gamma")
    assert gn.simulate(apart, statistic(), 5, rng=0).min() > 0
