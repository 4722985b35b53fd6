"""Files that are damaged, oversized or pickled, and names that a terminal or spreadsheet obeys."""

import argparse
import gzip
import io
import pickle
import struct
import warnings
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import networkx as nx
import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import savemat

import gpunet as gn
from gpunet._core.text import csv_text, printable
from gpunet.cli import main, reading
from gpunet.readers.sizes import LIMITS


def saved(save, *args, **kwargs):
    file = io.BytesIO()
    save(file, *args, **kwargs)
    return file.getvalue()


def oversized_field(compress):
    """A .mat file in which the last field of a struct declares 10¹² numbers, and holds 35."""
    fields = {"name": "birds", "ids": np.arange(9000), "inner": {"A": np.ones((5, 7))}}
    file = saved(savemat, {"study": fields})
    variable = file[128:].replace(struct.pack("2i", 5, 7), struct.pack("2i", 10**6, 10**6))
    if compress:
        variable = zlib.compress(variable)
        variable = struct.pack("2i", 15, len(variable)) + variable
    return file[:128] + variable


OVERSIZED = {
    "mat": oversized_field(compress=False),
    "compressed mat": oversized_field(compress=True),
    "matrix market": "%%MatrixMarket matrix coordinate real general\n1000000000 1000000000 0",
    "dense matrix market": "%%MatrixMarket matrix array real general\n100000 100000\n1\n",
    "pajek": "*Vertices 1000000000\n*Edges\n1 2\n",
    "konect": "% sym\n% 1 1000000000 1000000000\n1 2\n",
    "npy": saved(
        np.lib.format.write_array_header_1_0,
        {"descr": "<f8", "fortran_order": False, "shape": (10**9, 10**9)},
    ),
    "npz": saved(sparse.save_npz, sparse.coo_array(([1], ([0], [1])), shape=(10**9, 10**9))),
}


@pytest.mark.parametrize("contents", OVERSIZED.values(), ids=OVERSIZED)
def test_declared_sizes_past_the_limit_are_refused(read, contents):
    with pytest.raises(ValueError, match="past the limit"):
        read(contents)


def test_unzipping_stops_at_the_limit(read, monkeypatch):
    monkeypatch.setitem(LIMITS, "bytes of text", 100)
    with pytest.raises(ValueError, match="past the limit of 100"):
        read(gzip.compress(b"a b\n" * 100))


class Loud:
    def __reduce__(self):
        return pytest.fail, ("unpickled",)


@pytest.mark.parametrize(
    "contents",
    [
        pickle.dumps(Loud()),
        saved(np.save, np.full((2, 2), Loud())),
        saved(np.savez, a=np.full((2, 2), Loud())),
        saved(np.savez, format=Loud(), shape=[2, 2], data=[1]),
    ],
    ids=["pickle", "npy", "npz", "sparse npz"],
)
def test_nothing_is_unpickled(read, contents):
    with pytest.raises(ValueError, match="pickle"):
        read(contents)


def test_damaged_sparse_indices_are_refused(read):
    arrays = {"data": [1.0], "indices": [10**6], "indptr": [0, 1, 1]}
    with pytest.raises(ValueError, match="damaged"):
        read(saved(np.savez, format="csr", shape=[2, 2], **arrays))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (np.random.default_rng(0).bytes(200), "binary"),
        (b"<!DOCTYPE html>\n<p>Not found</p>", "web page"),
        (b'{"nodes": [1, 2], "links": []}', "JSON"),
    ],
)
def test_files_that_hold_no_network(tmp_path, capsys, caplog, contents, message):
    path = tmp_path / "a.csv"
    path.write_bytes(contents)
    assert main(["align", str(path), str(path)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line.removeprefix(f"gpunet: {path}: ")
    assert not caplog.records


PIECES = [*'ab012 ,;\t"#%.-', "\n", "\n", "NA", "0.5", "source", "target", "weight", "\x1b[2J"]


@settings(max_examples=400)
@given(
    start=st.sampled_from(["", "", "", "*Vertices 2\n*Edges\n", "%%MatrixMarket\n", "% sym\n"]),
    pieces=st.lists(st.sampled_from(PIECES), max_size=30),
)
def test_any_text_gives_a_network_or_one_printable_line(tmp_path_factory, start, pieces):
    path = tmp_path_factory.getbasetemp() / "noise.txt"
    path.write_text(start + "".join(pieces))
    try:
        lines = gn.read_network(path).summary().split("\n")
    except ValueError as error:
        lines = [str(error)]
    assert all(map(str.isprintable, lines))


def test_names_stay_text():
    assert printable("Zoë\x1b[2J\n\u202e") == r"Zoë\x1b[2J\n\u202e"
    cells = ["=1+1", " +1", "-1", "@A1", "\tx", "Zoë"]
    assert list(map(csv_text, cells)) == [f"'{cell}" for cell in cells[:-1]] + ["Zoë"]


def test_command_line_options_reach_the_reader(tmp_path, pairs):
    (tmp_path / "a.txt").write_text("5\ta\tb\t1,500\n6\tb\ta\tNA\n7\ta\tb\t2\n")
    parser = argparse.ArgumentParser()
    reading.add_reading_arguments(parser, directed=True)
    options = "--columns 2 3 --weight 4 --duplicates sum --missing 1 --no-header --delimiter tab"
    args = parser.parse_args([*options.split(), "--decimal", "comma", "--directed"])
    network = reading.read_with(gn.read_network, tmp_path / "a.txt", args, directed=args.directed)
    assert pairs(network) == {"a-b": 3.5, "b-a": 1}


def test_threads_leave_the_warning_filters_alone(tmp_path):
    graph = nx.karate_club_graph()
    nx.write_graphml(graph, tmp_path / "a.graphml")
    nx.to_pandas_edgelist(graph).to_excel(tmp_path / "a.xlsx")
    savemat(tmp_path / "a.mat", {"A": nx.to_numpy_array(graph)})
    paths = list(tmp_path.iterdir())
    assert [gn.read_network(path).edges for path in paths] == [78] * 3
    before = list(warnings.filters)
    with ThreadPoolExecutor(6) as pool:
        seen = pool.map(lambda path: (gn.read_network(path), list(warnings.filters)), paths * 6)
        added = {entry for _, filters in seen for entry in filters if entry not in before}
    assert {module.pattern for *_, module, _ in added} <= {"openpyxl"}  # While it reads.
    assert warnings.filters == before


def test_what_a_workbook_has_besides_cells_gives_no_warning(tmp_path):
    nx.to_pandas_edgelist(nx.karate_club_graph()).to_excel(plain := io.BytesIO())
    extension = b'<extLst><ext uri="{CCE6A557-97BC-4b89-ADB6-D9C93CAAB3DF}"/></extLst></worksheet>'
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</worksheet>", extension))
    assert gn.read_network(tmp_path / "a.xlsx").edges == 78
    with pytest.warns(UserWarning, match="Data Validation"):
        openpyxl.load_workbook(tmp_path / "a.xlsx")


def test_the_library_never_swaps_the_warning_filters():
    """``catch_warnings`` restores what it saw, which under threads is another thread's filters."""
    root = Path(gn.__file__).parent
    sources = set(root.rglob("*.py")) - {root / "cli/__init__.py"}  # The command owns its process.
    assert not [path for path in sources if "catch_warnings" in path.read_text("utf-8")]
