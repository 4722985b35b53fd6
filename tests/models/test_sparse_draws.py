import gc
import math
import tracemalloc

import numpy as np
import pytest
from scipy import stats

import gpunet as gn
from gpunet import balancing
from gpunet_backends.conformance import REFERENCE

B = np.array([[0.1, 0.02, 0], [0.02, 0.01, 0.05], [0, 0.05, 0.2]])
HUBS = np.geomspace(0.01, 2.2, 120)
MODELS = {
    "plain": {"means": B, "proportions": (0.2, 0.3, 0.5)},
    "hubs": {"means": B, "strengths": HUBS, "labels": np.arange(120) % 3},
    "capped": {"means": B, "strengths": stats.gamma(4, scale=0.25)},
    "mixed": {"means": B, "strengths": stats.uniform(0, 2), "mixing": 0.2},
    "counts": {"means": 3 * B, "family": "poisson", "strengths": stats.expon(), "mixing": 0.5},
    "large counts": {"means": 200 * B, "family": "poisson", "strengths": HUBS},
}


def fits(counts, means, variances):
    """Whether independent counts lie as near their means as they should."""
    return stats.chi2(np.size(counts)).sf(np.sum((counts - means) ** 2 / variances)) > 1e-3


@pytest.mark.parametrize("name", MODELS)
def test_weights_and_degrees_follow_the_model(name):
    model, count = gn.BlockModel(120, sparse=True, **MODELS[name]), 40
    networks, labels = model.sample(count, rng=2)
    true_labels, theta, pi = model.sample_nodes(count, rng=2)
    a, factors = np.array([one.toarray() for one in networks]), theta[..., None] * pi
    assert np.array_equal(labels, true_labels)
    assert np.array_equal(a, a.mT)
    means = factors @ model.means @ factors.mT * (1 - np.eye(120))
    assert not a[means == 0].any()

    is_edges = model.family == "bernoulli"
    means = np.minimum(means, 1) if is_edges else means
    variances = means * (1 - means * is_edges)
    assert fits(*(x.sum(axis=(0, 1)) for x in (a, means, variances)))
    lower = np.tril(means) > 0
    order = np.argsort(means[lower])
    tenths = [np.array_split(x[lower][order], 10) for x in (a, means, variances)]
    assert fits(*(np.array([part.sum() for part in parts]) for parts in tenths))
    if not is_edges:
        x, law = a[lower], stats.poisson(means[lower])
        u = law.cdf(x) - law.pmf(x) * np.random.default_rng(0).random(x.shape)
        assert stats.kstest(u[order[-20_000:]], "uniform").pvalue > 1e-3


def test_every_pair_is_as_likely_as_any_other():
    networks, _ = gn.BlockModel(7, [[0.3] * 2] * 2, sparse=True).sample(1000, rng=0)
    seen = np.array([one.toarray()[np.tril_indices(7, -1)] for one in networks])
    assert fits(seen.sum(axis=0), 300, 210)
    assert seen.sum(axis=1).var() == pytest.approx(21 * 0.21, rel=0.15)


@pytest.mark.parametrize(("mean", "edges"), [(0, 0), (1, 10)])
def test_empty_and_complete_networks(mean, edges):
    model = gn.BlockModel(5, mean, sparse=True)
    assert model.sample(1, rng=0).weights[0].sum() == 2 * edges
    assert gn.simulate(model, gn.Cycle(), 2, rng=0).tolist() == [0, 0]


def test_a_seed_gives_one_network(backend, monkeypatch):
    model = gn.BlockModel(120, sparse=True, **MODELS["counts"])
    found = model.sample(range(3, 5), rng=7, backend=backend).weights[1]
    monkeypatch.setattr("gpunet.models.sparse_blocks.get_backend", lambda _: REFERENCE)
    assert (found != model.sample(5, rng=7).weights[4]).nnz == 0


def test_the_layout_is_pinned():
    def digest(a):
        return [int(a.sum()), int(a.indices @ np.arange(a.nnz))]

    models = [gn.BlockModel(120, sparse=True, **MODELS[name]) for name in ("plain", "counts")]
    pair = gn.CorrelatedBernoulli(0.1, 0.5, nodes=100, sparse=True).sample(rng=0)
    found = [digest(a) for a in (*(model.sample(1, rng=0).weights[0] for model in models), *pair)]
    assert found == [[978, 29242819], [1736, 50943586], [1078, 28106801], [1086, 28787579]]


def test_statistics_are_those_of_the_sample():
    model = gn.BlockModel(120, sparse=True, **MODELS["counts"])
    statistics = [gn.Cycle(3), gn.Cycle(4, moments=2), gn.Spectral()]
    found = gn.simulate(model, statistics, 3, rng=1, precision="float64")
    networks = model.sample(3, rng=1).weights
    assert found == pytest.approx(
        np.array([[t(a.toarray()) for t in statistics] for a in networks])
    )


