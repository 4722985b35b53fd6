"""Random text, long lists and wide matrices, against what was written."""

import csv
import io
from itertools import zip_longest

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gpunet as gn
from gpunet.readers.cells import ABSENT
from gpunet.readers.decoding import decoded
from gpunet.readers.delimited import splitting
from gpunet.readers.sizes import LIMITS

CELLS = [
    ["0", "7", "12345678", "90"],
    ["7", "007", "123456789", "-1", "1:", "1.5", "0x7"],
    ["a", "é", "1", "a name that takes more than three words of memory"],
    ["a", "b,c", "b c", "b\tc", "d\ne"],
    ["a", "b,c", 'f"g'],
]


@pytest.fixture(params=["whole", "in blocks"])
def split(request, monkeypatch):
    if request.param == "in blocks":
        monkeypatch.setattr(splitting, "_block_size", lambda width: 120)
    return splitting.split


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("delimiter", ", \t")
def test_text_splits_into_the_cells_that_were_written(split, ending, delimiter):
    rng = np.random.default_rng(0)
    for cells in CELLS * 8:
        cells = [c for c in cells if delimiter != " " or not {"\n", "\t"} & set(c)]
        widths = rng.integers(5, size=40) if rng.random() < 0.5 else [3] * 40
        rows = [rng.choice(cells, width).tolist() for width in widths]
        written = io.StringIO()
        csv.writer(written, delimiter=delimiter, lineterminator="\r\n").writerows(rows)
        lines = written.getvalue().replace("\r\n", ending + " " * rng.integers(2)).rstrip()
        columns = split(decoded(io.BytesIO(lines.encode())), delimiter)
        expected = zip_longest(*filter(None, rows), fillvalue=ABSENT)
        assert [tuple(column.to_pylist()) for column in columns] == list(expected)


def test_a_stray_quote_does_not_cut_a_cell_of_several_lines(split):
    columns = split('a,5" nail\nb,"one\n""two""\nthree"\n' * 40, ",")
    assert columns[1].to_pylist() == ['5" nail', 'one\n"two"\nthree'] * 40


def test_one_long_row_cannot_pad_the_others_past_the_limit(split, monkeypatch):
    monkeypatch.setitem(LIMITS, "cells", 5000)
    with pytest.raises(ValueError, match="cells is past the limit"):
        split("a,b\n" * 500 + "a," * 20 + "\n", ",")


@pytest.mark.parametrize("again", ["never", "some", "all"])
@pytest.mark.parametrize("name", [str, "Bird {}".format])
def test_a_long_list(tmp_path, name, again):
    n, rows = 50_000, 300_000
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
@pytest.mark.parametrize(("cell", "value"), [("0.75", 0.75), ("NA", 2), ('""', 0)])
def test_a_wide_matrix(read, labels, delimiter, cell, value):
    half = np.triu(np.random.default_rng(0).integers(9, size=(20, 20)) / 4, 1)
    matrix = half + half.T
    saved = pd.DataFrame(matrix, labels, labels).to_csv(
        sep=delimiter, index=bool(labels), header=bool(labels), quoting=csv.QUOTE_NONNUMERIC
    )
    network = read(saved.replace("0.75", cell), missing=2)
    np.testing.assert_array_equal(network.weights, np.where(matrix == 0.75, value, matrix))
    assert network.nodes == tuple(map(str, labels or range(1, 21)))
