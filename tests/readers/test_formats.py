"""Random networks, written by other libraries in each format, are read back whole or refused."""

import gzip
import json
import lzma

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import io, sparse

import gpunet as gn
from gpunet.readers.files import read_file
from gpunet.readers.options import Options

pytestmark = pytest.mark.usefixtures("in_a_command")


def frame(graph):
    return nx.to_pandas_adjacency(graph)


def matrix(graph):
    return nx.to_numpy_array(graph)


def save_hdf5(path, values):
    """Lay out a variable as MATLAB 7.3 does."""
    h5py = pytest.importorskip("h5py", reason="not installed with gpunet from Python 3.15 on")
    with h5py.File(path, "w", userblock_size=512) as file:
        if sparse.issparse(values):
            item = file.create_group("A")
            item.update(data=values.data, ir=values.indices, jc=values.indptr)
            item.attrs["MATLAB_sparse"] = values.shape[0]
        else:
            item = file.create_dataset("A", data=values.T)
        item.attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


def named_igraph(graph):
    return igraph.Graph.from_networkx(graph, vertex_attr_hashable="name")


NAMED = {
    "edges.csv": lambda g, p: nx.to_pandas_edgelist(g).to_csv(p, index=False),
    "edges.tsv.gz": lambda g, p: nx.to_pandas_edgelist(g).to_csv(p, sep="\t"),
    "edges.txt": lambda g, p: nx.to_pandas_edgelist(g).to_csv(p, sep=" ", index=False),
    "edges.xlsx": lambda g, p: nx.to_pandas_edgelist(g).to_excel(p, index=False),
    "edges.parquet": lambda g, p: nx.to_pandas_edgelist(g).to_parquet(p),
    "matrix.csv": lambda g, p: frame(g).to_csv(p, sep=";", decimal=",", encoding="utf-16"),
    "matrix.xlsx": lambda g, p: frame(g).to_excel(p, startrow=2, startcol=1),
    "matrix.parquet": lambda g, p: frame(g).to_parquet(p),
    "networkx.graphml": nx.write_graphml,
    "networkx.gml.gz": nx.write_gml,
    "networkx.gexf.bz2": nx.write_gexf,
    "networkx.json": lambda g, p: p.write_text(json.dumps(nx.node_link_data(g, edges="links"))),
    "edges.csv.zip": lambda g, p: nx.to_pandas_edgelist(g).to_csv(p),
    "networkx.net": nx.write_pajek,
    "igraph.graphml": lambda g, p: named_igraph(g).write_graphml(str(p)),
}
UNNAMED = {
    "bare.txt": lambda g, p: np.savetxt(p, matrix(g)),
    "bare.xlsx": lambda g, p: pd.DataFrame(matrix(g)).to_excel(p, header=False, index=False),
    "igraph.net": lambda g, p: igraph.Graph.Weighted_Adjacency(matrix(g), "max").write_pajek(
        str(p)
    ),
    "dense.mtx": lambda g, p: io.mmwrite(p, matrix(g)),
    "general.mtx": lambda g, p: io.mmwrite(p, sparse.coo_array(matrix(g)), symmetry="general"),
    "symmetric.mtx": lambda g, p: io.mmwrite(p, sparse.coo_array(matrix(g))),
    "dense.npy": lambda g, p: np.save(p, matrix(g)),
    "dense.npz": lambda g, p: np.savez_compressed(p, a=matrix(g), b=np.arange(3)),
    "sparse.npz": lambda g, p: sparse.save_npz(p, sparse.csc_array(matrix(g))),
    "v4.mat": lambda g, p: io.savemat(p, {"A": matrix(g)}, format="4"),
    "v5.mat": lambda g, p: io.savemat(p, {"A": matrix(g), "n": 3, "note": "hello"}),
    "v7.mat": lambda g, p: io.savemat(
        p, {"Problem": {"A": sparse.csc_array(matrix(g)), "id": 1}}, do_compression=True
    ),
    "v73.mat": lambda g, p: save_hdf5(p, matrix(g)),
    "v73-sparse.mat": lambda g, p: save_hdf5(p, sparse.csc_array(matrix(g))),
}
WRITERS = NAMED | UNNAMED
NAMES = ["NA", "nan", "Ann Lee", "Zoë", "鳥", "007", "12", "a,b", "x;y", "B/M-G", "to", "O'Hara"]


