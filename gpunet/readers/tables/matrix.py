"""Find the square of weights in a table, if the table is a matrix."""

from dataclasses import replace
from itertools import product

import numpy as np
import pyarrow.compute as pc

from gpunet.readers.cells import blank, cell_at, is_number, is_text, texts
from gpunet.readers.cells.names import tidy_names
from gpunet.readers.cells.table import Table
from gpunet.readers.messages import option, quoted
from gpunet.readers.options import Options
from gpunet.readers.tables.labels import under_labels
from gpunet.readers.tables.square import Square, filled_cells


def find_square(table: Table, options: Options) -> Square | None:
    """The matrix in `table`, or None if its shape and labels are not those of one."""
    width = len(table.columns)
    # Empty rows may pad a matrix, but a long table is ruled out without reading it.
    rest = table.columns[1][3 * width + 50 :]
    if len(rest) and not (blank(rest[:100]).all() and blank(rest).all()):
        return None
    trimmed = table.without_empty_margins()
    square = _labelled(table, trimmed, options)
    if square and not (square.under_numbers and table.is_empty(0)):
        return square
    if table.header is not None or options.header:
        return None
    if (square := _beside_labels(trimmed) or _bare(table)) and not options.layout:
        _check_diagonal(square)
    return square


def _labelled(table: Table, trimmed: Table, options: Options) -> Square | None:
    """The matrix under labels, in a table or else in the same without its empty margins."""
    if trimmed.may_have_header and not options.header and _are_weights(trimmed.first_row):
        return _within_margins(trimmed, options)
    # Under R's short header, an empty last column may still belong to a node.
    square = under_labels(table.without_empty_margins(right=False), options, only_certain=True)
    square = square or _among_notes(trimmed, options) or _within_margins(trimmed, options)
    return square or under_labels(trimmed, options)


def _are_weights(row: list[str]) -> bool:
    """Whether a row is all numbers, and some are not whole."""
    return all(map(is_number, row)) and not all(map(str.isdecimal, tidy_names(row[1:])))


def _among_notes(table: Table, options: Options) -> Square | None:
    """The labelled matrix in a table whose labels are not first, or that has columns of notes."""
    if table.may_have_header and options.header is not False and len(table) > 1:
        table = table.under_first_row()
    if (header := table.header) is None:
        return None
    words = [at for at in range(len(header)) if _holds_words(table.sample(at))]
    kept = [at for at in range(len(header)) if at not in words]
    for labels in words:
        order = [labels, *kept]
        matrix = Table([table.columns[at] for at in order], ["", *(header[at] for at in kept)])
        if square := under_labels(matrix, options, only_certain=True):
            options.notes.ignored.extend(
                f"column {quoted([header[at]])}" for at in words if at != labels
            )
            return square
    return None


def _within_margins(table: Table, options: Options) -> Square | None:
    """The labelled matrix below other rows and right of other columns, as in a connectogram."""
    head = table.head if table.may_have_header else []
    for row, column in product(range(3), range(min(3, len(head) - 2))):
        label = head[column][row + 1 : row + 2]
        if (
            (row or column)
            and any(map(is_text, label))
            and label == head[column + 1][row : row + 1]
        ):
            inner = replace(table, columns=[cells[row:] for cells in table.columns[column:]])
            if square := under_labels(inner, options, only_certain=True):
                options.notes.ignored.append("the cells above and left of the matrix's labels")
                return square
    return None


def _holds_words(cells: list[str]) -> bool:
    return bool(cells) and all(map(is_text, cells))


def _beside_labels(table: Table) -> Square | None:
    """The matrix to the right of a column of labels, with no header."""
    if len(table.columns) < 4 or sum(map(is_text, table.head[1])) > 1:
        return None
    labels = tidy_names(texts(table.columns[0]))
    rows = np.flatnonzero(list(map(bool, labels)))
    labels = list(filter(None, labels))
    columns = table.columns[1:]
    if len(rows) == len(columns) + 1 and not any(table.first_row[1:]):
        columns.append(pc.utf8_slice_codeunits(columns[0], 0, 0))  # PHYLIP omits the diagonal.
    names = set(labels) - set(table.head[1][1:2])  # The corner may only be the diagonal's mark.
    if len(set(labels)) == len(rows) == len(columns) and any(map(is_text, names)):
        return Square(columns, rows, labels)
    return None


def _bare(table: Table) -> Square | None:
    """The matrix of a table that is square and has no labels."""
    if any(sum(map(is_text, cells)) > 1 for cells in (*table.head[:2], table.first_row)):
        return None
    filled = filled_cells(table.columns)
    rows, columns = np.flatnonzero(filled.any(axis=1)), np.flatnonzero(filled.any(axis=0))
    core = filled[:, columns][rows]
    if not (core | np.eye(len(rows), len(columns), dtype=bool)).all():
        # Where a blank is a zero, an empty row or column is a node's: keep those that fit.
        n = min(filled.shape)
        top, left = max(0, rows[-1] + 1 - n), max(0, columns[-1] + 1 - n)
        if top <= rows[0] and left <= columns[0]:
            rows, columns = np.arange(top, top + n), np.arange(left, left + n)
    if len(rows) != len(columns) or len(rows) < 2:
        return None
    return Square([table.columns[at] for at in columns], rows)


def _check_diagonal(square: Square) -> None:
    (left, *_, right), rows = square.columns, square.rows
    has_corners = cell_at(left, rows[-1]) and cell_at(right, rows[0])
    if has_corners or len(diagonal := square.diagonal()) == 1 or "" in diagonal:
        return
    filled = filled_cells(square.columns)[square.rows]
    if not (np.triu(filled, 1).any() and np.tril(filled, -1).any()):
        raise ValueError(
            "this triangle may lack its diagonal, which would shift every weight: add the "
            f"diagonal, or confirm that it is there with {option('layout', 'matrix')}"
        )
