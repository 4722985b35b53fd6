"""A table read as a rectangle of numbers with names at its sides, or as plain columns."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gpunet.readers import cells
from gpunet.readers.cells import cell_at, holds_amounts, is_text, joined, texts
from gpunet.readers.cells.names import tidy_names
from gpunet.readers.cells.numerals import fault_of, numbers
from gpunet.readers.cells.table import Table
from gpunet.readers.headings import are_counters, is_label, is_time, is_total
from gpunet.readers.messages import quoted, unclear_header
from gpunet.readers.options import Options
from gpunet.readers.tables import without_footer
from gpunet.readers.tables.square import filled_rows, refuse_blanks


def rectangle_in(table: Table, blank: float | None, options: Options) -> tuple[Any, Any, Any, Any]:
    """The values, the names of the rows and of the columns, and the other columns of words."""
    table = _body(table, options, _has_header)
    header = table.header or [""] * len(table.columns)
    words = [at for at in range(len(header)) if not holds_amounts(table.sample(at) or ["0"])]
    has_names = 0 in words or (len(header) > 1 and _numbers_name_rows(table))
    kept = [at for at in range(has_names, len(header)) if at not in words]
    if not kept:
        raise ValueError("the table has no column of numbers")
    rows = tidy_names(texts(table.columns[0])) if has_names else None
    columns = tidy_names([header[at] for at in kept])
    if total := next((name for name in (*(rows or [])[-1:], columns[-1]) if is_total(name)), None):
        raise ValueError(f"the table ends with {total!r}: remove the row or column of totals")

    body = joined(table.columns[at] for at in kept)
    values, wrong = numbers(body, options)
    if wrong.any():
        column, row = divmod(int(wrong.argmax()), len(table))
        cell = cell_at(body, wrong.argmax())
        raise ValueError(
            f"the entry {quoted([cell])} in row {row + 1:,} of column {kept[column] + 1:,} "
            f"{fault_of(cell)}: correct it"
        )
    if np.isnan(values).any():
        if (absent := cells.matches(body, r"\x00")).any():
            raise ValueError(
                f"row {absent.argmax() % len(table) + 1:,} is shorter than the others: "
                "check that the file is complete, and that names with spaces are in quotes"
            )
        blanks = cells.blank(body)
        if blank is None:
            refuse_blanks(
                blanks.reshape(len(kept), -1).T,
                values[~blanks],
                lambda row, column: f"row {row + 1:,} of column {kept[column] + 1:,}",
            )
        values[blanks] = blank or 0
    others = {header[at] or str(at + 1): texts(table.columns[at]) for at in words if at}
    named = all(columns) and (has_names or not are_counters(columns))
    return values.reshape(len(kept), -1).T.copy(), rows, columns if named else None, others


def columns_in(table: Table, options: Options) -> dict[str, list[str]]:
    """Each column's cells, by its heading or its number."""
    table = _body(table, options, lambda _: True)
    header = table.names
    if twice := [name for name in header if header.count(name) > 1]:
        raise ValueError(f"several columns are headed {quoted(twice[:1])}: give each its own name")
    columns = (
        ["" if cell == "nan" and column.type != "string" else cell for cell in texts(column)]
        for column in table.columns
    )
    return dict(zip(header, map(tidy_names, columns), strict=True))


def _body(table: Table, options: Options, has_header: Callable[[Table], bool]) -> Table:
    """The table without its margins, footer and empty rows, and under its header if it has one."""
    table = without_footer(table.without_empty_margins(), options)
    if table.may_have_header and (has_header(table) if options.header is None else options.header):
        table = table.under_headings()
    if not len(table) or not table.columns:
        raise ValueError("there is a header, and no rows below it")
    if len(rows := filled_rows(table.columns)) == len(table):
        return table
    return replace(table, columns=[column.take(rows) for column in table.columns])


def _has_header(table: Table) -> bool:
    top, below = table.first_row, [column[1:] for column in table.head]
    if any(is_text(cell) and holds_amounts(rest) for cell, rest in zip(top, below, strict=True)):
        return True
    if not top[0] and all(top[1:]) and all(below[0]) and len(set(top)) == len(top):
        return True
    numeric = [at for at, cell in enumerate(top) if not is_text(cell)]
    first = [top[at] for at in numeric]
    rows = [list(row) for row in zip(*(below[at] for at in numeric), strict=True)]
    if _are_ids(first, rows):
        return True
    if _are_distinct_numbers(first) and 2 * sum(map(_are_distinct_numbers, rows)) < len(rows):
        raise unclear_header(top, "names or values")
    return False


def _numbers_name_rows(table: Table) -> bool:
    """Whether a first column of numbers is names or times, by its heading or its cells."""
    if table.header and any(table.header[1:]):
        heading = table.header[0]
        if is_label(heading) or (is_time(heading) and len(heading) > 1):
            return True
    return _are_ids(texts(table.columns[0]), table.head[1:])


def _are_ids(line: list[str], others: list[list[str]]) -> bool:
    """Whether the numbers in a row or column only count it, or stand beside zeros and ones."""
    if not _are_distinct_numbers(line):
        return False
    is_binary = {cell for other in others for cell in other} <= {"0", "1", ""}
    return is_binary or (len(line) > 3 and are_counters(line))


def _are_distinct_numbers(line: list[str]) -> bool:
    return len(set(line)) == len(line) > 2 and all(map(str.isdecimal, line))
