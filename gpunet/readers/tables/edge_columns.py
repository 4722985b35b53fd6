"""Which columns of an edge list are its ends and its weight."""

import re

from gpunet.readers.cells import holds_amounts, matches
from gpunet.readers.cells.table import Table
from gpunet.readers.headings import choose_weight, find_ends, find_named, is_weight, plain
from gpunet.readers.reading import Reading, option
from gpunet.readers.tables.first_columns import check_first_columns, holds_times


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
    numeric = [at for at in others if holds_amounts(table.sample(at))]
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
    if weight is None and not reading.unweighted:
        _check_truths(table, others)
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
    if column or table.header is None or not any(table.header[:2]):
        return False
    return bool(re.fullmatch(r"(unnamed\d+|indexlevel\d+)?", plain(table.header[0])))


def _check_truths(table: Table, columns: list[int]) -> None:
    """Refuse to count every row as an edge when a column may say that some are not."""
    for at in columns:
        if set(map(plain, table.sample(at))) <= {"true", "false"} and all(
            matches(table.columns[at], f"(?i)^{truth}$").any() for truth in ("true", "false")
        ):
            name = column_names(table)[at]
            raise ValueError(
                f"column {name!r} may say which pairs are edges: use it with "
                f"{option('weight', name)}, or count every row with {option('weight', 'none')}"
            )
