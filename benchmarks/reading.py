"""Time `read_network` on large files, beside the pandas and SciPy code that a user would write.

Run ``python benchmarks/reading.py``. The peers check nothing: no duplicates, no directions.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from scipy import io, sparse

import gpunet as gn


def pandas_edges(path: Path, **options: object) -> object:
    table = pd.read_csv(path, **options)
    codes, names = pd.factorize(pd.concat([table.iloc[:, 0], table.iloc[:, 1]]), sort=True)
    weights = sparse.csr_array((table.iloc[:, 2], codes.reshape(2, -1)), (len(names),) * 2)
    return weights + weights.T


def write(path: Path, columns: dict[str, object], **options: object) -> Path:
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(**options))
    return path


def cases(folder: Path, rows: int) -> Iterator[tuple[str, Path, Callable[[Path], object]]]:
    """Each case's name, its file and its peer."""
    rng = np.random.default_rng(0)
    for n in rows // 50, rows // 5:
        ends = np.sort(rng.integers(n, size=(2, rows)), axis=0)
        i, j = np.divmod(rng.permutation(np.unique(ends[0] * n + ends[1])), n)
        weights = rng.exponential(size=len(i)).round(6)
        columns = {"source": i, "target": j, "weight": weights}
        path = write(folder / "numbers.txt", columns, delimiter=" ", include_header=False)
        yield f"{n:,} numbered nodes", path, partial(pandas_edges, sep=" ", header=None)

        names = pa.array([f"Bird {node}" for node in range(n)])
        columns |= {"source": names.take(i), "target": names.take(j)}
        yield f"{n:,} quoted names", write(folder / "names.csv", columns), pandas_edges

    path = folder / "uneven.txt"
    path.write_bytes((folder / "numbers.txt").read_bytes().replace(b"1\n", b"1 checked\n"))
    yield "rows of uneven length", path, partial(pandas_edges, sep=" ", names=range(4))

    path = write(folder / "european.csv", columns, delimiter=";")
    path.write_bytes(path.read_bytes().replace(b".", b",").replace(b"\n", b"\r\n"))
    yield "the same, decimal commas", path, partial(pandas_edges, sep=";", decimal=",")

    path = folder / "sparse.mtx"
    io.mmwrite(path, sparse.coo_array((weights, (j, i)), (n, n)), symmetry="symmetric")
    yield "Matrix Market", path, lambda path: sparse.csr_array(io.mmread(path))

    side = int(rows**0.5)
    half = rng.normal(size=(side, side)).round(5)
    columns = {str(at): column for at, column in enumerate((half + half.T).round(5))}
    path = write(folder / "matrix.csv", columns, include_header=False)
    yield f"matrix of {side:,} nodes", path, lambda path: np.loadtxt(path, delimiter=",")


def timed(read: Callable[[Path], object], path: Path) -> str:
    wall, cpu = time.perf_counter(), time.process_time()
    read(path)
    return f"{time.perf_counter() - wall:6.2f} s ({time.process_time() - cpu:5.2f} s CPU)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000, help="edges, or matrix entries")
    rows = parser.parse_args().rows
    print(f"{f'{rows:,} rows':28}{'gpunet':>22}{'peer':>24}")
    with tempfile.TemporaryDirectory() as folder:
        for name, path, peer in cases(Path(folder), rows):
            print(f"{name:28}{timed(gn.read_network, path)}  {timed(peer, path)}", flush=True)


if __name__ == "__main__":
    main()
