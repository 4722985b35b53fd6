"""What a format's reader hands on: edges or a matrix, just as the input states them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Edges:
    """Rows of an edge list, with their self-loops, repeats and missing (NaN) weights.

    `sources` and `targets` index `nodes`. `weight` says where `weights` came from, and is None
    if they are only ones. `directed` is what the input declares, if it does. `timed` says that
    rows carry a time, so that two rows for one pair are two events.
    """

    nodes: Sequence[str]
    sources: NDArray[np.integer]
    targets: NDArray[np.integer]
    weights: NDArray[np.float64]
    weight: str | None
    directed: bool | None = None
    timed: bool = False
    named: bool = True

    def take(self, rows: NDArray[Any]) -> Self:
        """Only the given rows."""
        return replace(
            self, sources=self.sources[rows], targets=self.targets[rows], weights=self.weights[rows]
        )

    def with_directions(self, arcs: NDArray[np.bool_]) -> Self:
        """Declare which rows are arcs. Among arcs, an undirected edge is one arc each way."""
        if not arcs.any():
            return replace(self, directed=False)
        both = ~arcs & (self.sources != self.targets)
        return replace(
            self,
            sources=np.concatenate([self.sources, self.targets[both]]),
            targets=np.concatenate([self.targets, self.sources[both]]),
            weights=np.concatenate([self.weights, self.weights[both]]),
            directed=True,
        )


@dataclass(frozen=True)
class Matrix:
    """A square float64 NumPy or CSR array that the reader owns, with NaN where it has no value."""

    values: Any
    nodes: Sequence[str] | None = None
    weight: str | None = "matrix entries"
    directed: bool | None = None


def numbered(count: int) -> tuple[str, ...]:
    """Names for nodes that have none."""
    return tuple(map(str, range(1, count + 1)))


def pair(nodes: Sequence[str], source: Any, target: Any) -> str:
    """Two nodes, as a message names them."""
    return f"({nodes[source][:40]!r}, {nodes[target][:40]!r})"
