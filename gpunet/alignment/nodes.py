"""Putting two graphs, and a mask, on the same nodes in the same order."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from gpunet.alignment.graphs import Graph, Weights
from gpunet.readers.messages import either, quoted
from gpunet.readers.records import Numbers

WithNodes = TypeVar("WithNodes", Graph, Weights)

EMPTY_MASK = "the mask leaves no pair to compare: it must be 1 for the pairs to keep"


def numbered_rows(graph: WithNodes, start: int) -> WithNodes:
    """Name the nodes of a graph that has no names by their row numbers, counted from `start`."""
    if not (isinstance(start, Integral) and abs(start) < 2**62):
        raise ValueError(f"the rows cannot be numbered from {start!r}: give 0 or 1, say")
    sides = tuple(Numbers(start + np.arange(len(side))) for side in graph.sides)
    return graph if graph.named else replace(graph, sides=sides, named=True)


def numbering_options() -> str:
    """The usual two ways to ask for `numbered_rows`, as advice offers them."""
    return either("--numbered-from 0 or --numbered-from 1", "numbered_from=0 or numbered_from=1")


def named_like(mask: WithNodes, first: WithNodes) -> WithNodes:
    """Give a mask that has no names those of the first graph."""
    if not mask.named and _shape(mask) != _shape(first):
        raise ValueError(
            f"the mask has shape {_shape(mask)}, and the first graph {_shape(first)}: "
            "give the mask a row for each of that graph's nodes, or name its nodes"
        )
    return mask if mask.named else replace(mask, sides=first.sides, named=first.named)


def places_among(names: Sequence[str], others: Sequence[str]) -> NDArray[np.intp]:
    """Find each name's index among the `others`, or -1."""
    if names == others:
        return np.arange(len(names))
    place_of = dict(zip(others, range(len(others)), strict=True))
    return np.array([place_of.get(name, -1) for name in names], np.intp)


def on_shared_nodes(
    first: Graph, second: Graph, other: str = "the second graph"
) -> tuple[Graph, Graph]:
    """Restrict both graphs to the nodes that they share, in the first one's order."""
    if not (first.named or second.named) and first.edges.shape == second.edges.shape:
        return first, second
    in_first, in_second = shared_places(first, second, other)
    return first.take(in_first), second.take(in_second)


def shared_places(
    first: WithNodes, second: WithNodes, other: str = "the second graph"
) -> tuple[list[NDArray[np.intp]], list[NDArray[np.intp]]]:
    """Find where each side of each graph has the nodes that they share, in the first one's order.

    Nodes are matched by name, or by position if neither graph has names. Errors call the second
    graph `other`.
    """
    if first.named != second.named:
        named, bare = ("the first graph", other) if first.named else (other, "the first graph")
        names = quoted((first if first.named else second).sides[0])
        cure = either("--nodes FILE", "read_network(matrix, nodes=names)")
        raise ValueError(
            f"{named} names its nodes ({names}), and {bare} does not. If the names are row "
            f"numbers, give {numbering_options()}. Otherwise label the rows"
            + (" and columns" if len(first.sides) == 2 else f", or name them with {cure}")
        )
    if not first.named:
        shapes = _shape(first), _shape(second)
        if shapes[0] == shapes[1]:
            every = [np.arange(len(side)) for side in first.sides]
            return every, every
        raise ValueError(
            f"the first graph's matrix is {shapes[0]} and {other}'s is "
            f"{shapes[1]}, and neither names its nodes: name them, or make them one size"
        )
    in_first, in_second = [], []
    for ours, theirs in zip(first.sides, second.sides, strict=True):
        places = places_among(ours, theirs)
        shared = np.flatnonzero(places >= 0)
        if not len(shared):
            raise ValueError(
                f"the first graph and {other} have no nodes in common: one has {quoted(ours)}, "
                f"and the other {quoted(theirs)}. Give the same node the same name in both"
            )
        in_first.append(shared)
        in_second.append(places[shared])
    return in_first, in_second


def with_nodes_of(graph: Graph, other: Graph) -> Graph:
    """Add to `graph` the nodes that only `other` has, with no edges."""
    both = zip(graph.sides, other.sides, strict=True)
    sides = tuple(list(dict.fromkeys([*ours, *theirs])) for ours, theirs in both)
    edges = graph.edges.copy()
    edges.resize(len(sides[0]), len(sides[-1]))
    return replace(graph, edges=edges, sides=sides)


def under_mask(first: Graph, second: Graph, mask: Graph) -> tuple[Graph, Graph, Graph]:
    """Restrict all three to the nodes in some pair of the mask, and drop the edges outside it."""
    _, mask = on_shared_nodes(first, mask, "the mask")
    if not mask.edges.nnz:
        raise ValueError(EMPTY_MASK)
    mask = replace(mask.without_isolated(), named=True)
    first, second = (
        on_shared_nodes(mask, replace(graph, named=True))[1] for graph in (first, second)
    )
    return first.within(mask), second.within(mask), mask


def _shape(graph: Graph | Weights) -> tuple[int, int]:
    return len(graph.sides[0]), len(graph.sides[-1])
