"""Putting any number of weighted networks, and a mask, on the nodes that they all have."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpunet._core.aliases import Floats
from gpunet._core.sparse import is_sparse
from gpunet.alignment.comparison import weights_of
from gpunet.alignment.graphs import Weights, read_graph
from gpunet.alignment.nodes import EMPTY_MASK, shared_places
from gpunet.alignment.pairs import Pairs
from gpunet.alignment.unshared import Unshared, count_pendant, line_up
from gpunet_backends import get_backend
from gpunet_backends.memory import require_memory

_BYTES_PER_ENTRY = 40  # of each dense network, with the work on it


def lined_up(
    g: Weights, h: Weights, unshared: Unshared, directed: bool
) -> tuple[Weights, Weights, Weights | None]:
    """The two networks, with any nodes that were isolated in them; and their pendant pairs."""
    if not (g.named and h.named) or list(map(set, g.sides)) == list(map(set, h.sides)):
        return g, h, None
    whole = [read_graph(one, None, directed, bipartite=len(g.sides) == 2) for one in (g, h)]
    first, second, pendant = line_up(whole, unshared)
    if unshared == "isolated":
        g, h = (Weights(w, first.sides, True) for w in map(weights_of, whole, (first, second)))
    if pendant is None:
        return g, h, None
    count_pendant(first, second, pendant)  # which asks for a rule if few other edges are left
    return g, h, Weights(pendant.edges.astype(float), pendant.sides, True)


def as_vectors(
    networks: Mapping[str, Weights], mask: Weights | None, directed: bool
) -> tuple[Pairs, list[Floats], dict[str, list[str]]]:
    """List the pairs, and give each network's values there and the nodes that were left out of it.

    The networks go by the names that errors call them. Values outside the mask are NaN.
    """
    first = next(iter(networks.values()))
    given = dict(networks) if mask is None else {**networks, "the mask": mask}
    places = _common_places(given)
    matrices = [_taken(given[name].matrix, places[name]) for name in given]
    if mask is not None:
        used = _in_some_pair(matrices[-1], len(first.sides))
        matrices = [_taken(matrix, used) for matrix in matrices]
        places = {name: list(map(np.take, sides, used)) for name, sides in places.items()}

    sizes = tuple(map(len, next(iter(places.values()))))
    if not all(map(is_sparse, matrices)):
        needed = _BYTES_PER_ENTRY * (1 + len(matrices)) * sizes[0] * sizes[-1]
        job = f"comparing {len(matrices)} dense networks of {sum(sizes):,} nodes"
        require_memory(
            get_backend("numpy"), needed, job, "make them all sparse, or use fewer nodes"
        )
    pairs = Pairs.of(matrices, sizes, directed)
    vectors = [pairs.vector(matrix) for matrix in matrices]
    if mask is not None:
        outside = ~(abs(vectors.pop()) > 0)
        vectors = [np.where(outside, np.nan, values) for values in vectors]
    return pairs, vectors, {name: _others(networks[name], places[name]) for name in networks}


def _common_places(networks: Mapping[str, Weights]) -> dict[str, list[NDArray[np.intp]]]:
    """Where each side of each network has the nodes of them all, in the first one's order."""
    (name, first), *others = networks.items()
    places = {name: [np.arange(len(side)) for side in first.sides]}
    for name, other in others:
        kept, theirs = shared_places(first, other, name)
        places = {key: list(map(np.take, sides, kept)) for key, sides in places.items()}
        places[name] = theirs
        if first.named:
            sides = zip(map(list, first.sides), kept, strict=True)
            first = replace(first, sides=tuple([names[at] for at in some] for names, some in sides))
    return places


def _taken(matrix: Any, places: list[NDArray[np.intp]]) -> Any:
    rows, columns = places[0], places[-1]
    if all(map(np.array_equal, (rows, columns), map(np.arange, matrix.shape))):
        return matrix
    return matrix[rows][:, columns]


def _in_some_pair(mask: Any, sides: int) -> list[NDArray[np.intp]]:
    rows, columns = ((abs(mask) > 0).sum(axis=axis) for axis in (1, 0))
    if not rows.any():
        raise ValueError(EMPTY_MASK)
    return list(map(np.flatnonzero, (rows, columns) if sides == 2 else (rows + columns,)))


def _others(network: Weights, places: list[NDArray[np.intp]]) -> list[str]:
    """The names of the nodes that are not at these places."""
    return [
        names[at]
        for names, some in zip(network.sides, places, strict=True)
        for at in np.delete(np.arange(len(names)), some).tolist()
    ]
