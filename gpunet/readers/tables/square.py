"""The square of cells that holds a table's matrix, and the weights in it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpunet._core.aliases import Floats
from gpunet._core.text import counted
from gpunet.readers.cells import Cells, blank, cell_at, joined, matches, vague
from gpunet.readers.cells.numerals import fault_of, numbers
from gpunet.readers.headings import is_total
from gpunet.readers.messages import option, quoted
from gpunet.readers.options import Options
from gpunet.readers.records import Matrix, numbered, pair


@dataclass(frozen=True)
class Square:
    """The weights of a table: `rows` of `columns`, with the diagonal on the diagonal.

    `certain` says that rows and columns bear the same labels, as in no edge list.
    `under_numbers` says that the only labels are a first row of numbers, which may be an edge.
    """

    columns: list[Cells]
    rows: NDArray[np.intp]
    nodes: Sequence[str] | None = None
    certain: bool = False
    under_numbers: bool = False

    def grid(self, cells: NDArray[Any]) -> NDArray[Any]:
        """One value for each cell of the joined columns, laid out as the matrix."""
        grid = cells.reshape(len(self.columns), -1).T
        return grid if len(self.rows) == len(grid) else grid[self.rows]

    def diagonal(self) -> set[str]:
        """The distinct cells on the diagonal."""
        return set(map(cell_at, self.columns, self.rows))


def read_square(square: Square, options: Options) -> Matrix:
    """The matrix of a square of cells, in which a blank is 0 unless missing values stay NaN."""
    cells = joined(square.columns)
    values, wrong = map(square.grid, numbers(cells, options))
    nodes = square.nodes or numbered(len(values))
    if square.nodes and is_total(nodes[-1]):
        raise ValueError(f"the matrix ends with {nodes[-1]!r}: remove the row and column of totals")
    np.fill_diagonal(wrong, False)
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        cell = cell_at(square.columns[column], square.rows[row])
        where = pair(nodes, row, column)
        raise ValueError(f"the entry {quoted([cell])} for {where} {fault_of(cell)}: correct it")
    if np.isnan(values).any():
        absent = square.grid(matches(cells, r"\x00"))
        if absent[-1, :-1].any() and not absent[:-1].any():
            raise ValueError(
                f"the last row ends after {absent[-1].argmax():,} of {len(nodes):,} entries: "
                "the file is cut short; save it again"
            )
        if options.missing is None or not math.isnan(options.missing):
            _zero_blanks(values, square.grid(blank(cells)), options)
        dashes = square.grid(vague(cells)) & np.isnan(values)
        np.fill_diagonal(dashes, False)
        return Matrix(values, square.nodes, vague_gaps=bool(dashes.any()))
    return Matrix(values, square.nodes)


def _zero_blanks(values: Floats, blanks: NDArray[np.bool_], options: Options) -> None:
    """Ask if the file has another way to write 0, since pandas writes NaN as a blank."""
    gaps = int(np.triu(blanks & blanks.T, 1).sum()) if options.missing is None else 0
    found = counted(gaps, "blank pair")
    cure = f"if they could not be observed, give {option('missing', math.nan)}"
    if gaps and np.count_nonzero(values == 0) > np.count_nonzero(values.diagonal() == 0):
        raise ValueError(
            f"found {found} beside weights of 0: {cure}; if they are 0, give {option('missing', 0)}"
        )
    if 0 < 2 * gaps < math.comb(len(values), 2):
        options.notes.changes.append(f"took {found} for 0 ({cure})")
    values[blanks] = 0


def filled_rows(columns: list[Cells]) -> NDArray[np.intp]:
    """The rows that are not empty. The first column mostly shows that none is."""
    filled = ~blank(columns[0])
    return np.flatnonzero(filled if filled.all() else filled_cells(columns).any(axis=1))


def filled_cells(columns: list[Cells]) -> NDArray[np.bool_]:
    """Which cells are not blank, by row and column."""
    return ~blank(joined(columns)).reshape(len(columns), -1).T
