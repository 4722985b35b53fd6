"""Which row of an edge list is its header, and which columns are its ends and its weight."""

import re
from dataclasses import replace

from .cells import ABSENT, is_number, is_text, matches
from .comments import commented_header
from .first_columns import check_first_columns, holds_times
from .headings import choose_weight, find_ends, find_named, is_label, is_time, is_weight, plain
from .reading import Reading, option, quoted
from .table import Table


def with_header(table: Table, reading: Reading) -> Table:
    """The table with its header, if it has one, taken off its rows."""
    if table.may_have_header and _starts_with_header(table, reading):
        is_short = table.columns[-1][0].as_py() == ABSENT
        header, table = table.first_row, table.under_first_row()
        return replace(table, header=_widened(header, table)) if is_short else table
    if table.header is None and reading.header is not False:
        return replace(table, header=commented_header(table.comments, len(table.columns)))
    return table


def column_names(table: Table) -> list[str]:
    """Each column's heading, or its number."""
    header = table.header or [""] * len(table.columns)
    return [name or str(number) for number, name in enumerate(header, 1)]


def find_end_columns(table: Table, reading: Reading) -> tuple[int, int]:
    """The columns of sources and targets."""
    names = column_names(table)
    if reading.columns:
        source, target = (find_named(wanted, names, "column") for wanted in reading.columns)
        if source == target:
            raise ValueError("--columns needs two different columns: the source and the target")
        return source, target
    if ends := find_ends(names):
        return ends
    first = int(len(names) > 2 and is_row_index(table, 0))
    check_first_columns(table, first, names)
    return first, first + 1


def find_weight_column(
    table: Table, ends: tuple[int, int], third_is_weight: bool, reading: Reading
) -> int | None:
    """The column of weights. Some formats fix it: then `third_is_weight`."""
    names = column_names(table)
    others = [at for at in range(len(names)) if at not in ends and not is_row_index(table, at)]
    numeric = [at for at in others if _holds_amounts(table.sample(at))]
    if table.header is None:
        # Columns before the nodes are a contact list's times.
        numeric = [at for at in numeric if at > min(ends)]
        if third_is_weight and numeric == [2, 3]:
            numeric = [2]
        if len(numeric) > 3 and reading.weight is None:
            raise ValueError(
                f"the table is not a square matrix ({len(table):,} rows, {len(names):,} columns): "
                f"check that the file is complete, or give an edge list's {option('weight', 'N')}"
            )
    weight = choose_weight(names, numeric, "column", reading)
    if weight in ends:
        raise ValueError(
            f"column {names[weight]!r} holds nodes: give another --weight or --columns"
        )
    if weight is None or reading.weight is not None or is_weight(names[weight]):
        return weight
    if holds_times(table.sample(weight)):
        raise ValueError(
            f"column {names[weight]!r} looks like times: ignore it with "
            f"{option('weight', 'none')}, or use it with {option('weight', names[weight])}"
        )
    return weight


def is_row_index(table: Table, column: int) -> bool:
    """Whether a column is the row names that R and pandas save without a heading."""
    if column or table.header is None:
        return False
    return bool(re.fullmatch(r"(unnamed\d+|indexlevel\d+)?", plain(table.header[0])))


def _starts_with_header(table: Table, reading: Reading) -> bool:
    if reading.header is not None:
        return reading.header
    top = table.first_row
    if top == [str(at) for at in range(len(top))]:
        # These are the headings of a pandas frame that was given none, and also a likely edge.
        if len(table) > 1 and not any(map(is_number, table.head[0][1:])):
            return True
        if len(table) > 1 and all("." in cell for cell in table.head[-1][1:]):
            raise _header_or_edge(top)
    if not any(map(is_text, top)):
        return not top[0] and all(top[1:]) and len(top) > 2 and all(table.head[0][1:])
    if find_ends(top, short=False) and not any(map(is_number, top)):
        return True
    names = [cell for cell in top[:2] if cell]
    pattern = f"^({'|'.join(map(re.escape, names))})$"
    if names and any(matches(column[1:], pattern).any() for column in table.columns[:2]):
        return False
    if find_ends(top, short=False):
        return True
    if is_number(top[-1]) and not any(table.head[-1][1:]):
        return False
    over_numbers = [cells[0] for cells in table.head if _holds_amounts(cells[1:])]
    if over_numbers:
        return any(map(is_text, over_numbers[-1:])) or all(map(is_text, over_numbers[:2]))
    wanted = {plain(str(name)) for name in reading.columns or ()}
    numbered_pair = re.fullmatch(r"(\D{2,})[1a] \1[2b]", " ".join(map(plain, names)))
    usual = any(is_time(name) or is_weight(name) or is_label(name) for name in top if name[1:])
    if find_ends(top) or numbered_pair or usual or wanted & set(map(plain, top)):
        return True
    if any(map(is_number, top)) or commented_header(table.comments, len(top)):
        return False
    raise _header_or_edge(top)


def _header_or_edge(top: list[str]) -> ValueError:
    return ValueError(
        f"the first row ({quoted(top)}) could be a header or an edge: "
        "say which with --header or --no-header"
    )


def _widened(header: list[str], table: Table) -> list[str]:
    """The header over rows that are longer than it: R leaves out the heading of its row names."""
    index = table.head[0]
    if header[-2] and all(table.head[-1]) and index == [str(n + 1) for n in range(len(index))]:
        return ["", *header[:-1]]
    raise ValueError(
        f"some rows have more cells than the header ({quoted(list(filter(None, header)))}): "
        "name each column, and put quotes around cells that hold the delimiter"
    )


def _holds_amounts(cells: list[str]) -> bool:
    """Whether cells are mostly numbers or marks for missing ones; a typo hides no weight."""
    filled = [cell.strip("%$€£ ") for cell in cells if cell]
    words = sum(is_text(cell) or cell.lower() in ("true", "false") for cell in filled)
    return bool(filled) and 2 * words <= len(filled)
