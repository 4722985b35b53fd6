"""The one way in for networks, from files and from other libraries' objects."""

from typing import Any

import numpy as np
from array_api_compat import is_array_api_obj

from gpunet.network import Network

__all__ = ["as_weights", "read_network"]


def read_network(source: Any, *, directed: bool = False) -> Network:
    """Read a network from a plain edge list or an array."""
    if isinstance(source, Network):
        return source
    if is_array_api_obj(source):
        weights = np.array(source, dtype=float)
        nodes = np.arange(1, len(weights) + 1)
    else:
        rows = np.loadtxt(source, ndmin=2)
        nodes, ends = np.unique(rows[:, :2].astype(int), return_inverse=True)
        weights = np.zeros((len(nodes), len(nodes)))
        weights[ends[:, 0], ends[:, 1]] = rows[:, 2] if rows.shape[1] > 2 else 1
        if not directed:
            weights[ends[:, 1], ends[:, 0]] = weights[ends[:, 0], ends[:, 1]]
    np.fill_diagonal(weights, 0)
    return Network(weights, tuple(map(str, nodes)), directed, "column 3")


def as_weights(source: Any) -> Any:
    """The weights of a network. An array, dense or sparse, passes through untouched."""
    if is_array_api_obj(source) or hasattr(source, "tocsr"):
        return source
    return read_network(source).weights