@st.composite
def graphs(draw):
    """A ring, so that no node is isolated, with further edges at random."""
    names = draw(st.lists(st.sampled_from(NAMES), min_size=6, unique=True))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    graph = nx.cycle_graph(names)
    graph.add_edges_from(nx.complete_graph(names).edges if rng.random() < 0.2 else [])
    graph.add_edges_from(rng.choice(names, 2, replace=False).tolist() for _ in names)
    scale = draw(st.sampled_from([1, 100, 1e-7]))
    for *_, data in graph.edges(data=True):
        data["weight"] = float(rng.integers(1, 9)) if scale == 1 else float(scale * rng.normal())
    return graph


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("formats")


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=10)
@given(graph=graphs())
def test_round_trip(folder, name, graph):
    WRITERS[name](graph, folder / name)
    network = gn.read_network(folder / name)
    order = network.nodes if name in NAMED else list(graph)
    assert sorted(order) == sorted(graph)
    np.testing.assert_allclose(network.weights, nx.to_numpy_array(graph, order), rtol=1e-14)


@pytest.mark.parametrize("name", [n for n in WRITERS if not n.endswith((".gz", ".bz2"))])
def test_any_file_may_be_compressed(folder, read, name):
    WRITERS[name](nx.relabel_nodes(nx.karate_club_graph(), str), folder / name)
    assert read(lzma.compress((folder / name).read_bytes(), preset=0), f"{name}.xz").edges == 78


# A list of edges that ends early, and declares no length, is still a list of edges.
@pytest.mark.parametrize("name", [n for n in WRITERS if not n.endswith(("s.csv", "s.txt", ".net"))])
def test_a_file_cut_short_gives_one_line(folder, name):
    path = folder / name
    WRITERS[name](nx.relabel_nodes(nx.karate_club_graph(), str), path)
    whole = path.read_bytes()
    for length in 0, 3, 20, len(whole) // 3, len(whole) // 2:
        path.write_bytes(whole[:length])
        with pytest.raises(ValueError, match=name) as raised:
            gn.read_network(path)
        assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    "name", ["dense.npy", "v5.mat", "v73.mat", "v73-sparse.mat", "general.mtx"]
)
def test_arcs_keep_their_direction(folder, name):
    graph = nx.DiGraph([(0, 1), (1, 2), (2, 0)])
    WRITERS[name](graph, folder / name)
    with pytest.raises(ValueError, match="--symmetrize"):
        gn.read_network(folder / name)
    np.testing.assert_array_equal(
        gn.read_network(folder / name, directed=True).weights, matrix(graph)
    )


@pytest.mark.parametrize("name", ["symmetric.mtx", "sparse.npz", "v7.mat", "v73.mat", "edges.txt"])
def test_large_sparse_files_stay_sparse(folder, name):
    n = 100_000
    ring = sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(n, n), format="csc")
    {
        "symmetric.mtx": lambda path: io.mmwrite(path, ring, symmetry="symmetric"),
        "sparse.npz": lambda path: sparse.save_npz(path, ring),
        "v7.mat": lambda path: io.savemat(path, {"A": ring}),
        "v73.mat": lambda path: save_hdf5(path, ring),
        "edges.txt": lambda path: path.write_text("".join(f"{i} {i + 1}\n" for i in range(n - 1))),
    }[name](folder / name)
    weights = gn.read_network(folder / name).weights
    assert isinstance(weights, sparse.csr_array)
    assert (weights != ring).nnz == 0


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        (
            "%MatrixMarket matrix coordinate pattern symmetric\n% 3 3 2\n2 1\n3 2\n",
            {"1-2": 1, "2-3": 1},
        ),
        ("%%MatrixMarket matrix coordinate real general\n% a\n\n2 2 1\n2 1 0,5\n", {"1-2": 0.5}),
        (
            '*Network x\n*Vertices 3\n1 "a b" 0.1 0.2\n2 c\n*Arcs\n*Edges :1 "x"\n1 2 2.5 c Red\n'
            '*Edges :1 "x"\n2 3 c Blue\n',
            {"a b-c": 2.5, "3-c": 1},
        ),
        ("*vertices 3\n*edgeslist\n1 2 3\n", {"1-2": 1, "1-3": 1}),
        ("*Vertices 2\n*Matrix\n0 3\n3 0\n", {"1-2": 3}),
        (
            "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 value 1e-05 ] ]",
            {"1-2": 1e-5},
        ),
        (
            '<graphml><key id="w" for="edge" attr.name="Weight" attr.type="double">'
            '<default>2</default></key><graph edgedefault="undirected">'
            '<node id="a"/><node id="b"/><edge source="a" target="b"/></graph></graphml>',
            {"a-b": 2},
        ),
    ],
)
def test_dialects(read, pairs, contents, expected):
    assert pairs(read(contents)) == expected
    assert pairs(read(gzip.compress(contents.encode("utf-16")))) == expected


