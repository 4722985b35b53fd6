"""The square of cells that holds a table's matrix, and the weights in it."""

import math
from collections.abc import Callable, Sequence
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
    """The matrix of a square of cells, in which a blank is 0 or NaN."""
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
        blanks = square.grid(blank(cells))
        if options.missing is None:
            _check_blanks(values, blanks, nodes)
        if options.missing is None or not math.isnan(options.missing):
            values[blanks] = 0
        dashes = square.grid(vague(cells)) & np.isnan(values)
        np.fill_diagonal(dashes, False)
        return Matrix(values, square.nodes, vague_gaps=bool(dashes.any()))
    return Matrix(values, square.nodes)


def _check_blanks(values: Floats, blanks: NDArray[np.bool_], nodes: Sequence[str]) -> None:
    """`refuse_blanks`, but not those of the diagonal or of a whole triangle."""
    lower = np.tri(len(values), k=-1, dtype=bool)
    stated = np.zeros_like(lower)
    for triangle in lower, lower.T:
        if not blanks[triangle].all():
            stated |= triangle
    refuse_blanks(blanks & stated, values[stated & ~blanks], lambda i, j: pair(nodes, i, j))


def refuse_blanks(gaps: NDArray[np.bool_], weights: Floats, named: Callable[..., str]) -> None:
    """Raise if a matrix has blanks that may be 0, as people type it, or NaN, as pandas saves it."""
    # Among mere ticks a blank is no edge, or the network would say nothing.
    if gaps.any() and not (weights == 1).all():
        first = named(*divmod(gaps.argmax(), gaps.shape[1]))
        raise ValueError(
            f"found {counted(int(gaps.sum()), 'blank cell')}, as for {first}: if a blank is no "
            f"edge, give {option('missing', 0)}; if the pair could not be observed, give "
            f"{option('missing', math.nan)}"
        )


def filled_rows(columns: list[Cells]) -> NDArray[np.intp]:
    """The rows that are not empty. The first column mostly shows that none is."""
    filled = ~blank(columns[0])
    return np.flatnonzero(filled if filled.all() else filled_cells(columns).any(axis=1))


def filled_cells(columns: list[Cells]) -> NDArray[np.bool_]:
    """Which cells are not blank, by row and column."""
    return ~blank(joined(columns)).reshape(len(columns), -1).T
