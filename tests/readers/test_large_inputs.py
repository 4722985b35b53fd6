"""The kernels and shortcuts for large inputs, against the libraries that they stand in for."""

import csv
import io
from itertools import zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

import gpunet as gn
from gpunet.readers import compiled, text
from gpunet.readers.cells import ABSENT
from gpunet.readers.compiled import dictionary, sorting
from gpunet.readers.delimited import plain_matrix
from gpunet.readers.delimited.splitting import split
from gpunet.readers.records import Edges, numbered

CELLS = [
    ["0", "7", "12345678", "90"],
    ["7", "007", "123456789", "-1", "1:", "1.5", "0x7"],
    ["a", "é", "1", "a name that takes more than three words of memory"],
    ["a", "b,c", "b c", "b\tc", "d\ne"],
    ["a", "b,c", 'f"g'],
]


@pytest.mark.parametrize("large_rows", [0, 10**9])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("delimiter", ", \t")
def test_text_splits_into_the_cells_that_were_written(monkeypatch, large_rows, ending, delimiter):
    monkeypatch.setattr(compiled, "LARGE_ROWS", large_rows)
    monkeypatch.setattr(text, "_BLOCK", 150)
    rng = np.random.default_rng(0)
    for cells in CELLS * 8:
        cells = [c for c in cells if delimiter != " " or not {"\n", "\t"} & set(c)]
        widths = rng.integers(5, size=40) if rng.random() < 0.5 else [3] * 40
        rows = [rng.choice(cells, width).tolist() for width in widths]
        written = io.StringIO()
        csv.writer(written, delimiter=delimiter, lineterminator="\r\n").writerows(rows)
        lines = written.getvalue().replace("\r\n", ending + " " * rng.integers(2)).rstrip()
        columns = split(text.Text.of(lines), delimiter)
        expected = zip_longest(*filter(None, rows), fillvalue=ABSENT)
        assert [tuple(map(str, column.to_pylist())) for column in columns] == list(expected)


@pytest.mark.parametrize("prefix", ["", "https://example.org/"])
def test_names_are_numbered_and_sorted(prefix):
    rng = np.random.default_rng(0)
    stems = rng.choice(["", "é", "Bird ", "A longer stem "], 400_000).tolist()
    names = [
        f"{prefix}{stem}{n}"
        for stem, n in zip(stems, rng.integers(10**6, size=400_000).tolist(), strict=True)
    ]
    names = [prefix, *names, *names[::3]]
    indices, distinct = dictionary.encode(pa.chunked_array([names[:1000], names[1000:]]))
    assert distinct.to_pylist() == list(dict.fromkeys(names))
    assert distinct.take(indices).to_pylist() == names
    assert distinct.take(dictionary.sorting_order(distinct)).to_pylist() == sorted(set(names))


def test_names_with_one_hash_stay_apart(monkeypatch, pairs):
    monkeypatch.setattr(compiled, "LARGE_ROWS", 0)
    monkeypatch.setattr(dictionary, "_hash", lambda starts, words, hashes: hashes.fill(1))
    assert pairs(gn.read_network([("a", "b", 1), ("b", "c", 2)])) == {"a-b": 1, "b-c": 2}


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("n", [5, 255, 256, 4096, 1_000_003])
def test_edges_sort_into_scipys_matrix(n, directed):
    rng = np.random.default_rng(n)
    ends = np.append(rng.integers(n, size=(3000, 2)), [[0, n - 1]], axis=0)
    ends = rng.permuted(rng.permutation(np.unique(np.sort(ends), axis=0)), axis=1)
    weights = rng.normal(size=len(ends))
    edges = Edges(numbered(n), *ends.T, weights, None)
    expected = sparse.csr_array((weights * (ends[:, 0] != ends[:, 1]), ends.T), (n, n))
    expected.eliminate_zeros()
    expected = expected if directed else expected + expected.T
    found = sorting.to_csr(edges, directed)
    for array in "indptr", "indices", "data":
        np.testing.assert_array_equal(getattr(found, array), getattr(expected, array))
    assert (sorting.to_csr(edges.both_ways(slice(9)), directed) is not None) == directed


@pytest.mark.parametrize("again", ["never", "some", "all"])
@pytest.mark.parametrize("name", [str, "Bird {}".format])
def test_a_long_list(tmp_path, name, again):
    n, rows = 50_000, 250_000
    rng = np.random.default_rng(0)
    low = np.arange(rows) % n
    frame = pd.DataFrame({"from": low, "to": (low + np.arange(rows) // n) % n})
    frame["weight"] = rng.integers(50, size=rows) / 4
    upper = sparse.csr_array((frame.weight[n:], (frame["from"][n:], frame.to[n:])), (n, n))
    back = frame[n : {"never": n, "some": 2 * n, "all": rows}[again]]
    frame = pd.concat([frame, back.rename(columns={"from": "to", "to": "from"})])
    frame[["from", "to"]] = frame[["from", "to"]].map(name)
    frame.sample(frac=1, random_state=0).to_csv(tmp_path / "a.csv", index=False)
    network = gn.read_network(tmp_path / "a.csv")
    order = [int(node.removeprefix("Bird ")) for node in network.nodes]
    assert (network.weights != (upper + upper.T)[order][:, order]).nnz == 0
    zeros = (upper.data == 0).sum()
    assert network.ignored == ("50,000 self-loops", f"{zeros:,} pairs of weight 0")
    assert network.weights.nnz == 2 * (rows - n - zeros)


@pytest.mark.parametrize("labels", [None, range(20), [f"ROI {at}" for at in range(20)]])
@pytest.mark.parametrize("delimiter", ",\t ")
def test_the_shortcut_for_plain_matrices_changes_nothing(read, monkeypatch, labels, delimiter):
    half = np.random.default_rng(0).integers(9, size=(20, 20)) / 4
    saved = pd.DataFrame(half + half.T, labels, labels).to_csv(
        sep=delimiter, index=bool(labels), header=bool(labels), quoting=csv.QUOTE_NONNUMERIC
    )
    for contents in saved, saved.replace("0.75", "NA"), saved.replace("0.75", '""'):
        quick = read(contents, missing=2)
        with monkeypatch.context() as patch:
            patch.setattr(plain_matrix, "_LEAST_NODES", 99)
            slow = read(contents, missing=2)
        np.testing.assert_array_equal(quick.weights, slow.weights)
        assert (quick.nodes, quick.summary()) == (slow.nodes, slow.summary())
