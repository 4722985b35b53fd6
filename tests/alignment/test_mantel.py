import itertools
import json

import networkx as nx
import numpy as np
import pytest
from scipy import sparse, stats

import gpunet as gn
from gpunet.alignment.crossed import Grid
from gpunet.alignment.pairs import Pairs
from gpunet.cli import main

KINDS = ["undirected", "directed", "bipartite"]


def networks(kind, count, n=14, density=0.6, holes=0.0, seed=0):
    """Correlated networks with ties, the options that read them, and their pairs."""
    rng, shape = np.random.default_rng(seed), (n, n - 1 if kind == "bipartite" else n)
    found = rng.poisson(2, shape) + rng.poisson(2, (count, *shape)) * 1.0
    found *= rng.random(found.shape) < density
    found[rng.random(found.shape) < holes] = np.nan
    pairs = np.ones(shape, bool) if kind == "bipartite" else ~np.eye(n, dtype=bool)
    if kind == "undirected":
        found, pairs = np.tril(found) + np.tril(found).mT, np.tril(pairs)
    if kind != "bipartite":
        found[:, range(n), range(n)] = 0
    return found, {} if kind == "undirected" else {kind: True}, pairs


@pytest.mark.parametrize("method", ["pearson", "spearman"])
@pytest.mark.parametrize(("kind", "holes"), [*((k, 0) for k in KINDS), ("undirected", 0.1)])
def test_correlations_and_coefficients_are_those_of_least_squares(kind, holes, method):
    matrices, options, pairs = networks(kind, 4, holes=holes)
    g, h, *controls = matrices
    columns = matrices[:2, pairs & ~np.isnan(g + h)]
    expected = getattr(stats, f"{method}r")(*columns).statistic
    assert gn.mantel_test(g, h, method=method, **options).statistic == pytest.approx(expected)

    columns = matrices[:, pairs & ~np.isnan(matrices.sum(axis=0))]
    y, *x = stats.rankdata(columns, axis=1) if method == "spearman" else columns
    slopes, error, *_ = np.linalg.lstsq(np.column_stack([np.ones_like(y), *x]), y)
    inverse = np.linalg.inv(np.cov([y, *x]))
    found = gn.mantel_test(g, h, controls=controls, method=method, **options)
    assert [found.intercept, *(t.coefficient for t in found.terms)] == pytest.approx(slopes)
    partial = -inverse[0, 1:] / np.sqrt(inverse[0, 0] * np.diag(inverse)[1:])
    assert [t.correlation for t in found.terms] == pytest.approx(partial)
    assert found.r_squared == pytest.approx(1 - error[0] / len(y) / y.var())
    assert found.pairs == len(y)


