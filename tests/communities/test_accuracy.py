"""A small, seeded version of benchmarks/communities.py."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gpunet as gn

PLANTED = {
    "means": (2, 0, lambda g, m, s: g.normal(5 + 0.4 * s)),
    "spreads": (2, 0, lambda g, m, s: g.normal(8, 1 + 0.4 * s)),
    "narrower within": (3, 0, lambda g, m, s: g.laplace(0, 1 - 0.5 * s)),
    "smallest weights": (3, 0, lambda g, m, s: g.gamma(1 + 1.3 * s, 1 / (1 + 1.3 * s))),
    "hubs": (4, 0.6, lambda g, m, s: m * g.lognormal(1.2 * s, 1.5)),
    "heavy signed tails": (5, 0, lambda g, m, s: g.standard_t(2, m.shape) + 1.2 * s),
    "binary": (4, 0.4, lambda g, m, s: g.random(m.shape) < m * (0.05 + 0.35 * s)),
    "more between": (3, 0.4, lambda g, m, s: g.poisson(m * (2 - 1.3 * s))),
}


def correlations(rng, n):
    return np.corrcoef(rng.normal(size=(n, n)) + 0.7 * rng.normal(size=n))


def gatherings(rng, n):
    seen = 1.0 * (rng.random((5 * n, n)) < 5 / n * rng.lognormal(0, 0.4, n))
    both, each = seen.T @ seen, seen.sum(axis=0)
    return both / np.maximum(each[:, None] + each - both, 1)


def hubs(rng, n):
    strengths = rng.lognormal(0, 0.8, n)
    return rng.gamma(2, np.outer(strengths, strengths))


@pytest.mark.parametrize("name", PLANTED)
def test_planted_groups_are_found_whatever_the_law(name, planted, ari):
    k, spread, draw = PLANTED[name]
    labels = np.arange(180) % k
    found = gn.find_communities(planted(labels, draw, spread=spread))
    assert (found.k, found.graded, found.other_k) == (k, False, ())
    assert ari(found.labels, labels) > 0.9


@pytest.mark.parametrize("world", [correlations, gatherings, hubs])
def test_noise_has_one_group_even_if_dependent(world, symmetric):
    rng = np.random.default_rng(0)
    assert sum(gn.find_communities(symmetric(world(rng, 70))).k > 1 for _ in range(30)) <= 2


def test_the_rank_of_short_series_is_no_gap(symmetric):
    series = np.random.default_rng(0).normal(size=(4, 150, 18))
    assert [gn.find_communities(symmetric(np.corrcoef(x))).k for x in series] == [1] * 4


def test_a_misfit_of_node_strength_is_no_grouping(planted):
    def draw(rng, mean, same):
        return np.abs(mean + 0.3 * rng.normal(size=mean.shape))

    assert gn.find_communities(planted(np.zeros(350), draw, spread=1)).k == 1


def test_a_small_group_that_differs_in_strength_is_found(planted):
    labels = np.repeat([0, 1], [72, 8])
    found = gn.find_communities(planted(labels, lambda g, m, s: s * (g.random(m.shape) < 0.5)))
    assert found.labels.tolist() == labels.tolist()
    assert np.median(found.probabilities.max(axis=1)) > 0.99


@pytest.mark.parametrize(
    "draw",
    [lambda g, m, s: g.normal(0.27 * s), lambda g, m, s: g.random(m.shape) < 0.1 + 0.09 * s],
    ids=["normal", "binary"],
)
def test_probabilities_are_calibrated(draw, planted):
    labels, claimed, right = np.arange(200) % 2, [], []
    for seed in range(16):
        found = gn.find_communities(planted(labels, draw, seed=seed), 2)
        agree, chance = found.labels == labels, found.probabilities.max(axis=1)
        doubtful = (chance > 0.8) & (chance < 0.95)
        claimed += chance[doubtful].tolist()
        right += (agree == (agree.mean() > 0.5))[doubtful].tolist()
    assert len(right) > 250
    assert np.mean(right) == pytest.approx(np.mean(claimed), abs=0.05)


@pytest.mark.parametrize(("dimensions", "ring"), [(1, True), (1, False), (2, False)])
def test_ties_that_fade_with_distance_are_graded(dimensions, ring, symmetric):
    rng = np.random.default_rng(0)
    x = rng.random((140, dimensions))
    apart = np.abs(x[:, None] - x)
    distance = np.linalg.norm(np.minimum(apart, 1 - apart) if ring else apart, axis=2)
    found = gn.find_communities(symmetric(rng.poisson(5 * np.exp(-distance / 0.15))))
    assert found.graded
    assert "only cut a continuum" in str(found)


def test_two_rings_that_barely_touch_are_not_one_continuum(symmetric):
    rng = np.random.default_rng(0)
    x, ring = rng.random(200), np.arange(200) % 2
    apart = np.abs(x[:, None] - x)
    means = np.where(ring[:, None] == ring, 5 * np.exp(-np.minimum(apart, 1 - apart) / 0.1), 0.002)
    found = gn.find_communities(symmetric(rng.poisson(means)))
    assert found.k > 2
    assert not found.graded


def test_a_map_with_many_neighbourhoods_is_graded(symmetric):
    x = np.random.default_rng(0).random((400, 2))
    assert gn.find_communities(symmetric(np.linalg.norm(x[:, None] - x, axis=2) < 0.13)).graded


def test_two_lines_with_a_gap_are_not_one_continuum_whatever_the_sign():
    x = np.random.default_rng(0).random(160) + 1.5 * (np.arange(160) % 2)
    found = gn.find_communities(-np.abs(x[:, None] - x), 4)
    assert not found.graded


def test_the_two_sides_of_a_bipartite_network_are_not_graded():
    assert not gn.find_communities(nx.davis_southern_women_graph()).graded


def test_series_that_follow_their_group_unequally_are_not_graded():
    rng, graded = np.random.default_rng(0), []
    for _ in range(12):
        common, *signals = rng.normal(size=(3, 640))
        x = np.outer(rng.gamma(3, 0.5, 80), common) + 0.5 * np.tile(signals, (40, 1))
        graded.append(gn.find_communities(np.corrcoef(rng.normal(x))).graded)
    assert sum(graded) <= 1


def test_nested_groups_give_the_finer_level_and_list_the_coarser(planted, ari):
    labels = np.arange(180) % 6
    kin = labels[:, None] // 2 == labels // 2
    found = gn.find_communities(planted(labels, lambda g, m, s: g.poisson(0.5 + 2 * kin + 3 * s)))
    assert ari(found.labels, labels) == 1
    assert found.other_k == (3,)


def test_many_small_cliques_have_no_resolution_limit():
    assert gn.find_communities(nx.ring_of_cliques(45, 5)).sizes.tolist() == [5] * 45


def test_labelled_networks(data, ari):
    chosen, given, results = [], [], {}
    for path in sorted((data / "labelled").glob("*.groups.csv")):
        name, truth = path.name.partition(".")[0], pd.read_csv(path).group
        edges, n = pd.read_csv(path.with_name(f"{name}.edges.csv.gz")), len(truth)
        a = sparse.coo_array((edges.weight, (edges.source, edges.target)), (n, n))
        results[name] = gn.find_communities(a + a.T)
        chosen.append(ari(results[name].labels, truth))
        given.append(ari(gn.find_communities(a + a.T, truth.nunique()).labels, truth))
        if name == "primary_school":
            sides = gn.community_test(a + a.T, n_resamples=19, rng=0).split.groups
            assert pd.Series(sides).groupby(truth).nunique().max() == 1
    assert np.mean(chosen) >= 0.68
    assert np.mean(given) >= 0.76
    assert results["primary_school"].k == 10
    assert 5 in results["primary_school"].other_k
    assert {name for name in results if results[name].graded} <= {"ants_mersch", "brain_fc_signed"}
