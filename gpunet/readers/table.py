"""A table of cells, before it is known to be an edge list or a matrix."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from .cells import Cells, blank, texts

HEAD_ROWS = 60


@dataclass(frozen=True)
class Table:
    """Columns of equal length, from text, a spreadsheet or a data frame.

    `header` is set if the headings are known. If they are not and `may_have_header`, they may
    still be the first row. `comments` are the comment lines above the table.
    """

    columns: list[Cells]
    header: list[str] | None = None
    may_have_header: bool = False
    comments: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @cached_property
    def head(self) -> list[list[str]]:
        """The first cells of each column."""
        return [texts(column[:HEAD_ROWS]) for column in self.columns]

    @property
    def first_row(self) -> list[str]:
        """The first cell of each column."""
        return [cells[0] for cells in self.head]

    def is_empty(self, column: int) -> bool:
        """Whether a column has neither a heading nor a value."""
        if any(self.head[column]) or (self.header and self.header[column]):
            return False
        return bool(blank(self.columns[column]).all())

    def under_first_row(self) -> Self:
        """The table with its first row as the header."""
        rest = [column[1:] for column in self.columns]
        return replace(self, columns=rest, header=self.first_row, may_have_header=False)

    def without_empty_margins(self) -> Self:
        """The table without the empty columns on its left and right."""
        start, stop = 0, len(self.columns)
        while start < stop and self.is_empty(start):
            start += 1
        while start < stop and self.is_empty(stop - 1):
            stop -= 1
        if stop - start == len(self.columns):
            return self
        header = self.header and self.header[start:stop]
        return replace(self, columns=self.columns[start:stop], header=header)
