"""From edges or a matrix to a `Network`: the rules that every format shares."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpunet.network import Network, counted
from gpunet.readers.assemble.duplicates import without_duplicates
from gpunet.readers.assemble.symmetry import symmetric
from gpunet.readers.reading import Reading, option, quoted
from gpunet.readers.records import Edges, Matrix, numbered, pair
from gpunet.readers.sizes import check_size

ALWAYS_DENSE_NODES = 2000
SPARSE_DENSITY = 0.05


def assemble(record: Edges | Matrix, listed: Sequence[str] | None, reading: Reading) -> Network:
    """Build the network, with any `listed` nodes that the record lacks."""
    if isinstance(record, Edges):
        nodes, named = record.nodes, record.named
    else:
        nodes, named = record.nodes or numbered(record.values.shape[0]), record.nodes is not None
    if not nodes:
        raise ValueError("the network has no nodes")
    check_size(len(nodes), "nodes")

    if isinstance(record, Edges):
        values, directed = _from_edges(record, reading)
    else:
        values, directed = _from_matrix(record, nodes, reading)
    if not reading.directed and directed is not False:
        values = symmetric(values, nodes, directed, reading)

    if listed is not None:
        nodes, named = _with_listed(nodes, named, listed, reading), True
    if named and len(set(nodes)) < len(nodes):
        twice = [name for name, count in Counter(nodes).items() if count > 1]
        raise ValueError(f"several nodes are named {quoted(twice)}: give each node its own name")
    weight = None if reading.unweighted else record.weight
    if weight is None and "sum" in (reading.duplicates, reading.symmetrize):
        weight = "how often each pair is listed"
    return Network(
        _stored(values, len(nodes)),
        tuple(nodes),
        directed=reading.directed,
        weight=weight,
        ignored=tuple(reading.ignored),
        changes=tuple(reading.changes),
        named=named,
    )


def _from_edges(edges: Edges, reading: Reading) -> tuple[Any, bool | None]:
    """The matrix of an edge list, and whether it is still directed."""
    if (loops := edges.sources == edges.targets).any():
        reading.ignored.append(counted(int(loops.sum()), "self-loop"))
        edges = edges.take(~loops)
    if reading.unweighted:
        edges = replace(edges, weights=np.ones(len(edges.weights)))
    if (gaps := ~np.isfinite(edges.weights)).any():
        example = pair(edges.nodes, edges.sources[gaps][0], edges.targets[gaps][0])
        filled = np.where(gaps, _filling(edges.weights[gaps], example, reading), edges.weights)
        edges = replace(edges, weights=filled)

    directed = edges.directed
    if directed is None:
        directed = reading.directed or reading.symmetrize is not None
    edges = without_duplicates(edges, directed, reading)
    if zeros := int((edges.weights == 0).sum()):
        reading.ignored.append(f"{counted(zeros, 'pair')} of weight 0")

    n = len(edges.nodes)
    values: Any
    if n <= ALWAYS_DENSE_NODES:
        values = np.zeros((n, n))
        values[edges.sources, edges.targets] = edges.weights
    else:
        from scipy.sparse import csr_array

        ends = edges.sources.astype(np.int32), edges.targets.astype(np.int32)
        values = csr_array((edges.weights, ends), shape=(n, n))
    return (values if directed else values + values.T), directed


def _from_matrix(matrix: Matrix, nodes: Sequence[str], reading: Reading) -> tuple[Any, bool | None]:
    """The matrix with a zero diagonal and no gaps, and whether it is declared to be directed."""
    if reading.columns or not (reading.weight is None or reading.unweighted):
        raise ValueError("a matrix has no columns to choose: leave out --columns and --weight")
    values, directed = matrix.values, matrix.directed
    if loops := np.count_nonzero(np.abs(values.diagonal()) > 0):
        reading.ignored.append(f"the diagonal ({counted(int(loops), 'self-loop')})")
    if isinstance(values, np.ndarray):
        np.fill_diagonal(values, 0)
        entries = values
        if (triangle := _only_triangle(values)) is not None:
            reading.changes.append("mirrored the one triangle that was filled in")
            entries = values = triangle + triangle.T
            directed = False
    else:
        rows = np.repeat(np.arange(len(nodes), dtype=np.int32), np.diff(values.indptr))
        values.data[rows == values.indices] = 0
        values.eliminate_zeros()
        entries = values.data

    if (gaps := ~np.isfinite(entries)).any():
        first = int(gaps.argmax())
        at = divmod(first, len(nodes)) if entries is values else _position(values, first)
        entries[gaps] = _filling(entries[gaps], pair(nodes, *at), reading)
    if reading.unweighted:
        entries[...] = entries != 0
    return values, directed


def _only_triangle(values: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """The triangle that has values, if the other is all NaN."""
    if np.isnan(values[0, -1]) != np.isnan(values[-1, 0]):
        lower = values.T if np.isnan(values[-1, 0]) else values
        if np.isnan(np.triu(lower, 1)).sum() == len(values) * (len(values) - 1) // 2:
            return np.tril(lower)
    return None


def _position(sparse: Any, entry: int) -> tuple[int, int]:
    return int(np.searchsorted(sparse.indptr, entry, "right")) - 1, sparse.indices[entry]


def _filling(gaps: NDArray[np.float64], example: str, reading: Reading) -> float:
    """The value that the user wants in place of weights that are missing or infinite."""
    kind = "missing" if np.isnan(gaps).all() else "missing or infinite"
    what = counted(gaps.size, f"{kind} weight")
    if reading.missing is None:
        raise ValueError(
            f"found {what}, as for {example}: give them a value with {option('missing', 'VALUE')} "
            f"(0 is no edge), or ignore an edge list's weights with {option('weight', 'none')}"
        )
    reading.changes.append(f"set {what} to {reading.missing:g}")
    return reading.missing


def _with_listed(
    nodes: Sequence[str], named: bool, listed: Sequence[str], reading: Reading
) -> Sequence[str]:
    """The nodes followed by those that only the list has; or the list, as names for the rows."""
    if not named and not set(nodes) <= set(listed):
        if len(listed) != len(nodes):
            raise ValueError(
                f"the node list has {counted(len(listed), 'name')} for the "
                f"{counted(len(nodes), 'row')} of the matrix: give one name for each row"
            )
        return listed
    known = set(nodes)
    if added := [name for name in dict.fromkeys(listed) if name not in known]:
        reading.changes.append(f"added {counted(len(added), 'isolated node')} ({quoted(added)})")
    return [*nodes, *added]


def _stored(values: Any, n: int) -> Any:
    """`values`, grown to `n` nodes, read-only, and dense or sparse as `Network` promises."""
    edges = np.count_nonzero(values if isinstance(values, np.ndarray) else values.data)
    if n > ALWAYS_DENSE_NODES and edges < SPARSE_DENSITY * n * (n - 1):
        from scipy.sparse import csr_array

        values = csr_array(values)
        values.resize((n, n))
        values.eliminate_zeros()
        values.sum_duplicates()
        arrays = [values.data, values.indices, values.indptr]
    else:
        values = np.ascontiguousarray(
            values if isinstance(values, np.ndarray) else values.toarray()
        )
        values = np.pad(values, (0, n - len(values))) if n > len(values) else values
        arrays = [values]
    for array in arrays:
        array.flags.writeable = False
    return values