def test_triangles_have_the_mean_that_theory_gives():
    n, within, between = 3000, 16 / 3000, 4 / 3000
    model = gn.BlockModel(n, [[within, between], [between, within]])
    density, signal = (within + between) / 2, (within - between) / 2
    theory = math.sqrt(math.comb(n, 3)) * (signal**2 / (density * (1 - density))) ** 1.5
    assert model.is_sparse
    for own, mean in (model, theory), (model.null, 0):
        assert stats.ttest_1samp(gn.simulate(own, gn.Cycle(3), 200, rng=0), mean).pvalue > 1e-3


def test_a_million_nodes_take_memory_for_their_edges_alone():
    model = gn.BlockModel(10**6, [[2e-7, 0], [0, 6e-7]])
    model.sample(1, rng=0)  # which compiles
    tracemalloc.start()
    try:
        (a,), _ = model.sample(1, rng=0)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert fits(a.nnz / 2, 1e5, 1e5)
    assert peak < 100e6


def test_replicates_are_freed_without_the_garbage_collector():
    model, peaks = gn.BlockModel(5000, 0.004), []
    gn.simulate(model, gn.Cycle(3), 1)  # which compiles
    gc.disable()
    try:
        for count in 2, 20:
            tracemalloc.start()
            for replicate in range(count):
                gn.simulate(model, gn.Cycle(3), range(replicate, replicate + 1), rng=0)
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    finally:
        gc.enable()
    assert peaks[1] < 1.5 * peaks[0]


def test_too_many_edges_are_refused_before_drawing():
    with pytest.raises(MemoryError, match="edges"):
        gn.simulate(gn.BlockModel(10**6, 0.04), gn.Cycle(), 1)
    with pytest.raises(MemoryError, match="edges"):
        gn.simulate(gn.CorrelatedBernoulli(0.4, nodes=10**6), balancing.strength, 1)


@pytest.mark.parametrize(
    ("layout", "pairs"),
    [
        ({"nodes": 6}, np.tri(6, k=-1, dtype=bool)),
        ({"nodes": 5, "directed": True}, ~np.eye(5, dtype=bool)),
        ({"nodes": (3, 5), "bipartite": True}, np.ones((3, 5), bool)),
    ],
    ids=["undirected", "directed", "bipartite"],
)
def test_correlated_pairs_follow_the_model(layout, pairs):
    model = gn.CorrelatedBernoulli(0.3, 0.4, sparse=True, **layout)
    x, y = (np.array([a.toarray() for a in graphs]) for graphs in model.sample(400, rng=0))
    assert not (x + y)[:, ~pairs & ~pairs.T if len(layout) == 1 else ~pairs].any()
    ((neither, one, both),), _ = model.distinct_chances()
    kinds = np.array([np.bincount(pair) for pair in (x + 2 * y)[:, pairs].astype(int).T])
    chi2 = stats.chisquare(kinds, 400 * np.array([neither, one, one, both]), axis=1).statistic
    assert stats.chi2(3 * len(chi2)).sf(chi2.sum()) > 1e-3

    def shared(x, y):
        return (x * y).toarray()[pairs].sum()

    found = gn.simulate(model, [balancing.strength, shared], 20, rng=0)
    x, y = x[:20, pairs], y[:20, pairs]
    assert found == pytest.approx(np.transpose([balancing.strength(x, y), (x * y).sum(axis=1)]))


def test_large_correlated_pairs_are_sparse_and_so_is_their_null():
    model = gn.CorrelatedBernoulli(1e-7, 0.5, nodes=10**6)
    assert gn.simulate(model, balancing.strength, 2, rng=0) == pytest.approx(0.5, abs=0.01)
    assert gn.simulate(model.null, balancing.strength, 2, rng=0) == pytest.approx(0, abs=0.01)


def test_bad_sparse_pairs_are_refused():
    with pytest.raises(ValueError, match="one p and one rho"):
        gn.CorrelatedBernoulli([0.1, 0.2], sparse=True)
    model = gn.CorrelatedBernoulli(0.1, nodes=5, sparse=True)
    with pytest.raises(ValueError, match="one pair of graphs at a time"):
        gn.simulate(model, lambda x, y: x.sum(axis=-1), 2)


def test_sparse_networks_run_on_the_cpu_whatever_the_backend(backend, monkeypatch, tmp_path):
    model = gn.BlockModel(120, B, sparse=True)
    pairs = gn.CorrelatedBernoulli(0.1, 0.5, nodes=30, sparse=True)
    (a,), _ = model.sample(1, rng=0)
    study = {"statistics": ["Cycle(k=3)"], "replicates": 20, "seed": 0, "grid": {"n": [100, 120]}}
    study["model"] = {"kind": "block", "means": B.tolist(), "sparse": True}

    def results(name):
        monkeypatch.setenv("GPUNET_BACKEND", name)
        values = gn.simulate(model, [gn.Cycle(), lambda a, labels: a.nnz + labels.sum()], 3, rng=0)
        power = gn.power(model, gn.Cycle(), 20, rng=0)
        test = gn.permutation_test(a, gn.Cycle(), n_resamples=19, rng=0)
        assert power.backend == test.backend == "numpy"
        strengths = gn.simulate(pairs, balancing.strength, 3, rng=0)
        gn.studies.run(study, tmp_path)  # which refuses a folder of another backend
        return [*values.flat, power.power, test.pvalue, *strengths]

    assert results(backend.name) == results("numpy")