@pytest.mark.parametrize(
    ("name", "save"),
    {
        "dense.mtx": io.mmwrite,
        "sparse.mtx": lambda path, a: io.mmwrite(path, sparse.coo_array(a)),
        "dense.npz": np.savez,
        "sparse.npz": lambda path, a: sparse.save_npz(path, sparse.coo_array(a)),
        "v5.mat": lambda path, a: io.savemat(path, {"A": a, "ids": np.arange(4)}),
        "v73.mat": lambda path, a: save_hdf5(path, sparse.csc_array(a)),
    }.items(),
)
def test_a_rectangle_is_read_only_on_request(folder, name, save):
    rectangle = np.array([[1, 0, 2.5, 0], [0, 0, 3, 0], [0, 0, 0, 0]])
    save(folder / name, rectangle)
    values = read_file(folder / name, Options(rectangular=True)).values
    np.testing.assert_array_equal(sparse.coo_array(values).toarray(), rectangle)
    with pytest.raises(ValueError, match="square"):
        gn.read_network(folder / name)


def test_pajek_edges_among_arcs_go_both_ways(read, pairs):
    network = read("*Vertices 3\n*Arcs\n1 2 5\n*Edges\n2 3 7\n", directed=True)
    assert pairs(network) == {"1-2": 5, "2-3": 7, "3-2": 7}


def test_several_parts_need_a_choice(tmp_path):
    ones = np.ones((6, 6))
    np.savez(tmp_path / "two.npz", early=ones, late=2 * ones)
    io.savemat(tmp_path / "two.mat", {"early": ones, "late": 2 * ones})
    with pd.ExcelWriter(tmp_path / "two.xlsx") as book:
        pd.DataFrame(ones).to_excel(book, sheet_name="early")
        pd.DataFrame(2 * ones).to_excel(book, sheet_name="late")
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match=r"'early', 'late'.*--part"):
            gn.read_network(path)
        network = gn.read_network(path, part="late")
        assert network.weights[0, 1] == 2
        assert "'early'" in network.summary()


@pytest.mark.parametrize("triangle", [np.tril, np.triu])
def test_a_sheet_with_a_bare_triangle(tmp_path, triangle):
    weights = triangle(np.arange(16).reshape(4, 4) + 0.5) * (1 - np.eye(4))
    blanks = pd.DataFrame(weights).replace(0, np.nan)
    blanks.to_excel(tmp_path / "a.xlsx", header=False, index=False)
    np.testing.assert_array_equal(gn.read_network(tmp_path / "a.xlsx").weights, weights + weights.T)


@pytest.mark.parametrize("cell", ["#DIV/0!", "=1+1"])
def test_a_cell_without_a_result_is_not_a_blank(tmp_path, cell):
    table = pd.DataFrame([[0, 1, cell], [1, 0, 2], [cell, 2, 0]], list("abc"), list("abc"))
    table.to_excel(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match="not a number"):
        gn.read_network(tmp_path / "a.xlsx")


def test_a_stack_does_not_leave_another_variable_as_the_network(tmp_path):
    io.savemat(
        tmp_path / "brains.mat", {"subjects": np.ones((4, 4, 3)), "distance": np.ones((4, 4))}
    )
    with pytest.raises(ValueError, match=r"'subjects', 'distance'.*--part"):
        gn.read_network(tmp_path / "brains.mat")
