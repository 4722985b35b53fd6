import itertools
import json
import re

import numpy as np
import pytest
from scipy import io, sparse
from scipy.stats import binomtest, fisher_exact

from gpunet import CorrelatedBernoulli, alignment_strength, balancing, get_backend
from gpunet.alignment import relabelling
from gpunet.alignment.graphs import read_graph
from gpunet.alignment.interval import score_interval
from gpunet.alignment.relabelling import relabelling_bound
from gpunet.balancing.count_law import count_laws
from gpunet.cli import main

KINDS = {"undirected": {}, "directed": {"directed": True}, "bipartite": {"bipartite": True}}
every_kind = pytest.mark.parametrize("kind", KINDS)


def draw(kind, n, p=0.4, rho=0.5, seed=0):
    """Two adjacency matrices, and where their pairs are."""
    pairs = {
        "undirected": ~np.tri(n, dtype=bool),
        "directed": ~np.eye(n, dtype=bool),
        "bipartite": np.ones((n - 2, n - 1), bool),
    }[kind]
    graphs = np.zeros((2, *pairs.shape), int)
    graphs[:, pairs] = CorrelatedBernoulli(p, rho, pairs=pairs.sum()).sample(rng=seed)
    return *(graphs | graphs.mT if kind == "undirected" else graphs), pairs


def all_overlaps(kind, g, h, pairs):
    rows, columns = (list(itertools.permutations(range(size))) for size in g.shape)
    moves = itertools.product(rows, columns) if kind == "bipartite" else ((r, r) for r in rows)
    return np.array([(g * h[np.ix_(*move)])[pairs].sum() for move in moves])


