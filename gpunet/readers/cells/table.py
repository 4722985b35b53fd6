"""A table of cells, before it is known to be an edge list or a matrix."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from gpunet.readers.cells import ABSENT, Cells, as_strings, blank, joined, texts
from gpunet.readers.messages import quoted

HEAD_ROWS = 60


@dataclass(frozen=True)
class Table:
    """Columns of equal length, from text, a spreadsheet or a data frame.

    `header` is set if the headings are known. If they are not and `may_have_header`, they may
    still be the first row. `comments` are the comment lines above the table. The format may
    say that it `lists_edges`, and that the `third_is_weight` of its columns. A line above it
    may give `counts`, of which the first is of the nodes.
    """

    columns: list[Cells]
    header: list[str] | None = None
    may_have_header: bool = False
    comments: tuple[str, ...] = ()
    lists_edges: bool = False
    third_is_weight: bool = False
    counts: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @cached_property
    def head(self) -> list[list[str]]:
        """The first cells of each column."""
        rows = min(len(self), HEAD_ROWS)
        tops = [as_strings(column.slice(0, rows)) for column in self.columns]
        cells = texts(joined(tops)) if tops else []  # One call, since a matrix has many columns.
        return [cells[at * rows : (at + 1) * rows] for at in range(len(tops))]

    @property
    def first_row(self) -> list[str]:
        """The first cell of each column."""
        return [cells[0] for cells in self.head]

    @property
    def names(self) -> list[str]:
        """Each column's heading, or its number."""
        header = self.header or [""] * len(self.columns)
        return [name or str(number) for number, name in enumerate(header, 1)]

    def sample(self, column: int) -> list[str]:
        """The first cells of a column that are not blank, however far down they start."""
        cells = self.head[column]
        if not any(cells) and len(self):
            cells = texts(
                self.columns[column][int(blank(self.columns[column]).argmin()) :][:HEAD_ROWS]
            )
        return list(filter(None, cells))

    def is_empty(self, column: int) -> bool:
        """Whether a column has neither a heading nor a value."""
        return not (self.sample(column) or (self.header and self.header[column]))

    def under_first_row(self) -> Self:
        """The table with its first row as the header."""
        rest = [column[1:] for column in self.columns]
        return replace(self, columns=rest, header=self.first_row, may_have_header=False)

    def under_headings(self) -> Self:
        """The same, with the heading that R's ``write.table`` leaves out above its row names."""
        table, top = self.under_first_row(), self.first_row
        if self.columns[-1][0].as_py() != ABSENT:
            return table
        names, last = table.head[0], table.head[-1]
        # Rows are also longer if their last number has a decimal comma, or a name the delimiter.
        is_index = len(set(names)) == len(names) and all(names) and all(last)
        if top[-2] and is_index and (len(top) > 4 or all(map(str.isdecimal, names))):
            return replace(table, header=["", *top[:-1]])
        raise ValueError(
            f"some rows have more cells than the header ({quoted(list(filter(None, top)))}): "
            "name each column, and put quotes around cells that hold the delimiter"
        )

    def without_empty_margins(self, *, right: bool = True) -> Self:
        """The table without the empty rows above it, and the empty columns on either side."""
        rows = enumerate(zip(*self.head, strict=True))
        if self.header is None and (above := next((at for at, row in rows if any(row)), 0)):
            rest = [column[above:] for column in self.columns]
            return replace(self, columns=rest).without_empty_margins(right=right)
        start, stop = 0, len(self.columns)
        while start < stop and self.is_empty(start):
            start += 1
        while right and start < stop and self.is_empty(stop - 1):
            stop -= 1
        if stop - start == len(self.columns):
            return self
        header = self.header and self.header[start:stop]
        return replace(self, columns=self.columns[start:stop], header=header)
