"""Networks whose edges go from one kind of node to another, as rectangular matrices."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpunet._core.sparse import is_sparse
from gpunet._core.text import counted, printable
from gpunet.readers import read_rectangle
from gpunet.readers.messages import naming, option, quoted
from gpunet.readers.network import Network
from gpunet.readers.records import numbered


@dataclass(frozen=True)
class TwoSides:
    """The `weights` from the nodes of one side to those of the other, and what reading noted."""

    weights: Any
    sides: tuple[Sequence[str], ...]
    named: bool
    notes: tuple[str, ...] = ()

    def facts(self) -> dict[str, Any]:
        """What was read, ready for JSON."""
        edges = int((abs(self.weights) > 0).sum())
        return {"nodes": list(self.weights.shape), "edges": edges, "notes": list(self.notes)}

    def summary(self) -> str:
        """What was read, as the lines that open a report."""
        rows, columns = self.weights.shape
        size = f"{rows:,} by {counted(columns, 'node')}, {counted(self.facts()['edges'], 'edge')}"
        return printable("; ".join([size, *self.notes]))


def read_two_sides(source: Any, **options: Any) -> TwoSides:
    """A bipartite network, from an array, or from an edge list with `read_network`'s options.

    The two sides may use the same names. A matrix in a text file may need ``layout="matrix"``.
    """
    if isinstance(source, TwoSides):
        return source
    if isinstance(source, Network):
        raise ValueError("a Network has one set of nodes: give the bipartite file or array itself")
    if options.get("nodes") is not None:
        raise ValueError(f"a list cannot say which side a node is on: leave out {option('nodes')}")
    is_labelled_frame = hasattr(source, "iloc") and source.index.dtype.kind not in "iu"
    try:
        table = read_rectangle(source, lists_edges=not is_labelled_frame, **options)
    except ValueError as error:
        if isinstance(source, str | os.PathLike) and not options.get("layout"):
            error.args = (f"{error} (for a matrix in a table, add {option('layout', 'matrix')})",)
        raise
    weights, labels = table.values, (table.rows, table.columns)
    with naming(source):
        if np.isinf(weights.data if is_sparse(weights) else weights).any():
            raise ValueError(
                "a bipartite graph must be a matrix of finite weights: 0 is no edge, "
                "and NaN a pair that was not observed"
            )
        if any(side and len(set(side)) < len(side) for side in labels):
            raise ValueError("two rows or two columns have one name: give each its own")
        if labels.count(None) == 1:
            raise ValueError("only one side has names: label the rows and the columns, or neither")
    sides = tuple(side or numbered(n) for side, n in zip(labels, weights.shape, strict=True))
    ignored = [f"ignored column {quoted(list(table.texts))}"] if table.texts else []
    return TwoSides(weights, sides, table.rows is not None, (*table.notes, *ignored))
