"""The seeds of a matcher: nodes whose partners in the other graph are known."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpunet.alignment.graphs import Graph
from gpunet.alignment.nodes import numbering_options, places_among
from gpunet.readers.cells.names import tidy_names
from gpunet.readers.messages import either, quoted
from gpunet.readers.rectangles import read_columns


def seed_rows(seeds: Any, first: Graph, second: Graph) -> NDArray[np.intp]:
    """Find each seed's row in both graphs, from names, pairs of names, or a file of either."""
    if seeds is None:
        return np.empty((0, 2), np.intp)
    if len(first.sides) == 2:
        raise ValueError("a seed's name does not say which side it is on: leave out the seeds")
    if not (first.named and second.named):
        raise ValueError(
            "seeds are names, and a graph does not name its nodes. If the seeds are row numbers, "
            f"give {numbering_options()}"
        )
    columns = _names(seeds, {*first.names, *second.names})
    rows = []
    for which, names, graph in zip(("first", "second"), columns, (first, second), strict=True):
        rows.append(places_among(names, graph.names))
        if strangers := [names[at] for at in np.flatnonzero(rows[-1] < 0)]:
            raise ValueError(
                f"some seeds are not nodes of the {which} graph ({quoted(strangers)}), which has "
                f"{quoted(graph.names)}: correct them, or leave them out"
            )
        if len(set(names)) < len(names):
            raise ValueError(f"a node of the {which} graph is in two seeds: give it one partner")
        if len(graph.names) - len(names) < 2:
            raise ValueError("the seeds leave no pair of nodes to match and compare: give fewer")
    return np.array(rows, np.intp).T


def _names(seeds: Any, nodes: set[str]) -> list[list[str]]:
    """The seeds' names in the first graph, and in the second."""
    if isinstance(seeds, str | os.PathLike):
        seeds = list(zip(*read_columns(seeds, header=False).values(), strict=True))
        has_header = len(seeds) > 1 and nodes.isdisjoint(seeds[0])
        seeds = seeds[has_header:]
    elif isinstance(seeds, Mapping):
        seeds = seeds.items()
    elif hasattr(seeds, "columns"):
        seeds = np.asarray(seeds)
    rows = (
        [np.atleast_1d(np.array(s, object)) for s in seeds] if isinstance(seeds, Iterable) else None
    )
    if rows is None or any(row.shape not in ((1,), (2,)) for row in rows):
        raise ValueError(
            "each seed is a node's name in both graphs, or its name in the first and its name in "
            f"the second: give a list of those. The random seed is {either('--seed', 'rng=')}"
        )
    return [tidy_names([str(row[end]) for row in rows]) for end in (0, -1)]
