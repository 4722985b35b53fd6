import tracemalloc

import numpy as np
import pytest
from scipy import sparse, stats

import gpunet as gn

FEATURES = [
    {},
    {"moments": (1, 2)},
    {"threshold": 0.5},
    {"threshold": -0.5},
    {"transform": "rank", "moments": (1, 2)},
    {"transform": "standardise", "moments": 2},
    {"transform": "deviation"},
    {"transform": lambda x: 2.0**x},
]


def with_hubs(n, density=0.3):
    rng = np.random.default_rng(n)
    reach = rng.pareto(1.5, n) * density
    lower = np.tril(
        rng.normal(1, 1, (n, n)).round(1) * (rng.random((n, n)) < np.outer(reach, reach)), -1
    )
    return lower + lower.T


@pytest.fixture
def as_sparse(backend):
    if backend.name == "strict":
        pytest.skip("the array API has no sparse arrays")
    if backend.name == "cupy":
        from cupyx.scipy.sparse import csr_matrix

        return lambda a: csr_matrix(sparse.csr_matrix(a))
    return sparse.csr_array


@pytest.mark.parametrize("options", FEATURES)
@pytest.mark.parametrize(("n", "density"), [(8, 2), (150, 0.3), (30, 300)])
def test_sparse_and_dense_agree(backend, as_sparse, options, n, density):
    a = with_hubs(n, density)
    a[0, 1] = a[1, 0] = -1
    for t in gn.Cycle(3, **options), gn.Cycle(4, **options), gn.Spectral(**options):
        found = t(as_sparse(a + np.eye(n)))
        assert float(found) == pytest.approx(t(a), rel=1e-9)
        assert gn.get_backend(backend.name).xp.isdtype(found.dtype, "real floating")


@pytest.mark.parametrize("form", [sparse.coo_array, sparse.csc_matrix, sparse.lil_array])
@pytest.mark.parametrize("k", [3, 4])
def test_cycle_sums_in_any_format_and_dtype(form, k):
    a = with_hubs(100) > 0
    assert gn.cycle_sum(form(a), k) == gn.cycle_sum(a, k) > 0


@pytest.mark.parametrize("n", [40, 41])
def test_sparse_and_dense_get_the_same_shuffles(as_sparse, n):
    a, statistics = with_hubs(n), [gn.Cycle(3), gn.Spectral(transform="rank"), gn.Cycle(4)]
    options = {"n_resamples": 30, "rng": 1, "precision": "float64"}
    found, expected = (gn.permutation_test(b, statistics, **options) for b in (as_sparse(a), a))
    np.testing.assert_allclose(found.null_distribution.tolist(), expected.null_distribution, 1e-9)
    assert found.combined_pvalue == expected.combined_pvalue


@pytest.mark.parametrize("signs", [[1], [1, -1]])
@pytest.mark.parametrize("degree", [2, 30])
def test_fast_shuffles_keep_their_promise(signs, degree):
    n, rng = 4000, np.random.default_rng(degree)
    ends = np.tile(np.arange(n), degree // 2), rng.integers(n, size=degree // 2 * n)
    half = sparse.csr_array((rng.choice(signs, len(ends[0])), ends), (n, n))
    fast, exact = (
        gn.permutation_test(half + half.T, gn.Spectral(), n_resamples=5, rng=0, precision=precision)
        for precision in ("fast", "float64")
    )
    np.testing.assert_allclose(fast.null_distribution, exact.null_distribution, 4e-4, 5e-3)


def test_the_spectrum_of_a_larger_network():
    a = with_hubs(700, 0.25)
    assert 2**15 < np.count_nonzero(a) < a.size / 2
    assert gn.Spectral()(sparse.csr_array(a)) == pytest.approx(gn.Spectral()(a), rel=1e-9)


def test_the_matrix_that_was_given_is_left_alone():
    rows, columns = [0, 3, 5, 7, 8], [2, 1, 0, 2, 0, 0, 1, 3]  # unsorted, with self-loops
    a = sparse.csr_array(([3, 2 + 1e-13, 9, 5, 2, 3, 5, 0], columns, rows))
    before = a.copy()
    assert gn.cycle_sum(a, 3) == pytest.approx(30)
    for part in "data", "indices", "indptr":
        np.testing.assert_array_equal(getattr(a, part), getattr(before, part))


def test_a_star_of_many_nodes_takes_memory_in_proportion():
    n = 200_000
    spokes = sparse.coo_array((np.ones(n - 1), (np.arange(1, n), np.zeros(n - 1, int))), (n, n))
    star, mean = spokes + spokes.T, 2 / n
    gn.Cycle(4)(star.tocsr()[:9, :9])  # compile first
    tracemalloc.start()
    found = [gn.Cycle(3)(star), gn.cycle_sum(star, 4)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    through_hub, others = (n - 1) * (n - 2) / 2, (n - 1) * (n - 2) * (n - 3) / 6
    total = -through_hub * (1 - mean) ** 2 * mean - others * mean**3
    expected = total / np.sqrt((through_hub + others) * (mean * (1 - mean)) ** 3)
    assert found == pytest.approx([expected, 0], rel=1e-9)
    assert peak < 400 * n


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (lambda a: gn.Cycle()(sparse.triu(a)), "not symmetric"),
        (lambda a: gn.Cycle()(sparse.triu(a) * np.nan + a), r"at \[\d+, \d+\] is nan"),
        (lambda a: gn.Cycle()(a * 0), "constant, all 0"),
        (lambda a: gn.Cycle(threshold=99)(a), "threshold"),
        (lambda a: gn.Cycle()(a[:5]), "not square"),
        (lambda a: gn.Cycle(5)(a), "toarray"),
    ],
)
def test_bad_requests_are_named(run, message):
    with pytest.raises(ValueError, match=message):
        run(sparse.csr_array(with_hubs(40)))


def test_degree_corrected_is_ranked_among_sparse_null_networks():
    law = gn.laws.zero_inflated(stats.expon(), 0.7)
    a, *nulls = gn.WSBM(30, law, law).sample(10, rng=0).weights
    statistics = [gn.DegreeCorrected(), gn.Cycle()]
    dense, found = (
        gn.permutation_test(stored(a), statistics, null_networks=[*map(stored, nulls)])
        for stored in (np.asarray, sparse.csr_array)
    )
    np.testing.assert_allclose(found.null_distribution, dense.null_distribution, rtol=1e-9)
    np.testing.assert_array_equal(found.pvalue, dense.pvalue)


def test_an_empty_null_network_counts_as_it_does_when_dense():
    a, nulls = with_hubs(40), [np.zeros((40, 40)), with_hubs(40, 0.5)]
    found, expected = (
        gn.permutation_test(form(a), gn.Cycle(), null_networks=list(map(form, nulls)))
        for form in (sparse.csr_array, np.asarray)
    )
    np.testing.assert_allclose(found.null_distribution, expected.null_distribution, 1e-9)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("unit", [2.0**1020, 2.0**-1030])
def test_the_split_holds_at_the_ends_of_float64(form, unit):
    a = abs(with_hubs(40, 0.5)).round()
    found, expected = (
        gn.community_test(form(b), n_resamples=19, rng=0).split for b in (a * unit, a)
    )
    assert found.groups.tolist() == expected.groups.tolist()
    assert found.within / unit == pytest.approx(expected.within)