def test_statistics_are_scikit_bios():
    (g, h), *_ = networks("undirected", 2)
    # From skbio.stats.distance.mantel 0.7.4.
    assert gn.mantel_test(g, h).statistic == pytest.approx(0.31120710535078155, abs=1e-14)
    assert gn.mantel_test(g, h, method="spearman").statistic == pytest.approx(
        0.16118222337972024, abs=1e-14
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_each_cell_of_the_grid_is_a_relabelling_of_both(backend, kind, storage):
    (g, h), _, listed = networks(kind, 2, density=0.3)
    sizes = g.shape if kind == "bipartite" else g.shape[:1]
    pairs = Pairs.of([storage(g), storage(h)], sizes, kind == "directed")
    grid = Grid.drawn(backend, sizes, 13, seed=3)
    found = pairs.products(grid, pairs.vector(storage(g)) - 1, pairs.vector(storage(h)) + 2)

    def moved(matrix, sides, at):
        return matrix[np.ix_(*(backend.to_host(sides[s])[at] for s in (0, -1)))][listed]

    cells = zip(*np.divmod(grid.cells, 4), strict=True)
    expected = [(moved(g, grid.first, s) - 1) @ (moved(h, grid.second, r) + 2) for s, r in cells]
    assert found == pytest.approx(expected)
    assert found[0] == pytest.approx((g[listed] - 1) @ (h[listed] + 2))
    assert sorted(grid.cells) == list(range(14))


@pytest.mark.parametrize(("controls", "holes"), [(0, 0), (0, 0.15), (1, 0), (1, 0.05)])
def test_pvalue_against_every_relabelling(controls, holes):
    (g, h, *others), _, pairs = networks("undirected", 2 + controls, n=6, holes=holes, seed=4)

    def residual(a, kept):
        design = np.stack([np.ones_like(a), *others], axis=-1)
        return a - design @ np.linalg.lstsq(design[kept], a[kept])[0]

    def correlation(moved):
        kept = pairs & ~np.isnan(g + moved + sum(others))
        return np.corrcoef(residual(g, kept)[kept], residual(moved, kept)[kept])[0, 1]

    moving = residual(h, pairs & ~np.isnan(h + sum(others)))
    every = np.array([correlation(moving[np.ix_(p, p)]) for p in itertools.permutations(range(6))])
    for side, turned in [("two-sided", abs(every)), ("greater", every), ("less", -every)]:
        found = gn.mantel_test(g, h, controls=others, alternative=side, n_resamples=20_000, rng=0)
        draws = {"two-sided": abs, "greater": np.positive, "less": np.negative}[side](
            found.null_distribution
        )
        rank = (1 + np.sum(draws >= turned[0] - 1e-9)) / 20_001
        assert rank == pytest.approx(np.mean(turned >= turned[0] - 1e-9), abs=0.015)
        assert found.pvalue >= rank if controls or holes else found.pvalue == rank
    assert np.isin(found.null_distribution.round(7), every.round(7)).all()


def test_a_control_that_sets_the_spread_of_counts_makes_no_false_alarms():
    rng, groups = np.random.default_rng(0), np.arange(24) % 4
    together = 1.0 * (groups[:, None] == groups)

    def share_rejected(runs, common):
        counts = np.tril(rng.poisson(0.1 + 3 * together, (runs, 2, 24, 24)), -1)
        counts += np.tril(rng.poisson(common, (runs, 1, 24, 24)), -1)
        options = {"controls": [together], "n_resamples": 39, "rng": rng}
        return np.mean([gn.mantel_test(*a, **options).pvalue <= 0.05 for a in counts + counts.mT])

    assert share_rejected(200, 0) < 0.09  # double semi-partialling alone rejects a third
    assert share_rejected(20, 0.5) > 0.8


def test_one_common_edge_under_a_mask_is_judged_by_its_chance_among_the_masks_pairs():
    rng, n = np.random.default_rng(0), 150
    mask = np.tril(rng.random((n, n)) < 0.25, -1)
    places, (g, h) = rng.permutation(np.flatnonzero(mask)), np.zeros((2, n, n))
    g.flat[places[:25]] = h.flat[places[24:49]] = 1
    found = gn.mantel_test(g + g.T, h + h.T, mask=mask + mask.T, rng=0)
    assert found.pvalue == pytest.approx(stats.hypergeom.sf(0, len(places), 25, 25), abs=0.04)


def test_the_observed_cell_ranks_anywhere_with_equal_chance():
    (g, h), *_ = networks("undirected", 2, n=9)
    rng = np.random.default_rng(0)
    h = h + (noise := rng.random(h.shape)) + noise.T
    orders = rng.random((600, 9)).argsort()
    found = [gn.mantel_test(g, h[p][:, p], n_resamples=5, rng=rng).pvalue for p in orders]
    counts = np.unique(found, return_counts=True)[1]
    assert len(counts) == 6
    assert stats.chisquare(counts).pvalue > 0.01


@pytest.mark.parametrize("method", ["pearson", "spearman"])
@pytest.mark.parametrize("masked", [False, True])
def test_sparse_networks_get_the_draws_of_dense_ones(method, masked):
    matrices, *_ = networks("directed", 4, n=40, density=0.4 if masked else 0.1, holes=0.01)
    matrices[1] *= -1

    def tested(storage):
        g, h, z, mask = (gn.Network(storage(a), range(40), True, named=False) for a in matrices)
        mask = mask if masked else None
        return gn.mantel_test(g, h, controls=[z], mask=mask, method=method, n_resamples=30, rng=1)

    dense, found = tested(np.asarray), tested(sparse.csr_array)
    assert found.null_distribution == pytest.approx(dense.null_distribution)
    assert [t[1:] for t in found.terms] == [pytest.approx(t[1:]) for t in dense.terms]
    assert found.pairs == dense.pairs


def test_nodes_are_matched_by_name():
    matrices, *_ = networks("undirected", 3)
    g, h, z = (nx.from_numpy_array(a, nodelist=list("abcdefghijklmn")) for a in matrices)
    backwards = nx.from_numpy_array(matrices[1, :0:-1, :0:-1], nodelist=list("nmlkjihgfedcb"))
    z.remove_node("n")
    found = gn.mantel_test(g, backwards, controls={"kin": z}, rng=0)
    g, h, z = matrices[:, 1:-1, 1:-1]
    assert found.null_distribution == pytest.approx(
        gn.mantel_test(g, h, controls=[z], rng=0).null_distribution
    )
    assert list(found.left_out.values()) == [["a", "n"], ["n"], ["a"]]
    assert "Left out of kin: 1 node ('a')" in str(found)
    assert json.loads(json.dumps(found.facts()))["terms"][1]["name"] == "kin"


def test_a_mask_picks_the_pairs():
    (g, h, mask), _, pairs = networks("undirected", 3)
    mask[3] = mask[:, 3] = 0
    found, kept = gn.mantel_test(g, h, mask=mask), pairs & (mask != 0)
    assert found.statistic == pytest.approx(stats.pearsonr(g[kept], h[kept]).statistic)
    assert (found.nodes, found.pairs) == (13, kept.sum())


@pytest.mark.parametrize(("scale", "shift"), [(1e-200, 0), (1e200, 0), (1, 1e9)])
def test_units_do_not_matter(scale, shift):
    (g, h), *_ = networks("undirected", 2)
    found, plain = gn.mantel_test(g * scale + shift, h, rng=0), gn.mantel_test(g, h, rng=0)
    assert (found.statistic, found.pvalue) == (pytest.approx(plain.statistic), plain.pvalue)


def test_errors_name_their_cause():
    (g, h, z), *_ = networks("undirected", 3)
    triangles = [[(a, b), (b, c)] for a, b, c in ("abc", "xyz", "abz")]
    for arguments, options, message in [
        (triangles[:2], {}, "no nodes in common"),
        (triangles[::2], {}, "1 observed pair in common"),
        ((g, np.ones_like(g)), {}, "second graph has the same weight on every pair"),
        ((g, h), {"controls": [0 * g]}, "control 1 has the same weight"),
        ((g, h), {"controls": [z, 2 * z - h + 1]}, "control 2 is collinear with the second"),
        ((g, h), {"controls": [3 * g]}, "first graph is collinear with the controls"),
        ((g, h), {"controls": z}, r"controls=\[z\]"),
        ((g, h), {"controls": [z[1:, 1:]]}, r"control 1's is \(13, 13\)"),
        ((g, h), {"mask": 0 * g}, "mask leaves no pair"),
        ((g, h), {"mask": g[1:, 1:]}, "give the mask a row for each"),
        ((g, h), {"method": "spearmen"}, "did you mean 'spearman'"),
        ((g, h), {"n_resamples": 0}, "0 resamples"),
        ((g, h), {"alternative": "more"}, "choose"),
    ]:
        with pytest.raises(ValueError, match=message):
            gn.mantel_test(*arguments, **options)


def test_the_command_finds_what_the_library_does(tmp_path, capsys):
    paths = [str(tmp_path / name) for name in ("grooming.csv", "kinship.csv", "distance.csv")]
    for path, a in zip(paths, networks("undirected", 3)[0], strict=True):
        nx.to_pandas_edgelist(nx.from_numpy_array(a)).to_csv(path, index=False)
    words = ["mantel", *paths[:2], "--control", paths[2], "--method", "spearman", "--seed", "0"]
    found = gn.mantel_test(*paths[:2], controls={paths[2]: paths[2]}, method="spearman", rng=0)
    assert main(words) == 0
    assert str(found) in capsys.readouterr().out
    assert main([*words, "--json"]) == 0
    assert json.loads(capsys.readouterr().out).items() >= found.facts().items()


def sparse_lists(seed, n=300):
    """Two edge lists that correlate by 0.3, in which many nodes are isolated and so not named."""
    ends = np.transpose(np.triu_indices(n, 1)).astype(str)
    pair = gn.CorrelatedBernoulli(1 / n, 0.3, nodes=n).sample(rng=seed)
    return [list(map(tuple, ends[edges > 0].tolist())) for edges in pair]


def test_isolated_nodes_that_lists_lack_do_not_raise_the_correlation():
    found = [gn.mantel_test(*sparse_lists(seed), n_resamples=1) for seed in range(20)]
    assert np.mean([result.statistic for result in found]) == pytest.approx(0.3, abs=0.05)
    assert f"{found[0].pendant_pairs} pairs, each some node's only edge" in str(found[0])


@pytest.mark.parametrize("unshared", ["auto", "absent", "isolated"])
@pytest.mark.parametrize("kind", [{}, {"directed": True}, {"bipartite": True}], ids=KINDS)
def test_unshared_nodes_count_as_in_alignment(unshared, kind):
    lists = [[(a, b, 1 + int(a) % 3) for a, b in edges] for edges in sparse_lists(0, 500)]
    options = {"unshared": unshared, "n_resamples": 19, "rng": 0, **kind}
    found, aligned = gn.mantel_test(*lists, **options), gn.alignment_strength(*lists, **options)
    assert found.statistic == pytest.approx(aligned.correlation)
    assert (found.pairs, found.pendant_pairs) == (aligned.pairs, aligned.pendant_pairs)
    assert found.pvalue == aligned.pvalue
