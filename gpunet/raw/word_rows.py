"""Words in a table of sightings: truth values, and rows such as the site of each gathering."""

from dataclasses import replace
from itertools import compress

import numpy as np
from pyarrow.compute import replace_substring_regex

from gpunet.raw.vocabulary import means
from gpunet.readers.cells import Cells, cell_at, holds_amounts
from gpunet.readers.cells.numerals import numbers
from gpunet.readers.cells.table import Table
from gpunet.readers.options import Options

_SAMPLE = 20  # Columns, which are enough to tell a row of words.


def with_digits(table: Table) -> Table:
    """The table with 1 and 0 for true and false."""

    def digits(at: int, cells: Cells) -> Cells:
        if not {"true", "false"} & {cell.lower() for cell in table.sample(at)}:
            return cells
        cells = replace_substring_regex(cells, "(?i)^true$", "1")
        return replace_substring_regex(cells, "(?i)^false$", "0")

    return replace(table, columns=[digits(*column) for column in enumerate(table.columns)])


def without_word_rows(table: Table, options: Options) -> tuple[Table, list[list[str]]]:
    """The table with no row of words but its header, and the other such rows, labels first."""
    rows = {
        at: [cell_at(cells, at) for cells in table.columns] for at in _word_rows(table, options)
    }
    if table.may_have_header and options.header is not False and 0 in rows:
        top = [at for place, at in enumerate(rows) if at == place and _may_head(rows[at])]
        if not top:
            table = replace(table, may_have_header=False)
        else:
            del rows[max(reversed(top), key=lambda at: _likeness_to_names(rows[at]))]
    if rows:
        kept = np.delete(np.arange(len(table)), list(rows))
        table = replace(table, columns=[cells.take(kept) for cells in table.columns])
    return table, list(rows.values())


def _word_rows(table: Table, options: Options) -> list[int]:
    """The rows that have words in most of the columns of numbers."""
    has_numbers = (holds_amounts([cell or "0" for cell in cells]) for cells in table.head[1:])
    numeric = list(compress(table.columns[1:], has_numbers))
    sample = numeric[:: len(numeric) // _SAMPLE + 1]
    words = sum(numbers(cells, options)[1] for cells in sample)
    return np.flatnonzero(2 * words > max(len(sample), 2)).tolist()


def _may_head(row: list[str]) -> bool:
    """Whether a row could name the columns, and is not a few sites or dates over and over."""
    return 2 * len(set(row[1:])) >= len(row) or not means(row[0], "occasion")


def _likeness_to_names(row: list[str]) -> tuple[int, bool]:
    return len(set(row[1:])), not means(row[0], "occasion", "detail")
