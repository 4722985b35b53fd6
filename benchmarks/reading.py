"""Time `read_network` beside the pandas, SciPy and NetworkX code that a user would write.

Run ``python benchmarks/reading.py``. Each peer of a text file must end with the same matrix, so it
drops self-loops. It is told the layout, and checks nothing: no repeats, gaps or directions.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from scipy import io, sparse
from timing import report, table, warm

import gpunet as gn


def without_loops(weights, sources, targets, n):
    kept = sources != targets
    return sparse.csr_array((weights[kept], (sources[kept], targets[kept])), (n, n))


def arcs_of(frame):
    codes, names = pd.factorize(pd.concat([frame.iloc[:, 0], frame.iloc[:, 1]]), sort=True)
    return without_loops(frame.iloc[:, 2].to_numpy(), *codes.reshape(2, -1), len(names))


def from_frame(frame):
    arcs = arcs_of(frame)
    return arcs + arcs.T


def from_market(path):
    entries = io.mmread(path, spmatrix=False)
    return without_loops(entries.data, *entries.coords, entries.shape[0])


def without_diagonal(matrix):
    np.fill_diagonal(matrix, 0)
    return matrix


def pandas_edges(**options):
    return {"pandas": lambda path: from_frame(pd.read_csv(path, **options))}


def pandas_matrix(**options):
    return {
        "pandas": lambda path: without_diagonal(pd.read_csv(path, **options).to_numpy(copy=True))
    }


def networkx_file(read, **options):
    return {"NetworkX": lambda path: nx.to_scipy_sparse_array(read(path), **options)}


SPACED = pandas_edges(sep=" ", header=None)
BOTH_WAYS = {"pandas": lambda path: arcs_of(pd.read_csv(path))}
MARKET = {"SciPy": from_market}
BARE = pandas_matrix(header=None)
BARE["NumPy"] = lambda path: without_diagonal(np.loadtxt(path, delimiter=","))
LABELLED = pandas_matrix(index_col=0)


def random_edges(n, rows):
    """About this many distinct pairs in no order, with their weights."""
    rng = np.random.default_rng(0)
    ends = np.sort(rng.integers(n, size=(2, rows)), axis=0)
    sources, targets = np.divmod(rng.permutation(np.unique(ends[0] * n + ends[1])), n)
    weights = rng.exponential(size=len(sources)).round(6)
    return {"source": sources, "target": targets, "weight": weights}


def write(path, columns, **options):
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(**options))
    return path


def large_text(folder, rows):
    """Each case's name, its file and its peers."""
    for n in rows // 50, rows // 5:
        edges = random_edges(n, rows)
        path = write(folder / "numbers.txt", edges, delimiter=" ", include_header=False)
        yield f"{n:,} numbered nodes", path, SPACED

        names = pa.array([f"Bird {node}" for node in range(n)])
        named = edges | {end: names.take(edges[end]) for end in ("source", "target")}
        yield f"{n:,} quoted names", write(folder / "names.csv", named), pandas_edges()

    path.write_bytes(path.read_bytes().replace(b"1\n", b"1 checked\n"))
    yield "Rows of uneven length", path, pandas_edges(sep=" ", names=range(4))

    path = write(folder / "names.csv", named, delimiter=";")
    path.write_bytes(path.read_bytes().replace(b".", b",").replace(b"\n", b"\r\n"))
    yield "Names and decimal commas", path, pandas_edges(sep=";", decimal=",")

    lower = sparse.coo_array((edges["weight"], (edges["target"], edges["source"])), (n, n))
    io.mmwrite(folder / "sparse.mtx", lower, symmetry="symmetric")
    yield "Matrix Market", folder / "sparse.mtx", MARKET

    half = random_edges(n, rows // 2)
    back = half | {"source": half["target"], "target": half["source"]}
    path = write(folder / "both.csv", {key: np.append(half[key], back[key]) for key in half})
    yield "Each pair in both directions", path, BOTH_WAYS

    side = int(rows**0.5)
    half = np.random.default_rng(0).normal(size=(side, side))
    columns = {f"roi{at}": column for at, column in enumerate((half + half.T).round(5))}
    path = write(folder / "matrix.csv", columns, include_header=False)
    yield f"Matrix of {side:,} nodes", path, BARE
    yield "The same with labels", write(path, {"": list(columns)} | columns), LABELLED


def other_inputs(folder, rows):
    """Each case's name, its file or object, and its peers."""
    frame = pd.DataFrame(random_edges(rows // 50, rows // 5))
    yield f"Data frame, {len(frame):,} edges", frame, {"pandas": from_frame}
    frame.to_parquet(path := folder / "edges.parquet")
    yield "The same as Parquet", path, {"pandas": lambda path: from_frame(pd.read_parquet(path))}
    matrix = from_frame(frame)
    sparse.save_npz(path := folder / "sparse.npz", matrix)
    yield "The same as .npz", path, {"SciPy": sparse.load_npz}
    io.savemat(path := folder / "sparse.mat", {"A": matrix}, do_compression=True)
    yield "The same as .mat", path, {"SciPy": partial(io.loadmat, spmatrix=False)}

    frame = pd.DataFrame(random_edges(rows // 1000, rows // 125))
    graph = nx.relabel_nodes(nx.from_pandas_edgelist(frame, edge_attr=True), str)
    yield f"NetworkX graph, {len(frame):,} edges", graph, {"NetworkX": nx.to_scipy_sparse_array}
    for name, save, load in [
        ("GraphML", nx.write_graphml, nx.read_graphml),
        ("GML", nx.write_gml, nx.read_gml),
        ("GEXF", nx.write_gexf, nx.read_gexf),
        ("Pajek", nx.write_pajek, nx.read_pajek),
    ]:
        save(graph, path := folder / name)
        yield f"The same as {name}", path, networkx_file(load)
    frame.to_excel(path := folder / "edges.xlsx", index=False)
    yield "The same as .xlsx", path, {"pandas": lambda path: from_frame(pd.read_excel(path))}


def large_graphml(folder, rows):
    """The one case, written without building the graph."""
    n = rows // 10
    edges = zip(*(column.tolist() for column in random_edges(n, rows).values()), strict=True)
    with (path := folder / "large.graphml").open("w") as file:
        file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        file.write('<key id="d0" for="edge" attr.name="weight" attr.type="double"/>\n')
        file.write('<graph edgedefault="undirected">\n')
        file.writelines(f'<node id="{node}"/>\n' for node in range(n))
        line = '<edge source="{}" target="{}">\n  <data key="d0">{}</data>\n</edge>\n'
        file.writelines(line.format(*edge) for edge in edges)
        file.write("</graph>\n</graphml>\n")
    yield f"{rows:,} edges", path, {"NetworkX": nx.read_graphml}


def check(cases):
    for name, source, peers in cases:
        ours = gn.read_network(source).weights
        for peer, read in peers.items():
            assert abs(ours - read(source)).max() < 1e-12, f"{name}: {peer} gives another matrix"


def compare(title, cases):
    table(title)
    for name, source, peers in cases:
        times = {peer: warm(read, source, budget=0.5) for peer, read in peers.items()}
        report(name, warm(gn.read_network, source, budget=0.5), times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000, help="edges, or matrix entries")
    parser.add_argument("--graphml", action="store_true", help="time only the large GraphML file")
    args = parser.parse_args()
    rows = args.rows
    with tempfile.TemporaryDirectory() as folder:
        compare("Reading GraphML", large_graphml(Path(folder), rows // 5))
        if args.graphml:
            return
        check(large_text(Path(folder), 50_000))
        compare(f"Reading {rows:,} rows of text", large_text(Path(folder), rows))
        compare("Reading other formats and objects", other_inputs(Path(folder), rows))


if __name__ == "__main__":
    main()
