"""Which pairs to compare, when some nodes are named by only one of the two graphs.

An edge list names a node only if it has an edge. So a node that one list lacks may have been
absent, or present and isolated. Dropping an isolated node drops only disagreements, which raises
the strength. Keeping an absent one adds disagreements that could not have been observed.

The two need not be told apart. Compare a pair only if *other* pairs show that both of its nodes
were present in both graphs. Since pairs are independent, that choice says nothing of the pair's
own two edges. It keeps every pair of shared nodes, except a *pendant* edge: a node's only one.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeAlias, get_args

import numpy as np
from scipy.sparse import csr_array

from gpunet._core.text import unknown
from gpunet.alignment.counting import Degrees, count_at_nodes, total
from gpunet.alignment.graphs import Graph
from gpunet.alignment.nodes import on_shared_nodes, with_nodes_of
from gpunet.readers.messages import option

Unshared: TypeAlias = Literal["auto", "absent", "isolated"]

_NEGLIGIBLE_EDGES = 2  # the interval's continuity correction allows for about this many
_FEWEST_EDGES = 20  # of both graphs together; with fewer, the strength has a bias of its own


def check_unshared(unshared: Unshared) -> None:
    """Raise ValueError unless this is one of the rules."""
    if unshared not in get_args(Unshared):
        raise unknown("choice for unshared nodes", unshared, get_args(Unshared))


def line_up(graphs: Sequence[Graph], unshared: Unshared) -> tuple[Graph, Graph, Graph | None]:
    """Put both graphs on the nodes to compare, and find any pendant edges to leave out."""
    g, h = graphs
    first, second = on_shared_nodes(g, h)
    if unshared == "isolated" and g.named:
        return *on_shared_nodes(with_nodes_of(g, h), with_nodes_of(h, g)), None
    lost = (g.edges.nnz + h.edges.nnz - first.edges.nnz - second.edges.nnz) // g.copies
    if unshared == "absent" or lost <= _NEGLIGIBLE_EDGES:
        return first, second, None

    # Isolated nodes can hide no more disagreements than were lost, and hide many only where
    # pendant edges are many too. Up to half a standard error of the disagreements does no harm.
    noise = _NEGLIGIBLE_EDGES + math.sqrt(total(count_at_nodes(first, second)).disagreements) / 2
    seen, pendants = zip(*map(_pendant_edges, graphs), strict=True)
    if min(lost, sum(graph.edges.nnz for graph in pendants) // g.copies) <= noise:
        return first, second, None
    first, second = on_shared_nodes(*seen)
    ours, theirs = (on_shared_nodes(first, graph)[1].edges for graph in pendants)
    return first, second, replace(first, edges=ours + theirs)


def _pendant_edges(graph: Graph) -> tuple[Graph, Graph]:
    """Return the graph on the nodes that are known to be present, and its pendant edges.

    Any weight shows that its nodes were present, even one below the threshold.
    """
    listed = csr_array(graph.weights != 0)
    if graph.directed and len(graph.sides) == 1:
        listed = listed + listed.T  # an arc and its reverse are seldom independent
    in_rows, in_columns = degrees = listed.sum(axis=1), listed.sum(axis=0)
    none, one, two = np.bincount(np.concatenate(degrees), minlength=3)[:3].tolist()
    # Chao's bound expects at least one² / (2 two) isolated nodes. A graph that names a quarter as
    # many is taken to list them all. One that names fewer has them from self-loops or zero weights.
    if 8 * none * two >= one**2:
        return graph, replace(graph, edges=csr_array(listed.shape, dtype=bool))
    rows, columns = listed.nonzero()
    listed.data = (in_rows[rows] == 1) | (in_columns[columns] == 1)
    listed.eliminate_zeros()
    seen = graph.take(list(map(np.flatnonzero, degrees[: len(graph.sides)])))
    return seen, replace(graph, edges=listed)


def count_pendant(first: Graph, second: Graph, pendant: Graph) -> Degrees:
    """Count at each node the `pendant` pairs. Raise ValueError if few other edges are left."""
    parts = first.within(pendant), second.within(pendant)
    left = (first.edges.nnz + second.edges.nnz - sum(p.edges.nnz for p in parts)) // first.copies
    if left < _FEWEST_EDGES:
        raise ValueError(
            "the answer depends on why some nodes are in only one graph, and too few edges "
            f"({left}) are free of that doubt. Give {option('unshared', 'isolated')} if all were "
            f"present but had no edge, or {option('unshared', 'absent')} if none was present"
        )
    return count_at_nodes(*parts, pendant)