def test_wild_birds(networks, capsys):
    paths = [str(networks / f"aves-wildbird-network-{period}.edges") for period in (5, 6)]
    assert main(["align", *paths, "--json", "--seed", "0", "--method=edges"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert [found[key] for key in ("nodes", "pairs", "common_edges")] == [124, 7626, 1819]
    assert (found["edges"], found["disagreements"]) == ([2216, 2511], 1089)
    assert [found[key] for key in ("estimate", "plain", "balanced", "modified")] == pytest.approx(
        [0.666736331, 0.666736331, 0.666160698, 0.666160698], abs=1e-9
    )
    assert ([len(names) for names in found["left_out"]], found["pvalue"]) == ([21, 25], 0.001)
    assert main(["align", *paths, "--threshold=0"]) == 0
    assert "differ by more than the model allows" in capsys.readouterr().out


@every_kind
@pytest.mark.parametrize("form", [np.asarray, sparse.coo_array])
def test_strengths_are_those_of_the_edge_vectors(kind, form, strengths):
    g, h, pairs = draw(kind, 20)
    mask, _, _ = draw(kind, 20, p=0.1, seed=1)
    for options, kept in (({}, pairs), ({"mask": form(mask)}, pairs & (mask == 1))):
        found = alignment_strength(form(g), form(h), **KINDS[kind], **options, n_resamples=9)
        x, y = g[kept], h[kept]
        assert [found.plain, found.balanced, found.modified] == [s(x, y) for s in strengths]
        sign_test = binomtest(np.sum(x > y), np.sum(x != y))
        assert found.density_pvalue == pytest.approx(sign_test.pvalue)
        assert found.interval.low < found.estimate == found.modified < found.interval.high


def test_names_thresholds_and_a_named_mask():
    g = [("a", "b", 3.0), ("b", "c", 1.0), ("c", "d", 2.0), ("d", "only g", 9.0)]
    h = [("only h", "d", 90.0), ("d", "c", 10.0), ("b", "a", 30.0), ("a", "c", 20.0)]
    found = alignment_strength(g, h, threshold=(1, 10))
    assert (found.pairs, found.edges, found.common_edges) == (6, (2, 2), 1)
    assert found.left_out == (["only g"], ["only h"])
    found = alignment_strength(g, h, method="edges", mask=[("c", "b"), ("a", "b"), ("a", "z")])
    assert (found.pairs, found.edges, found.common_edges) == (2, (2, 1), 1)


def test_a_bare_mask_fits_a_bare_graph_that_loses_nodes():
    g, _, _ = draw("undirected", 5, p=0.6)
    found = alignment_strength(g, [("1", "2"), ("3", "4")], mask=np.ones((5, 5)), numbered_from=1)
    assert (found.pairs, found.left_out) == (6, (["5"], []))


@pytest.mark.parametrize("change", [None, (7, 7, 3.0), (7, 8, 0.0), (7, 8, 2.0), (7, 8, np.nan)])
def test_a_large_csr_matrix_is_read_as_any_other_form_is(change):
    n = 2500
    g, h = (
        sparse.csr_array(sparse.eye_array(n, k=1) * w + sparse.eye_array(n, k=2)) for w in (3, 1)
    )
    g, h = g + g.T, h + h.T
    if change:
        g += sparse.csr_array(([change[2] - g[change[:2]]], np.array(change[:2])[:, None]), (n, n))
    before, outcomes = g.copy(), []
    for form in sparse.csr_array, sparse.coo_array:
        try:
            found = alignment_strength(form(g), h, threshold=(2, 0), n_resamples=3, rng=0)
            outcomes.append(found.facts())
        except ValueError as error:
            outcomes.append(str(error))
    assert outcomes[0] == outcomes[1]
    assert isinstance(outcomes[0], dict) == (change is None or change[1] == 7)
    np.testing.assert_array_equal(g.indices, before.indices)


def test_bipartite_edge_lists():
    g = [("bee", "rose"), ("bee", "iris"), ("fly", "iris"), ("ant", "iris")]
    h = [("fly", "rose"), ("bee", "rose"), ("bee", "iris")]
    found = alignment_strength(g, h, bipartite=True)
    assert (found.pairs, found.edges, found.common_edges) == (4, (3, 3), 2)
    assert found.left_out == (["ant"], [])


def as_edges(matrix, header=""):
    return header + "".join(f"{i + 1} {j + 1}\n" for i, j in np.argwhere(matrix))


def as_table(matrix, labelled):
    rows = [[f"bee {i}"] * labelled + list(map(str, row)) for i, row in enumerate(matrix)]
    top = [["", *(f"flower {j}" for j in range(matrix.shape[1]))]] * labelled
    return "".join(",".join(row) + "\r\n" for row in top + rows)


@pytest.mark.parametrize(
    ("write", "options"),
    [
        (as_edges, []),
        (lambda matrix: as_edges(matrix, "% bip unweighted\n"), []),
        (lambda matrix: as_table(matrix, False), ["--layout=matrix"]),
        (lambda matrix: as_table(matrix, True), ["--layout=matrix"]),
    ],
    ids=["both sides numbered from 1", "KONECT", "bare matrix", "labelled matrix"],
)
def test_bipartite_files(tmp_path, capsys, write, options):
    g, h, _ = draw("bipartite", 16, p=0.6)
    paths = [tmp_path / name for name in ("g.txt", "h.txt")]
    for path, matrix in zip(paths, (g, h), strict=True):
        path.write_bytes(write(matrix).encode())
    assert main(["align", *map(str, paths), "--bipartite", "--json", *options]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["pairs"], found["plain"]) == (g.size, balancing.strength(g.ravel(), h.ravel()))


@pytest.mark.parametrize("columns", [20, 31])
@pytest.mark.parametrize(
    ("suffix", "save"),
    [
        (".mtx", io.mmwrite),
        (".txt", io.mmwrite),
        (".npz", sparse.save_npz),
        (".mat", lambda file, matrix: io.savemat(file, {"a": matrix})),
    ],
)
def test_a_stored_bipartite_matrix_keeps_its_empty_rows(tmp_path, suffix, save, columns):
    g, h = np.random.default_rng(0).random((2, 20, columns)) < 0.06
    paths = [tmp_path / f"{name}{suffix}" for name in "gh"]
    for path, matrix in zip(paths, (g, h), strict=True):
        with path.open("wb") as file:
            save(file, sparse.coo_array(matrix.astype(float)))
    found = alignment_strength(*paths, bipartite=True, n_resamples=1)
    assert (found.pairs, found.plain) == (g.size, balancing.strength(g.ravel(), h.ravel()))


@every_kind
def test_pvalue_and_its_bound_against_every_relabelling(backend, kind):
    g, h, pairs = draw(kind, 6, seed=4)
    overlaps = all_overlaps(kind, g, h, pairs)
    observed, tail = overlaps[0], np.mean(overlaps >= overlaps[0])
    found = alignment_strength(g, h, **KINDS[kind], n_resamples=20_000, rng=0, backend=backend)
    assert found.pvalue == pytest.approx(tail, abs=4 * np.sqrt(tail / 20_000))
    on_cpu = alignment_strength(g, h, **KINDS[kind], n_resamples=50, rng=0)
    np.testing.assert_array_equal(found.null_distribution[:50], on_cpu.null_distribution)
    graphs = (read_graph(m, None, kind == "directed", kind == "bipartite") for m in (g, h))
    cantelli = overlaps.var() / (overlaps.var() + (observed - overlaps.mean()) ** 2)
    assert tail <= relabelling_bound(*graphs, int(observed)) == pytest.approx(cantelli)


def test_masked_pairs_play_no_part_and_the_test_keeps_its_size():
    mask, _, _ = draw("undirected", 16, p=0.7, seed=999)
    pvalues = []
    for seed in range(100):
        g, h, _ = draw("undirected", 16, rho=0, seed=seed)
        pvalues.append(alignment_strength(g, h, mask=mask, n_resamples=39, rng=seed).pvalue)
    assert np.mean(np.array(pvalues) <= 0.1) <= 0.13
    same = alignment_strength(g * mask, h | 1 - mask, mask=mask, n_resamples=39, rng=seed)
    assert same.pvalue == pvalues[-1]


def test_a_chance_common_edge_under_a_mask_is_no_alignment():
    mask, _, pairs = draw("undirected", 60, p=0.1, seed=999)
    for seed in range(30):
        g, h, _ = draw("undirected", 60, p=0.04, rho=0, seed=seed)
        found = alignment_strength(g, h, mask=mask, n_resamples=99, rng=seed)
        x, y = g[pairs & (mask == 1)], h[pairs & (mask == 1)]
        table = np.bincount(2 * x + y, minlength=4).reshape(2, 2)
        assert found.pvalue >= fisher_exact(table, "greater").pvalue - 1e-12
        assert found.null == "masked relabelling"


@pytest.mark.parametrize(
    ("rho", "seconds", "draws"),
    [(0.9, 0.01, 0), (0.1, 0.01, 400), (0.1, 1, 99), (0, 0.01, 400), (0, 1, 0)],
)
def test_a_bound_stands_only_where_drawing_would_add_little(monkeypatch, rho, seconds, draws):
    monkeypatch.setattr(relabelling, "seconds_per_relabelling", lambda *graphs: seconds)
    g, h, _ = draw("undirected", 60, rho=rho)
    found = alignment_strength(g, h, rng=0)
    assert len(found.null_distribution) == draws
    assert (found.pvalue <= 0.01) == (rho > 0)
    assert ("at most" in repr(found)) == ("upper bound" in str(found)) == (draws == 0)
    assert ("Ask for a number of resamples" in str(found)) == (draws == rho == 0)


def test_large_sparse_graphs_get_a_bound():
    n = 200_000
    ring, skips = (sparse.eye_array(n, k=k) + sparse.eye_array(n, k=-k) for k in (1, 2))
    found = alignment_strength(ring, ring + skips)
    assert (found.pairs, found.common_edges) == (n * (n - 1) // 2, n - 1)
    assert (found.null, found.headline) == ("relabelling bound", "plain")
    assert found.pvalue < 1e-9
    assert "an upper bound" in str(found)
    unrelated = alignment_strength(ring, skips)
    printed = re.search(r"interval (\S+) to (\S+)", str(unrelated)).groups()
    assert list(map(float, printed)) == pytest.approx(unrelated.interval, rel=0.1)


@pytest.mark.parametrize("equal", [True, False])
@pytest.mark.parametrize("mean", [0.02, 0.05, 0.5])
@pytest.mark.parametrize("rho", [0, 0.05, 0.5, 0.9, 0.99])
def test_exact_coverage_and_width_of_the_interval(equal, mean, rho):
    model = CorrelatedBernoulli(mean if equal else np.linspace(0, 2 * mean, 435), rho, nodes=30)
    (law,) = count_laws(get_backend("numpy"), [model])
    classes, (chances,) = law.classes()
    kept = (chances > 1e-6) & (classes.first > 0)
    half, chances = classes.disagreements[kept] / 2, chances[kept]
    low, high = score_interval(type(classes)(classes.both[kept], half, half, 435), 0.95)
    assert chances @ ((low <= model.total_correlation) & (model.total_correlation <= high)) >= 0.945
    if equal and (435 * model.distinct_chances()[0] * [1, 2, 1]).min() > 20:
        needed = (
            2 * 1.96 * balancing.exact_moments(model, balancing.modified_strength).variance ** 0.5
        )
        assert chances @ (high - low) <= 1.1 * needed


def test_only_an_error_that_directions_would_cure_suggests_them(tmp_path, capsys):
    for rows, cured in ("0 1 1\n2 0 1\n1 1 0\n", True), ("0 1 1\n2 0 1\n1 x 0\n", False):
        (path := tmp_path / "g.txt").write_text(rows)
        assert main(["align", str(path), str(path), "--layout=matrix"]) == 2
        assert ("compare ordered pairs with --directed" in capsys.readouterr().err) == cured


def test_two_empty_graphs():
    found = alignment_strength(np.zeros((4, 4)), np.zeros((4, 4)))
    assert (found.estimate, found.interval, found.pvalue) == (0, (0, 1), 1)
    assert "The second graph is empty" in str(found)


SQUARE = 1 - np.eye(3)


@pytest.mark.parametrize(
    ("g", "h", "options", "message"),
    [
        ([("a", "b")], [("c", "d")], {}, "no nodes in common"),
        ([("a", "b")], [("b", "d")], {}, "only one node in common"),
        ([("0", "1"), ("1", "2")], SQUARE, {}, "give numbered_from=0 or numbered_from=1"),
        (SQUARE, SQUARE, {"mask": [("1", "2")]}, "the mask names its nodes"),
        (SQUARE, SQUARE, {"numbered_from": 0.5}, "give 0 or 1"),
        (SQUARE, SQUARE, {"unshared": "isolate"}, "did you mean 'isolated'"),
        (SQUARE, SQUARE, {"unshared": "isolated", "matcher": min}, "leave out the matcher"),
        (SQUARE, 1 - np.eye(4), {}, "neither names its nodes"),
        (SQUARE, SQUARE, {"mask": np.zeros((3, 3))}, "no pair to compare"),
        (SQUARE, SQUARE, {"mask": np.ones((4, 4))}, "the mask has shape"),
        (SQUARE, SQUARE[0], {}, "edge vectors to balancing.strength"),
        (SQUARE[:2], SQUARE[:2], {}, "bipartite=True"),
        (SQUARE, SQUARE * [1, 2, 3], {}, "or compare ordered pairs with directed=True"),
        (SQUARE, SQUARE, {"confidence": 95}, "between 0 and 1"),
        (SQUARE, SQUARE, {"n_resamples": 0}, "ask for 1 to"),
        (SQUARE, SQUARE, {"n_resamples": 1e3}, "whole number"),
        (SQUARE, SQUARE, {"threshold": np.nan}, "NaN"),
        (SQUARE, SQUARE, {"threshold": "1"}, "give a number"),
        (SQUARE, SQUARE, {"matcher": "sgm"}, "or a function"),
        (SQUARE, SQUARE, {"matcher": lambda a, b: [0, 0, 1]}, "a different row number"),
        (SQUARE, SQUARE + np.inf, {"bipartite": True}, "finite weights"),
    ],
)
def test_bad_input(g, h, options, message):
    with pytest.raises(ValueError, match=message):
        alignment_strength(g, h, **options)
