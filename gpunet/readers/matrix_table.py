"""Find the square of weights in a table, and its labels, if the table is a matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cells import Cells, blank, is_number, is_text, joined, matches, texts
from .headings import find_ends, plain
from .labels import are_counters, column_order
from .names import tidy_names
from .numerals import numbers
from .reading import Reading, option, quoted
from .records import Matrix, numbered, pair
from .table import Table


@dataclass(frozen=True)
class Square:
    """The weights of a table: `rows` of `columns`, with the diagonal on the diagonal.

    `certain` says that rows and columns bear the same labels, as in no edge list.
    `under_numbers` says that the only labels are a first row of numbers, which may be an edge.
    """

    columns: list[Cells]
    rows: NDArray[np.intp]
    nodes: Sequence[str] | None = None
    certain: bool = False
    under_numbers: bool = False

    def grid(self, cells: NDArray[Any]) -> NDArray[Any]:
        """One value for each cell of the joined columns, laid out as the matrix."""
        return cells.reshape(len(self.columns), -1).T[self.rows]

    def diagonal(self) -> set[str]:
        """The distinct cells on the diagonal."""
        cells = zip(self.columns, self.rows, strict=True)
        return {texts(column[row : row + 1])[0] for column, row in cells}


def find_square(table: Table, reading: Reading) -> Square | None:
    """The matrix in `table`, or None if its shape and labels are not those of one."""
    width = len(table.columns)
    # Empty rows may pad a matrix, but a long table is ruled out without reading it.
    if len(table) > 3 * width + 50 and not blank(table.columns[1][3 * width + 50 :]).all():
        return None
    # Under R's short header, an empty last column may still belong to a node.
    square = _labelled(table.without_empty_margins(right=False), reading)
    if not square or not square.certain:
        square = _labelled(table.without_empty_margins(), reading)
    if square and not (square.under_numbers and table.is_empty(0)):
        return square
    if table.header is not None or reading.header:
        return None
    return _labelled_rows(table.without_empty_margins()) or _bare(table, reading)


def read_square(square: Square, reading: Reading) -> Matrix:
    """The matrix of a square of cells, in which a blank is a zero."""
    cells = joined(square.columns)
    values, wrong = map(square.grid, numbers(cells, reading))
    nodes = square.nodes or numbered(len(values))
    if square.nodes and plain(nodes[-1]) in ("total", "totals", "sum", "grandtotal"):
        raise ValueError(f"the matrix ends with {nodes[-1]!r}: remove the row and column of totals")
    np.fill_diagonal(wrong, False)
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        cell = texts(square.columns[column][square.rows[row] :][:1])
        raise ValueError(
            f"the entry {quoted(cell)} for {pair(nodes, row, column)} is not a number: correct it"
        )
    if np.isnan(values).any():
        absent = square.grid(matches(cells, r"\x00"))
        if absent[-1, :-1].any() and not absent[:-1].any():
            raise ValueError(
                f"the last row ends after {absent[-1].argmax():,} of {len(nodes):,} entries: "
                "the file is cut short; save it again"
            )
        values[square.grid(blank(cells))] = 0
    return Matrix(values, square.nodes)


def _filled(columns: list[Cells]) -> NDArray[np.bool_]:
    return ~blank(joined(columns)).reshape(len(columns), -1).T


def _labelled(table: Table, reading: Reading) -> Square | None:
    """The matrix under a row of labels, which may have labels on its left too."""
    if table.header is None:
        if not table.may_have_header or reading.header is False or len(table) < 2:
            return None
        table = table.under_first_row()
        sure_of_header = bool(reading.header)
    else:
        sure_of_header = True
    header, columns = tidy_names(table.header or []), table.columns
    if len(columns) < 2:
        return None
    rows = np.flatnonzero(_filled(columns).any(axis=1))
    left = tidy_names(np.array(texts(columns[0]), object)[rows].tolist())
    # R's write.table starts the header one cell early.
    corner, top = ("", header[:-1]) if header[0] and not header[-1] else (header[0], header[1:])
    top = tidy_names(top)

    if len(top) > 1 and all(top) and (order := column_order(left, top)):
        square = Square([columns[at + 1] for at in order], rows, left, certain=True)
        if sure_of_header or any(map(is_text, left)) or _numbers_are_labels(corner, square):
            return square
        return None
    if find_ends(header) and len(header) < 15:
        return None
    body_is_numeric = not any(
        sum(map(is_text, cells)) > 1 + len(cells) // 10 for cells in table.head[1:]
    )
    has_labels = sure_of_header or all(map(is_text, top)) or (not corner and are_counters(top))
    if body_is_numeric and all(top) and all(left) and has_labels:
        if len(top) == len(left) > 1 and are_counters(top) != are_counters(left):
            return Square(columns[1:], rows, left if are_counters(top) else top)
        if len(top) == len(left) > 1 and are_counters(top):
            return Square(columns[1:], rows)
    shared = len(set(top) & set(left) - {""})
    if len(top) > 2 and shared > (0 if body_is_numeric else 2) and all(map(is_text, top)):
        raise _mismatch(left, top)
    if body_is_numeric and all(header) and len(header) > 2 and not all(map(is_text, left)):
        rows = rows if len(rows) >= len(header) else np.arange(len(table))
        whole = all(map(str.isdecimal, header)) and len(set(header)) == len(header)
        if len(rows) == len(header) and (sure_of_header or whole or any(map(is_text, header))):
            nodes = None if are_counters(header) else header
            return Square(columns, rows, nodes, under_numbers=whole and not sure_of_header)
    return None


def _numbers_are_labels(corner: str, square: Square) -> bool:
    """Whether a first row that equals the first column is labels, as against symmetric weights."""
    labels = square.nodes or []
    if not all(map(str.isdecimal, labels)):
        return False
    in_order = all(int(a) < int(b) for a, b in pairwise(labels))
    increasing = in_order and len(labels) > (3 if are_counters(labels) else 6)
    if is_number(corner):
        if not increasing:
            return False
    elif (
        square.diagonal() != {corner}
        or increasing
        or matches(joined(square.columns), r"[.,]\d").any()
    ):
        return True
    raise ValueError(
        f"the first row and column ({quoted(labels)}) could be labels or weights: "
        "say which with --header or --no-header"
    )


def _mismatch(rows: list[str], columns: list[str]) -> ValueError:
    if odd := sorted(set(rows) ^ set(columns)):
        return ValueError(
            f"the matrix has {len(rows):,} rows and {len(columns):,} columns, and only one side "
            f"has {quoted(odd)}: check that the file is complete, and give both the same labels"
        )
    twice = [label for side in (rows, columns) for label in set(side) if side.count(label) > 1]
    return ValueError(f"the matrix has {quoted(twice[:1])} twice: give each node its own label")


def _labelled_rows(table: Table) -> Square | None:
    """The matrix to the right of a column of labels, with no header."""
    if len(table.columns) < 4 or sum(map(is_text, table.head[1])) > 1:
        return None
    labels = tidy_names(texts(table.columns[0]))
    rows = np.flatnonzero(list(map(bool, labels)))
    labels = list(filter(None, labels))
    if len(set(labels)) == len(rows) == len(table.columns) - 1 and any(map(is_text, labels)):
        return Square(table.columns[1:], rows, labels)
    return None


def _bare(table: Table, reading: Reading) -> Square | None:
    """The matrix of a table that is square and has no labels."""
    if any(sum(map(is_text, cells)) > 1 for cells in table.head[:2]):
        return None
    filled = _filled(table.columns)
    rows, columns = np.flatnonzero(filled.any(axis=1)), np.flatnonzero(filled.any(axis=0))
    core = filled[np.ix_(rows, columns)]
    if not (core | np.eye(len(rows), len(columns), dtype=bool)).all():
        # Where a blank is a zero, an empty row or column is a node's: keep those that fit.
        n = min(filled.shape)
        top, left = max(0, rows[-1] + 1 - n), max(0, columns[-1] + 1 - n)
        if top <= rows[0] and left <= columns[0]:
            rows, columns = np.arange(top, top + n), np.arange(left, left + n)
    if len(rows) != len(columns) or len(rows) < 2:
        return None
    square = Square([table.columns[at] for at in columns], rows)
    core = filled[np.ix_(rows, columns)]
    is_triangle = not (np.triu(core, 1).any() and np.tril(core, -1).any())
    if is_triangle and core.diagonal().all() and len(square.diagonal()) > 1 and not reading.layout:
        raise ValueError(
            "this triangle may lack its diagonal, which would shift every weight: add the "
            f"diagonal, or confirm that it is there with {option('layout', 'matrix')}"
        )
    return square
