"""What a format's reader hands on: edges, a matrix or a table, just as the input states them."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpunet._core.aliases import Floats
from gpunet.readers.messages import quoted

if TYPE_CHECKING:
    from gpunet.readers.cells.table import Table

Record: TypeAlias = "Edges | Matrix | Table"


@dataclass(frozen=True)
class Edges:
    """Rows of an edge list, with their self-loops, repeats and missing (NaN) weights.

    `sources` and `targets` index `nodes`, which are distinct. `weight` says where `weights` came
    from, and is None if they are only ones. `directed` is what the input declares, if it does.
    `timed` says that rows carry a time, so that two rows for one pair are two events. `vague_gaps`
    says that some missing weights are blanks or dashes. `attributes` have a value for each node.
    If two kinds of node are declared, the first `first_mode` nodes are of one kind.
    """

    nodes: Sequence[str]
    sources: NDArray[np.integer]
    targets: NDArray[np.integer]
    weights: Floats
    weight: str | None
    directed: bool | None = None
    timed: bool = False
    named: bool = True
    vague_gaps: bool = False
    attributes: Mapping[str, Any] = field(default_factory=dict)
    first_mode: int = 0

    def take(self, rows: NDArray[Any]) -> Self:
        """Only the given rows."""
        return replace(
            self, sources=self.sources[rows], targets=self.targets[rows], weights=self.weights[rows]
        )

    def with_directions(self, arcs: NDArray[np.bool_]) -> Self:
        """Declare which rows are arcs. Among arcs, an undirected edge is one arc each way."""
        if not arcs.any():
            return replace(self, directed=False)
        rows = ~arcs & (self.sources != self.targets)
        return replace(
            self,
            sources=np.concatenate([self.sources, self.targets[rows]]),
            targets=np.concatenate([self.targets, self.sources[rows]]),
            weights=np.concatenate([self.weights, self.weights[rows]]),
            directed=True,
        )

    def modes(self) -> tuple[int, int] | None:
        """The number of nodes of each kind, if two kinds are declared or no source is a target."""
        if self.first_mode:
            return self.first_mode, len(self.nodes) - self.first_mode
        for rows in 1000, None:  # The first rows mostly show that there is one kind.
            is_end = np.zeros((2, len(self.nodes)), bool)
            is_end[0, self.sources[:rows]] = is_end[1, self.targets[:rows]] = True
            if (is_end[0] & is_end[1]).any():
                return None
        left, right = map(int, is_end.sum(axis=1))
        # A star, or a few pairs, would have this form by chance.
        return (left, right) if 1 < min(left, right) <= len(self.weights) // 2 else None

    def ends(self, ordered: bool) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Each row's two nodes. Unless pairs are `ordered`, the lesser comes first."""
        a, b = np.asarray(self.sources, np.int32), np.asarray(self.targets, np.int32)
        return (a, b) if ordered else (np.minimum(a, b), np.maximum(a, b))


@dataclass(frozen=True)
class Matrix:
    """A float64 NumPy or CSR array that the reader owns, with NaN where it has no value.

    It is square unless the options say `rectangular`. Then `nodes` name its rows, and it may name
    its `columns`.
    """

    values: Any
    nodes: Sequence[str] | None = None
    weight: str | None = "matrix entries"
    directed: bool | None = None
    attributes: Mapping[str, Any] = field(default_factory=dict)
    columns: Sequence[str] | None = None
    vague_gaps: bool = False


class NodeList(NamedTuple):
    """The name in each row of a list of nodes, blank if it has none, and its other columns."""

    names: list[str]
    attributes: Mapping[str, Any]


class Numbers(Sequence[str]):
    """Names that are whole numbers, spelt only on demand: a million take as long as their edges."""

    def __init__(self, numbers: NDArray[np.integer]) -> None:
        self.numbers = numbers

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[str]:
        return map(str, self.numbers.tolist())

    def __getitem__(self, at: Any) -> Any:
        return list(Numbers(self.numbers[at])) if isinstance(at, slice) else str(self.numbers[at])


def numbered(count: int) -> Sequence[str]:
    """Names for nodes that have none."""
    return Numbers(np.arange(1, count + 1))


def composed(name: str) -> str:
    """A name with its accents and spaces spelt in one way, however it was typed or saved."""
    name = unicodedata.normalize("NFKC" if name.isdecimal() else "NFC", name)
    return name.replace("\xa0", " ").replace("\ufeff", "").strip()


def distinct(names: list[str]) -> list[str]:
    """`names`, if no two are the same."""
    if len(set(names)) < len(names):
        twice = [name for name, count in Counter(names).items() if count > 1]
        raise ValueError(f"several nodes are named {quoted(twice)}: give each node its own name")
    return names


def own_names(labels: Sequence[str], ids: Sequence[str]) -> list[str]:
    """A name for each node: its label, with its id if others share the label or it has none."""
    counts = Counter(labels)
    counts.update(id for label, id in zip(labels, ids, strict=True) if not label)
    pairs = zip(labels, ids, strict=True)
    return distinct([f"{x} ({id})" if x and counts[x] > 1 else x or id for x, id in pairs])


def in_one_triangle(rows: Any, columns: Any) -> bool:
    """Whether no entry is below the diagonal, or none is above it."""
    return bool((rows <= columns).all() or (rows >= columns).all())


def count_entries(values: Any) -> int:
    """How many entries of a matrix are not 0. A sparse one must store no zeros."""
    return int(np.count_nonzero(values) if isinstance(values, np.ndarray) else values.nnz)


def pair(nodes: Sequence[str], source: Any, target: Any) -> str:
    """Two nodes, as a message names them."""
    return f"({nodes[source][:40]!r}, {nodes[target][:40]!r})"
