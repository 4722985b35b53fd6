"""The one way in for networks, from files and from other libraries' objects.

The design rule throughout: where two readings would give different answers, raise an error that
names the option to choose between them. An input passes through these folders in turn:

- `files` and `objects` recognise its format, and give the edges, matrix or table that it states.
- `delimited` cuts text into `cells`, which is also how sheets and data frames are held.
- `tables` decides whether cells are an edge list or a matrix, and which are nodes and weights.
- `assemble` applies the rules on repeats, gaps and directions that all formats share.

`rectangles` reads the same inputs as tables of numbers or of text, which need not be networks.
"""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
from array_api_compat import is_torch_array

from gpunet.readers.assemble import assemble
from gpunet.readers.loading import edges_or_matrix, load
from gpunet.readers.messages import naming
from gpunet.readers.network import Network
from gpunet.readers.objects import is_array
from gpunet.readers.objects.ndarrays import plain_tensor
from gpunet.readers.options import Options
from gpunet.readers.records import Edges
from gpunet.readers.rectangles import Rectangle, read_columns, read_rectangle
from gpunet.readers.threads import PART

__all__ = ["Rectangle", "as_weights", "read_columns", "read_network", "read_rectangle"]


def read_network(
    source: Any,
    *,
    columns: Sequence[str | int] | None = None,
    weight: str | int | None = None,
    nodes: str | os.PathLike[str] | Iterable[object] | None = None,
    directed: bool = False,
    symmetrize: Literal["mean", "sum", "max", "min"] | None = None,
    duplicates: Literal["sum", "mean", "max", "min", "first", "last"] | None = None,
    missing: float | None = None,
    layout: Literal["edges", "matrix", "adjacency"] | None = None,
    header: bool | None = None,
    footer: int | None = None,
    delimiter: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    part: str | None = None,
) -> Network:
    """Read a network from a file or from another library's object.

    Most inputs need no options. One that could be read in two ways, with two different answers,
    is refused with a message that names the option to give.

    Parameters
    ----------
    source : path, graph, data frame, array, list or Network
        The path of an edge list or a matrix, as text, a spreadsheet, or a file of R, NumPy, MATLAB
        or Parquet; or of a GraphML, GEXF, GML, JSON, Pajek, UCINET DL, SIF or Matrix Market file.
        It may be compressed. Or a NetworkX or igraph graph, a data frame, a dense or sparse array,
        or a list of ``(source, target, weight)``.
    columns : pair of str or int, optional
        The source and target columns of an edge list, by name or by number from 1.
    weight : str or int, optional
        The column or edge attribute with the weights, or ``"none"`` to count each edge as 1.
    nodes : path, data frame or iterable, optional
        Names, or a table of them whose other columns become the nodes' attributes. Those with no
        edge become isolated nodes. For a matrix without labels, they name its rows.
    directed : bool, default False
        Keep the direction of edges: ``weights[i, j]`` is then the arc from i to j.
    symmetrize : {"mean", "sum", "max", "min"}, optional
        How to combine the two directions of a pair. An absent arc counts as 0.
    duplicates : {"sum", "mean", "max", "min", "first", "last"}, optional
        How to merge the rows of a pair that is listed more than once.
    missing : float, optional
        The value for weights that are missing or infinite. 0 is no edge. ``math.nan`` marks them,
        and a matrix's blank cells, as pairs that could not be observed.
    layout : {"edges", "matrix", "adjacency"}, optional
        Whether a table is an edge list, a matrix, or rows of a node and its neighbours.
    header : bool, optional
        Whether a table's first row holds headings.
    footer : int, optional
        How many rows at the end of a table to leave out, such as totals.
    delimiter : str, optional
        The character between cells. A space stands for any run of spaces and tabs.
    decimal : {"point", "comma"}, optional
        The decimal mark.
    part : str, optional
        Which sheet, variable, graph, relation or zipped file to read, by name or number from 1.

    Returns
    -------
    Network
        The weights, the nodes' names and attributes, and what was ignored or changed.

    Raises
    ------
    ValueError
        If the input is ambiguous, damaged, or past a limit on size.

    Notes
    -----
    Nothing is unpickled or evaluated, and `source` is never changed. The manual's page "Reading
    networks" has the rules for each format, and the limits.

    Examples
    --------
    >>> import gpunet as gn
    >>> network = gn.read_network([("ann", "bo", 2.0), ("bo", "cy", 0.5), ("cy", "cy", 1.0)])
    >>> print(network.summary())
    3 nodes, 2 edges; weight: column 3
    Ignored: 1 self-loop

    Rows that repeat a pair need a rule:

    >>> gn.read_network([("ann", "bo", 2), ("ann", "bo", 3)], duplicates="sum").weights
    array([[0., 5.],
           [5., 0.]])
    """
    options = Options(
        columns=columns,
        weight=weight,
        nodes=nodes,
        directed=directed,
        symmetrize=symmetrize,
        duplicates=duplicates,
        missing=missing,
        layout=layout,
        header=header,
        footer=footer,
        delimiter=delimiter,
        decimal=decimal,
        part=part,
    )
    if (
        isinstance(source, Network)
        and nodes is None
        and options == Options(directed=source.directed)
    ):
        return source
    with naming(source):
        record = edges_or_matrix(load(source, options), options)
        if isinstance(record, Edges) and len(record.weights) > PART and "pyarrow" in sys.modules:
            # Arrow would keep the memory of the cells, while the matrix takes as much again.
            sys.modules["pyarrow"].default_memory_pool().release_unused()
        return assemble(record, options)


def as_weights(source: Any) -> Any:
    """The weights of a network. An array, dense or sparse, passes through unless it is masked.

    A tensor loses its gradient, and a sparse one becomes SciPy's.
    """
    if not is_array(source):
        return read_network(source).weights
    if isinstance(source, np.ndarray):
        return read_network(source).weights if np.ma.is_masked(source) else np.asarray(source)
    return plain_tensor(source) if is_torch_array(source) else source
