"""The test for structure beyond node strength: its residual, its spectra and its answers."""

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse, stats

import gpunet as gn
from gpunet.inference.degree_corrected import degree_corrected_test
from gpunet.inference.residual import strength_residuals
from gpunet.inference.spectra import null_spectra
from gpunet.inference.surface import nearest_rising, orthonormal, splines_of
from gpunet.matrices.observed import observe
from tests.weights import symmetric

RAMP = np.linspace(0.1, 3, 60)
CORE = np.arange(60) < 15


def with_mean(mean, seed=0):
    return symmetric(np.random.default_rng(seed).poisson(mean).astype(float))


def groups(n=60, contrast=0.6, level=1.0):
    side, theta = np.arange(n) % 2 * 2 - 1, np.geomspace(0.5, 2, n)
    return with_mean(level * np.outer(theta, theta) * (1 + contrast * np.outer(side, side)))


def quick(a, **options):
    return degree_corrected_test(a, n_resamples=39, **options)


def test_the_rising_surface_is_the_nearest_that_never_falls():
    rng = np.random.default_rng(0)
    splines, target = splines_of(rng.random((1, 30, 1)), 4), symmetric(rng.normal(size=(30, 30)))
    [basis], [to_knots] = orthonormal(splines)
    found = basis @ nearest_rising((basis.T @ target @ basis)[None], to_knots[None])[0] @ basis.T
    design, cells = np.kron(splines[0], splines[0]), np.eye(16).reshape(4, 4, 16)
    steps = np.concatenate([np.diff(cells, axis=axis).reshape(-1, 16) for axis in (0, 1)])
    best = optimize.minimize(
        lambda x: np.sum((design @ x - target.ravel()) ** 2),
        np.zeros(16),
        constraints=optimize.LinearConstraint(steps, 0),
        tol=1e-12,
    )
    assert_allclose(found.ravel(), design @ best.x, atol=1e-4)


def dense_batch(a):
    return observe(a).network


def sparse_batch(a):
    return [observe(sparse.csr_array(a)).network]


@pytest.mark.parametrize("batch", [dense_batch, sparse_batch])
def test_a_residual_is_zero_at_the_holes_and_has_unit_rows(batch):
    a = groups(level=0.4)
    a[:5, 40:] = a[40:, :5] = np.nan
    for residual in strength_residuals(batch(a), 5, True):
        [whole], v = residual.whole(), np.random.default_rng(0).random((1, 60))
        assert_allclose(whole[np.isnan(a) | np.eye(60, dtype=bool)], 0, atol=1e-12)
        assert_allclose(whole, whole.T, atol=1e-12)
        assert np.sum(whole**2) == pytest.approx(60, rel=0.01)
        assert_allclose(residual.row_squares()[0], np.sum(whole**2, axis=1))
        assert_allclose(residual.times(v)[0], whole @ v[0], atol=1e-12)


@pytest.mark.parametrize("n", [50, 310])
def test_sparse_draws_that_share_a_batch_get_the_spectra_of_dense_ones(n):
    a = gn.WSBM(n, *[gn.laws.zero_inflated(stats.expon(), 0.9)] * 2).sample(1, rng=0).weights[0]
    a[0, 5:9] = a[5:9, 0] = np.nan
    dense, found = (
        null_spectra(observe(b), gn.nulls.Trades(), 6, 0, None) for b in (a, sparse.csr_array(a))
    )
    for ours, theirs in zip(found, dense, strict=True):
        assert_allclose(ours.values[:, [0, 1, -1]], theirs.values[:, [0, 1, -1]], atol=1e-3)


def test_lanczos_finds_each_outlier_of_a_large_network_once():
    a = nx.to_scipy_sparse_array(nx.planted_partition_graph(8, 40, 0.4, 0.01, seed=0), dtype=float)
    [spectra] = null_spectra(observe(a), gn.nulls.Trades(), 1, 0, None)
    [residual] = strength_residuals(sparse_batch(a), 4, False)
    exact = np.linalg.eigvalsh(residual.whole()[0])[::-1]
    assert_allclose(spectra.values[0, [*range(9), -1]], exact[[*range(9), -1]], atol=1e-3)


