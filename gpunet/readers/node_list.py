"""A list of nodes, which adds those that have no edge, and gives the nodes attributes."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from gpunet.readers.cells import Cells, is_missing, is_number, is_text, texts
from gpunet.readers.cells.names import tidy_names
from gpunet.readers.cells.numerals import numbers
from gpunet.readers.cells.table import HEAD_ROWS, Table
from gpunet.readers.decoding import lines_of
from gpunet.readers.delimited.comments import without_comments
from gpunet.readers.delimited.delimiters import find_delimiter
from gpunet.readers.delimited.splitting import split
from gpunet.readers.headings import plain
from gpunet.readers.loading import load
from gpunet.readers.options import Options
from gpunet.readers.records import NodeList

_HEADINGS = ["id", "nodeid", "node", "nodes", "vertex", "name", "names", "label", "labels"]


def read_node_list(source: Any, nodes: Sequence[str]) -> NodeList:
    """Names as given, or from the column of a file or data frame that has most of the `nodes`."""
    is_file = isinstance(source, str | os.PathLike)
    if not (is_file or hasattr(source, "columns")):
        return NodeList(tidy_names([str(name) for name in source]), {})
    known = set(nodes)
    try:
        table: Any = load(source, Options(split=partial(_table_of_nodes, known)))
        if not (isinstance(table, Table) and len(table.without_empty_margins())):
            raise ValueError("there is no table of nodes")
    except ValueError as error:
        raise ValueError(f"in the node list{f' {source}' * is_file}: {error}") from error

    return _listed(table.without_empty_margins(), known)


def _listed(table: Table, known: set[str]) -> NodeList:
    headings = table.header or table.first_row
    key = max(range(len(headings)), key=lambda at: _fit(table.columns[at], headings[at], known))
    if table.may_have_header and _has_header(table, key, known):
        table = table.under_first_row()
    headings = table.header or [f"column {at + 1}" for at in range(len(headings))]
    others = (at for at, heading in enumerate(headings) if at != key and heading)
    return NodeList(_names(table.columns[key]), {headings[at]: _values(table, at) for at in others})


def _table_of_nodes(known: set[str], text: str) -> Table:
    """The cells of a text whose lines may each be one name, with spaces in it."""
    text, _ = without_comments(text, Options())
    lines = list(islice(lines_of(text), HEAD_ROWS))
    delimiter = find_delimiter(lines)
    words = [line.split() for line in lines if line.strip()]
    starts_with_nodes = 2 * sum(row[0] in known for row in words) > len(words)
    if delimiter == " " and (not starts_with_nodes or any(" ".join(w) in known for w in words)):
        delimiter = "\t"  # The spaces are inside names.
    return Table(split(text, delimiter), may_have_header=True)


def _names(cells: Cells) -> list[str]:
    """The names in a column, of which the first may be a heading."""
    names = texts(cells)
    return tidy_names(names[:1]) + tidy_names(names[1:])


def _fit(cells: Cells, heading: str, known: set[str]) -> tuple[bool, int, int]:
    """How well a column names the nodes. Row numbers match numbered nodes by chance."""
    names = _names(cells)
    shared = len(known.intersection(names))
    rank = _HEADINGS[::-1].index(plain(heading)) if plain(heading) in _HEADINGS else -1
    is_key = len(set(names) - {""}) == len(names) - names.count("")
    if not heading and not any(map(is_text, names)):
        shared -= 1
    return is_key or rank >= 0, max(shared, 0), rank


def _has_header(table: Table, key: int, known: set[str]) -> bool:
    """Whether the first row names no node, and stands apart from the rows below it."""
    top = table.first_row
    if any(plain(cell) in _HEADINGS for cell in top) or not top[key]:
        return True
    if top[key] in known or len(table) == 1:
        return False
    if is_text(top[key]) and not any(map(is_text, table.head[key][1:])):
        return True
    others = [texts(cells) for at, cells in enumerate(table.columns) if at != key]
    return any(is_text(cells[0]) and cells[0] not in cells[1:] for cells in others)


def _values(table: Table, column: int) -> Iterable[Any]:
    """A column as numbers if it holds only those, and otherwise as text."""
    cells = texts(table.columns[column])
    if not any(cell[:1] == "0" and cell[1:2].isdecimal() and is_number(cell) for cell in cells):
        with suppress(ValueError):  # 1,234 may be either of two numbers, so it stays text.
            values, wrong = numbers(table.columns[column], Options())
            if not wrong.any():
                return values
    return [None if is_missing(cell) else cell for cell in cells]
