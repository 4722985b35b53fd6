"""Matrix Market files, including Network Repository's, whose headers bend the standard.

``scipy.io.mmread`` refuses those headers, and reads the weight ``0,5`` as 0.
"""

import re

import numpy as np
from scipy.sparse import csr_array

from gpunet.readers.assemble.duplicates import without_duplicates
from gpunet.readers.files.coordinates import read_coordinates, read_stream
from gpunet.readers.messages import two_mode_error
from gpunet.readers.options import Options
from gpunet.readers.records import Edges, Matrix, in_one_triangle, numbered
from gpunet.readers.sizes import check_size

_HEADER = re.compile(r"\s*(?P<banner>.*)\n(?P<comments>(?:[ \t]*(?:%.*)?\n)*)(?P<first>.*\n)?")
_SIZE = re.compile(r"^[% \t]*(\d{1,18})[ \t]+(\d{1,18})(?:[ \t]+(\d{1,18}))?[ \t]*$", re.MULTILINE)


def read_matrix_market(text: str, options: Options) -> Edges | Matrix:
    """The entries of a file that starts with a Matrix Market banner."""
    header = _HEADER.match(text)
    assert header is not None
    banner = set(header["banner"].lower().split())
    if odd := banner & {"complex", "hermitian", "skew-symmetric"}:
        raise ValueError(f"the matrix is {odd.pop()}: save real, symmetric or general weights")
    size, end = _SIZE.match(header["first"] or ""), header.end()
    if "array" not in banner and not (size and size[3] and size[1] == size[2]):
        # Some hosts comment out the line of sizes, so that the file reads as an edge list.
        commented = [size for size in _SIZE.finditer(header["comments"]) if size[3]]
        if commented:
            size, end = commented[-1], header.end("comments")
    if not size or not (size[3] or "array" in banner):
        raise ValueError("the Matrix Market header has no line of sizes: the file may be cut short")
    n, width = int(size[1]), int(size[2])
    check_size(max(n, width), "nodes")
    if n != width and ("symmetric" in banner or not options.rectangular):
        raise two_mode_error(n, width)
    body = text[end:]
    if "%" in body:
        body = re.sub(r"%.*", "", body)
    if "array" in banner:
        return _dense(body, n, width, "symmetric" in banner, options)

    rows, columns, values = read_coordinates(body, (n, width), options)
    _check_count(len(rows), int(size[3]))
    directed = False if "symmetric" in banner else None
    if directed is None and not in_one_triangle(rows, columns):
        directed = True
    weights, weight = (np.ones(len(rows)), None) if values is None else (values, "matrix entries")
    edges = Edges(numbered(max(n, width)), rows, columns, weights, weight, directed, named=False)
    if options.rectangular and "symmetric" not in banner:
        edges = without_duplicates(edges, ordered=True, options=options)
        return Matrix(
            csr_array((edges.weights, edges.ends(ordered=True)), (n, width)), None, weight
        )
    return edges


def _dense(body: str, n: int, width: int, symmetric: bool, options: Options) -> Matrix:
    check_size(n * width, "stored numbers")
    values = read_stream(body, options)
    _check_count(len(values), n * (n + 1) // 2 if symmetric else n * width)
    if not symmetric:
        return Matrix(values.reshape(width, n).T)
    matrix, upper = np.empty((n, n)), np.triu_indices(n)
    matrix[upper] = matrix.T[upper] = values
    return Matrix(matrix, directed=False)


def _check_count(found: int, declared: int) -> None:
    if found != declared:
        raise ValueError(
            f"the header declares {declared:,} entries, and there are {found:,}: "
            "the file is cut short or was edited; download it again, or correct its header"
        )
