"""Tables that are not networks of one set of nodes: rectangles of numbers, and columns of text."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from gpunet.readers.assemble.edges import from_edges
from gpunet.readers.loading import edges_or_matrix, load
from gpunet.readers.messages import TwoMode, naming
from gpunet.readers.options import Options
from gpunet.readers.records import Edges, Matrix, Record


@dataclass(frozen=True)
class Rectangle:
    """A table of numbers.

    Attributes
    ----------
    values
        A float64 NumPy array, with NaN for a missing value; a `csr_array` if the input is sparse.
    rows, columns
        Their names, which may repeat, or None where the input has none.
    texts
        The table's other columns of words, such as a date or a site, by heading.
    notes
        What was ignored or changed.
    """

    values: Any
    rows: Sequence[str] | None = None
    columns: Sequence[str] | None = None
    texts: Mapping[str, list[str]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, record: Any, blank: float, options: Options) -> Self:
        """The numbers in a `Table` or a `Matrix`. An empty cell is `blank`."""
        return cls(*_fields(record, blank, options))


def _fields(record: Any, blank: float | None, options: Options) -> tuple[Any, ...]:
    """Those of `Rectangle.of`. If `blank` is None, empty cells that are in doubt are refused."""
    if isinstance(record, Matrix):
        is_square = record.values.shape[0] == record.values.shape[1]
        return record.values, record.nodes, record.columns or (record.nodes if is_square else None)
    from gpunet.readers.tables.rectangle import rectangle_in  # Arrow is slow to import.

    return rectangle_in(record, blank, options)


def read_rectangle(source: Any, *, lists_edges: bool = False, **options: Any) -> Rectangle:
    """Read a table of numbers from any file or object, with `read_network`'s options.

    Blank cells are read as in a square matrix. A graph or an edge list gives the weights from its
    sources to its targets, which may use the same names. `lists_edges` says whether a table with
    no `layout` is an edge list, unless it is plainly a matrix.
    """
    settings = Options(**options, directed=True, rectangular=True)
    with naming(source):
        found = _rectangle(load(source, settings), lists_edges, settings)
    if settings.missing is not None:
        stored = found.values if isinstance(found.values, np.ndarray) else found.values.data
        stored[~np.isfinite(stored)] = settings.missing
    ignored = (f"ignored {what}" for what in settings.notes.ignored)
    return replace(found, notes=(*settings.notes.changes, *ignored))


def read_columns(source: Any, **options: Any) -> dict[str, list[str]]:
    """Read the columns of a table as text, by heading. A blank cell is the empty string.

    A file's first row holds the headings, unless ``header=False``. A column that has none goes by
    its number from 1. Names are tidied as nodes' names are, and empty rows are left out.
    """
    from gpunet.readers.tables.rectangle import columns_in  # Arrow is slow to import.

    settings = Options(**{**options, "layout": "edges"})
    with naming(source):
        record = load(source, settings)
        if isinstance(record, Edges | Matrix):
            raise ValueError("this is a network: give a table with a column for each variable")
        return columns_in(record, settings)


def _rectangle(record: Record, lists_edges: bool, options: Options) -> Rectangle:
    if not isinstance(record, Edges | Matrix) and options.layout != "matrix":
        with suppress(TwoMode):
            is_list = options.layout or lists_edges or record.lists_edges
            record = edges_or_matrix(record, options) if is_list else record
    if isinstance(record, Edges):
        return _between_sides(record, options)
    blank = options.missing if options.missing is None or math.isnan(options.missing) else 0
    return Rectangle(*_fields(record, blank, options))


def _between_sides(edges: Edges, options: Options) -> Rectangle:
    sources: Any
    targets: Any
    if edges.first_mode:
        rows, columns = np.split(np.arange(len(edges.nodes)), [edges.first_mode])
        sources, targets = edges.ends(ordered=False)
        targets = targets - len(rows)
        if (sources >= len(rows)).any() or (targets < 0).any():
            raise ValueError("the network is declared two-mode, and has an edge within one mode")
    else:
        rows, sources = np.unique(edges.sources, return_inverse=True)
        columns, targets = np.unique(edges.targets, return_inverse=True)
    if edges.directed is False and np.intersect1d(rows, columns).size:
        raise ValueError(
            "the sides of an undirected network cannot be told apart: list each edge from one "
            "side to the other, or give a matrix of one side by the other"
        )
    left, right = ([edges.nodes[at] for at in side.tolist()] for side in (rows, columns))
    # As one directed network, its repeated and missing weights get the usual rules.
    apart = replace(edges, nodes=left + right, sources=sources, targets=targets + len(left))
    values, _ = from_edges(replace(apart, directed=True), options)
    return Rectangle(values[: len(left), len(left) :], left, right)
