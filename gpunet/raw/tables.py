"""From a file or an object to labelled numbers, and from weights to a `Network`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Self

import numpy as np

from gpunet._core.sparse import is_sparse
from gpunet._core.text import counted, unknown
from gpunet.readers.assemble import assemble
from gpunet.readers.assemble.listed import joined_attributes, with_listed
from gpunet.readers.loading import load
from gpunet.readers.messages import option, quoted
from gpunet.readers.network import Network
from gpunet.readers.options import Options
from gpunet.readers.records import Edges, Matrix, distinct, numbered
from gpunet.readers.rectangles import Rectangle

_READING = "nodes", "weight", "missing", "header", "footer", "delimiter", "decimal", "part"


def reading_options(given: Mapping[str, Any]) -> Options:
    """Those of `read_network`'s options that mean something for raw data."""
    for name, value in given.items():
        if name not in _READING:
            if hasattr(Options, name):
                raise ValueError(f"{option(name, value)} is for networks, not raw data: drop it")
            raise unknown("option", name, _READING)
    return Options(**given, rectangular=True)


def load_table(source: Any, options: Options) -> Any:
    """The `Table` or `Matrix` in a file or an object."""
    record = None if isinstance(source, Network) else load(source, options)
    if record is None or isinstance(record, Edges):
        raise ValueError("this is a network already: give the table that it was made from")
    return record if isinstance(record, Matrix) else record.without_empty_margins()


@dataclass(frozen=True)
class Grid(Rectangle):
    """A rectangle of raw data.

    `corner` is the heading above its rows' labels. `word_rows` describe its columns, as `texts`
    describe its rows.
    """

    corner: str = ""
    word_rows: Mapping[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, record: Any, blank: float, options: Options) -> Self:
        grid = super().of(record, blank, options)
        corner = "" if isinstance(record, Matrix) else (record.header or record.first_row)[0]
        return replace(grid, corner=corner) if grid.rows and grid.rows[0] != corner else grid

    def refuse_network(self, cure: str) -> None:
        """Raise if the numbers are a network's matrix: symmetric, and too many to be by chance."""
        x, (height, width) = self.values, self.values.shape
        if height == width > 5 and not abs(x - x.T).max() > 1e-9:
            raise ValueError(
                "the table is symmetric, as a network's matrix is: give the raw data that it was "
                f"made from, or, if this is that, say {cure}"
            )

    def turned(self) -> Self:
        """The grid with its rows as columns."""
        return type(self)(
            self.values.T, self.columns, self.rows, self.word_rows, word_rows=self.texts
        )

    def without(self, names: Sequence[str]) -> Self:
        """The grid with these columns of numbers among its `texts`."""
        if not names or self.columns is None:
            return self
        is_moved = np.isin(np.array(self.columns, object), names)
        moved = self.values[:, np.flatnonzero(is_moved)]
        headings = (name for name in self.columns if name in names)
        cells = (moved.toarray() if is_sparse(moved) else moved).T.tolist()
        return replace(
            self,
            values=self.values[:, np.flatnonzero(~is_moved)],
            columns=[name for name in self.columns if name not in names],
            texts={**self.texts, **dict(zip(headings, cells, strict=True))},
            word_rows={name: list(compress(x, ~is_moved)) for name, x in self.word_rows.items()},
        )


@dataclass(frozen=True)
class Nodes:
    """The individuals or series, which are numbered from 1 unless they are `named`."""

    names: Sequence[str]
    named: bool
    attributes: Mapping[str, Sequence[Any]]

    @classmethod
    def of(
        cls, labels: Sequence[str] | None, n: int, attributes: Mapping[str, Any], options: Options
    ) -> Self:
        """The nodes, with the names and attributes from the user's list of them, if any."""
        named = labels is not None
        names = numbered(n) if labels is None else distinct(list(labels))
        if not all(names):
            raise ValueError(f"node {list(names).index('') + 1:,} has no name: give it one")
        if options.nodes is None:
            return cls(names, named, attributes)
        from gpunet.readers.node_list import read_node_list  # Arrow is slow to import.

        listed = read_node_list(options.nodes, names if named else ())
        everyone = with_listed(names, named, listed, Options())
        if absent := everyone[n:]:
            options.notes.ignored.append(f"{quoted(absent)} in the node list, and not in the data")
        return cls(everyone[:n], True, joined_attributes(attributes, everyone[:n], listed, options))

    def keeping(self, kept: Any, noun: str, reason: str, options: Options) -> Self:
        """Only those that are marked. They keep their numbers, and a note names the others."""
        if kept.all():
            return self
        lost = [self.names[at] for at in np.flatnonzero(~kept).tolist()]
        options.notes.ignored.append(f"{counted(len(lost), noun)} {reason} ({quoted(lost)})")
        places = np.flatnonzero(kept).tolist()
        attributes = {name: [x[at] for at in places] for name, x in self.attributes.items()}
        return type(self)([self.names[at] for at in places], True, attributes)

    def network(self, weights: Any, label: str, options: Options) -> Network:
        """The network of these nodes, with no null yet."""
        names = self.names if self.named else None
        record = Matrix(weights, names, label, directed=False, attributes=self.attributes)
        return assemble(record, Options(notes=options.notes))