def test_the_answer_is_the_same_on_every_backend(backend):
    a = groups(20)
    found = degree_corrected_test(backend.asarray(a), n_resamples=5, backend=backend)
    expected = degree_corrected_test(a, n_resamples=5)
    assert found.pvalue == expected.pvalue
    assert found.statistic == pytest.approx(expected.statistic, rel=1e-6)


def test_units_storage_isolated_nodes_and_the_diagonal_change_nothing():
    a = groups(contrast=0.3, level=0.5)
    expected = quick(a)
    variants = a * 1e300, a * 1e-300, a.astype(np.uint8), np.pad(a, 9), a - 7 * np.eye(60)
    for b in *variants, sparse.csr_array(a), sparse.coo_matrix(np.pad(a, 9)):
        assert quick(b).pvalue == expected.pvalue
        assert quick(b).statistic == pytest.approx(expected.statistic, rel=1e-3)


@pytest.mark.parametrize(
    "a",
    [
        nx.to_numpy_array(nx.star_graph(40)),
        nx.to_numpy_array(nx.path_graph(40)),
        np.ones((20, 20)),
        np.outer(RAMP, RAMP),
        np.minimum.outer(RAMP, RAMP),
        np.pad(np.ones((9, 9)), 20),
        with_mean(9 * np.add.outer(RAMP, RAMP)),
        with_mean(9 * np.minimum.outer(RAMP, RAMP)),
        with_mean(1 + 4 * np.outer(CORE, CORE)),
        with_mean(np.outer(RAMP, RAMP)) - 2,
        with_mean(np.outer(RAMP, RAMP)) + symmetric(np.diag([1e9], 59)),
    ],
)
def test_what_strength_explains_is_no_structure(a):
    result = quick(a)
    assert result.declined is None
    assert result.pvalue > 0.05


@pytest.mark.parametrize("a", [np.zeros((20, 20)), np.pad(np.ones((3, 3)), 5)])
def test_it_declines_only_with_nothing_to_test(a):
    result = quick(a)
    assert "nodes have edges" in result.declined
    assert result.pvalue is result.direction is result.statistic is None


@pytest.mark.parametrize(
    ("a", "direction"),
    [
        (nx.karate_club_graph(), "assortative"),
        (nx.caveman_graph(2, 6), "assortative"),
        (nx.caveman_graph(30, 3), "assortative"),
        (nx.disjoint_union(nx.complete_graph(30), nx.complete_graph(6)), "assortative"),
        (groups() - 5, "assortative"),
        (groups(contrast=-0.6), "disassortative"),
        (nx.complete_bipartite_graph(10, 14), "disassortative"),
    ],
)
def test_plain_structure_is_found(a, direction):
    result = quick(a)
    assert (result.pvalue, result.direction) == (0.025, direction)
    assert result.effect_size > 1.1
    assert (result.statistic > 0) == (direction == "assortative")


def test_groups_in_the_weights_of_few_edges_are_found():
    edges = sparse.triu(nx.to_scipy_sparse_array(nx.gnm_random_graph(200, 1000, seed=0))).tocoo()
    is_within = (edges.row + edges.col) % 2 == 0
    edges.data = np.random.default_rng(0).exponential(np.where(is_within, 10, 1))
    assert gn.community_test(edges + edges.T, n_resamples=19, rng=0).has_communities


def test_bad_requests_are_named():
    with pytest.raises(ValueError, match="network at a time"):
        degree_corrected_test(np.stack([groups()] * 2))
    with pytest.raises(ValueError, match="positive whole number"):
        degree_corrected_test(groups(), n_resamples=0)


@pytest.mark.parametrize(
    "name",
    ["aves-wildbird-network-5.edges", "USAir97.mtx", "ca-netscience.mtx", "funcMatrix_ctx.csv"],
)
def test_real_networks_get_an_answer(networks, name):
    result = degree_corrected_test(networks / name, n_resamples=19)
    assert (result.pvalue, result.direction) == (0.05, "assortative")
