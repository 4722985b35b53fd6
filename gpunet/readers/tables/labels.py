"""Find a matrix by its row of labels, and match those to the labels of its rows."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from gpunet.readers.cells import cell_at, is_number, is_text, joined, matches, texts
from gpunet.readers.cells.names import tidy_names
from gpunet.readers.cells.numerals import numbers
from gpunet.readers.cells.table import HEAD_ROWS, Table
from gpunet.readers.headings import are_counters, are_one_series, find_ends, matching_order
from gpunet.readers.messages import option, quoted, two_mode_error, unclear_header
from gpunet.readers.options import Options
from gpunet.readers.records import numbered, own_names
from gpunet.readers.tables.square import Square, filled_rows

# Past this width, headings such as i and j are likelier to be the labels of a matrix.
_WIDEST_NAMED_LIST = 14
_PLAIN_NUMBER = re.compile(r"-?\d+([.,]\d+)?([eE][-+]?\d+)?")


def under_labels(table: Table, options: Options, *, only_certain: bool = False) -> Square | None:
    """The matrix under a row of labels, which may have labels on its left too."""
    has_header = table.header is not None or bool(options.header)
    if table.may_have_header and options.header is not False and len(table) > 1:
        table = table.under_first_row()
    if table.header is None or len(table.columns) < 3:
        return None
    header = tidy_names(table.header)
    rows = filled_rows(table.columns)
    left = tidy_names(np.array(texts(table.columns[0]), object)[rows].tolist())
    # R's write.table starts the header one cell early.
    corner, top = ("", header[:-1]) if header[0] and not header[-1] else (header[0], header[1:])
    top = tidy_names(top)

    # A node may have a blank label, but in last place that is likelier to be a sum.
    if top[-1] and (order := matching_order(left, top)):
        names = own_names(left, numbered(len(left)))
        square = Square([table.columns[at + 1] for at in order], rows, names, certain=True)
        are_labels = has_header or any(map(is_text, left)) or _numbers_are_labels(corner, square)
        return square if are_labels else None
    is_list = find_ends(header) and len(header) <= _WIDEST_NAMED_LIST and not are_one_series(header)
    if only_certain or is_list:
        return None

    numeric = all(
        sum(map(is_text, cells)) <= 1 + len(cells) // 10 for cells in table.head[1:HEAD_ROWS]
    )
    headed = has_header or all(map(is_text, top)) or (not corner and are_counters(top))
    if numeric and headed and all(top + left) and len(top) == len(left):
        sides = [side for side in (left, top) if not are_counters(side)]
        if len(sides) < 2:
            square = Square(table.columns[1:], rows, sides[0] if sides else None)
            # Pivoting the pairs of nodes 1 to n gives rows 1 to n - 1 and columns 2 to n.
            if set(left) & set(top) and not _is_aligned(square):
                raise _mismatch(left, top)
            return square
    if _should_match(corner, left, top, numeric, table):
        raise _mismatch(left, top)
    if numeric and all(header) and not all(map(is_text, left)):
        return _under_header_only(table, header, rows, has_header)
    return None


def _is_aligned(square: Square) -> bool:
    """Whether the diagonal is constant or the first row is the first column, unlike if shifted."""
    column = texts(square.columns[0])
    row = [cell_at(cells, square.rows[0]) for cells in square.columns]
    return len(square.diagonal()) == 1 or row == [column[at] for at in square.rows]


def _under_header_only(
    table: Table, header: list[str], rows: NDArray[np.intp], has_header: bool
) -> Square | None:
    if len(rows) < len(header):
        # Among blanks for zero, an empty row is a node's.
        rows = np.arange(len(table))
    ids = all(map(str.isdecimal, header)) and len(set(header)) == len(header)
    if len(rows) != len(header) or not (has_header or ids or any(map(is_text, header))):
        return None
    nodes = None if are_counters(header) else header
    return Square(table.columns, rows, nodes, under_numbers=ids and not has_header)


def _numbers_are_labels(corner: str, square: Square) -> bool:
    """Whether a first row that equals the first column is labels, as against symmetric weights."""
    labels = square.nodes or []
    if (is_text(corner) or not corner) and corner not in square.diagonal():
        if not corner and _are_unsorted_fractions(labels):
            raise unclear_header(labels, "labels or weights", "row and column")
        return True
    if not all(map(str.isdecimal, labels)):
        return False
    # Weights are seldom in order by chance, once there are enough of them.
    ids = list(map(int, labels))
    enough = 3 if are_counters(labels) else 6
    in_order = len(ids) > enough and all(a < b for a, b in pairwise(ids))
    if is_number(corner) and not in_order and not _could_be_ids(ids, square):
        return False
    if not is_number(corner) and (in_order or matches(joined(square.columns), r"[.,]\d").any()):
        return True
    raise unclear_header(labels, "labels or weights", "row and column")


def _are_unsorted_fractions(labels: Sequence[str]) -> bool:
    """Whether they are numbers like weights, and unlike ids or a scale of ages or frequencies."""
    if all(map(str.isdecimal, labels)) or not all(map(_PLAIN_NUMBER.fullmatch, labels)):
        return False
    values = [float(label.replace(",", ".")) for label in labels]
    return sorted(values) not in (values, values[::-1])


def _could_be_ids(ids: list[int], square: Square) -> bool:
    """Whether distinct whole numbers are too regular, or too unlike the weights, to be weights."""
    is_run = max(ids) - min(ids) == len(ids) - 1
    weights, _ = numbers(
        joined(column[:HEAD_ROWS] for column in square.columns), Options(decimal="point")
    )
    # Each of these is likely enough by chance among fewer than five numbers.
    signs = (
        is_run
        + (ids == sorted(ids))
        + (min(ids) <= 1 and is_run)
        + (not (weights >= min(ids)).any())
    )
    return len(ids) > 2 and signs >= (1 if len(ids) > 4 else 2)


def _should_match(
    corner: str, left: list[str], top: list[str], numeric: bool, table: Table
) -> bool:
    """Whether both sides plainly hold labels, so that it is a fault for them to differ."""
    shared = len(set(top) & set(left) - {""})
    if len(top) < 3:
        return False
    if not corner and 2 * shared > len(top) + 10 and any(map(is_text, top)):
        return True
    if all(map(is_text, top)):
        beside_names = numeric and all(map(is_text, left)) and (len(top) > 3 or not corner)
        return beside_names or shared > (0 if numeric else 2)
    if is_text(corner) and corner != table.head[1][0]:  # A heading, and not the diagonal's mark.
        return numeric and shared > 1 and all(map(str.isdecimal, top + left))
    ids = all(map(str.isdecimal, top)) and 2 * len(set(top)) > len(top) + 4
    return ids and shared > 2 and not corner and all(table.head[1][:1] + table.head[2][1:2])


def _mismatch(rows: list[str], columns: list[str]) -> ValueError:
    if not set(rows) & set(columns):
        return two_mode_error(len(rows), len(columns))
    if odd := sorted(set(rows) ^ set(columns)):
        return ValueError(
            f"the matrix has {len(rows):,} rows and {len(columns):,} columns, and only one side "
            f"has {quoted(odd)}: check that the file is complete, and give both the same labels; "
            f"or leave out last rows with {option('footer')}, "
            f"or name an edge list's nodes with {option('columns')}"
        )
    twice = [label for side in (rows, columns) for label in set(side) if side.count(label) > 1]
    return ValueError(f"the matrix has {quoted(twice[:1])} twice: give each node its own label")
