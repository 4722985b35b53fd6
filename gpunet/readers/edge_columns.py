"""Which row of an edge list is its header, and which columns are its ends and its weight."""

import re
from dataclasses import replace

from .cells import ABSENT, is_number, is_text, matches, texts
from .comments import commented_header
from .headings import choose_weight, find_ends, find_named, is_label, is_time, is_weight, plain
from .names import tidy_names
from .reading import Reading, option, quoted
from .table import Table

_SAMPLE_ROWS = 20_000
# Dates, clock times, and Unix times since 1985 in seconds or milliseconds.
_MOMENT = re.compile(r"\d+[-/.]\d+[-/.]\d+.*|\d+:\d\d.*|([5-9]|1\d)\d{8}(\d{3})?(\.\d+)?")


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
    if len(names) > first + 2 and (is_time(names[first]) or _nodes_come_second(table, first)):
        raise ValueError(
            f"the first column, which starts with {quoted(table.head[first][:1])}, looks "
            "like a time or a row number, as in a contact list: name the two columns of nodes "
            f"with {option('columns', f'{first + 2} {first + 3}')}, or with "
            f"{option('columns', f'{first + 1} {first + 2}')} if it does hold nodes"
        )
    for column in first, first + 1:
        cells = table.head[column]
        fractions = all(is_number(cell) for cell in cells if cell) and any(
            re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in cells
        )
        if fractions or is_weight(names[column]) or is_time(names[column]):
            raise ValueError(
                f"the table is not a square matrix ({len(table):,} rows, {len(names):,} columns), "
                f"and column {names[column]!r} does not look like nodes: check that the file is "
                f"complete, or name an edge list's nodes with {option('columns', 'FROM TO')}"
            )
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


def holds_times(cells: list[str]) -> bool:
    """Whether these cells look like dates, clock times or Unix times."""
    return any(cells) and all(_MOMENT.fullmatch(cell) for cell in cells if cell)


def is_row_index(table: Table, column: int) -> bool:
    """Whether a column is the row names that R and pandas save without a heading."""
    if column or table.header is None:
        return False
    return bool(re.fullmatch(r"(unnamed\d+|indexlevel\d+)?", plain(table.header[0])))


def _starts_with_header(table: Table, reading: Reading) -> bool:
    if reading.header is not None:
        return reading.header
    top = table.first_row
    if not any(map(is_text, top)):
        return not top[0] and all(top[1:]) and len(top) > 2 and all(table.head[0][1:])
    if find_ends(top, short=False) and not any(map(is_number, top)):
        return True
    names = [cell for cell in top[:2] if cell]
    pattern = f"^({'|'.join(map(re.escape, names))})$"
    if names and any(matches(column[1:], pattern).any() for column in table.columns[:2]):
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
    raise ValueError(
        f"the first row ({quoted(top)}) could be a header or an edge, as its names occur "
        "nowhere else: say which with --header or --no-header"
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
    return bool(filled) and 2 * sum(map(is_text, filled)) <= len(filled)


def _nodes_come_second(table: Table, first: int) -> bool:
    """Whether the two columns after `first` are more alike than `first` and its neighbour."""
    a, b, c = (tidy_names(texts(cells[:_SAMPLE_ROWS])) for cells in table.columns[first:][:3])
    if holds_times(a) and not holds_times(b):
        return True
    if not any(map(is_text, a[:50])) and all(map(is_text, filter(None, b[:50] + c[:50]))):
        return any(c)
    times, left, right = set(a), set(b), set(c)
    if len(times) < 2 or sum(x == y != "" for x, y in zip(b, c, strict=True)) > len(a) // 1000:
        return False
    alike = _overlap(left, right)
    if 2 * len(times & (left | right)) < len(times):
        return alike >= 0.2 and alike > _overlap(times, left)
    # With this many rows, weights that ranged over the ids would often equal their neighbour.
    return alike > 0.7 and len(a) > 10 * len(left)


def _overlap(a: set[str], b: set[str]) -> float:
    return len(a & b) / len(a | b)
