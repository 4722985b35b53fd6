"""Lines of ``row column value``, with nodes numbered from 1, as in Pajek and DL."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpunet._core.aliases import Floats
from gpunet.readers.cells import Cells, blank, cell_at
from gpunet.readers.cells.names import plain_ids
from gpunet.readers.cells.numerals import numbers
from gpunet.readers.delimited.splitting import split
from gpunet.readers.messages import quoted
from gpunet.readers.options import Options

Entries = tuple[NDArray[np.int32], NDArray[np.int32], Floats | None]


def read_coordinates(
    text: str, shape: tuple[int, int], options: Options, *, default: float = np.nan
) -> Entries:
    """Rows and columns counted from 0, and the values if any; a line with none has `default`."""
    if not text or text.isspace():
        return np.empty(0, np.int32), np.empty(0, np.int32), None
    columns = split(text, " ")
    if len(columns) < 2:
        raise ValueError("each edge needs two node numbers: the file may be cut short")
    rows, cols = (
        _node_indices(column, n, options) for column, n in zip(columns, shape, strict=False)
    )
    if len(columns) == 2:
        return rows, cols, None
    values = _values(columns[2], options)
    if np.isnan(values).any():
        values[blank(columns[2])] = default
    return rows, cols, values


def read_lists(text: str, shape: tuple[int, int], options: Options) -> Entries:
    """The same from lines that each have a node and then its neighbours."""
    lines = filter(None, map(str.split, text.split("\n")))
    pairs = "".join(f"{node} {other}\n" for node, *others in lines for other in others)
    return read_coordinates(pairs, shape, options)


def read_stream(text: str, options: Options) -> Floats:
    """Numbers that are parted by spaces or lines alike."""
    if not text or text.isspace():
        return np.empty(0)
    return _values(split(text.replace("\t", "\n").replace(" ", "\n"), " ")[0], options)


def _values(cells: Cells, options: Options) -> Floats:
    """The numbers in `cells`, none of which may be text."""
    values, wrong = numbers(cells, options)
    if wrong.any():
        raise ValueError(f"the weight {_first(cells, wrong)} is not a number: correct it")
    return values


def _node_indices(cells: Cells, n: int, options: Options) -> NDArray[np.int32]:
    """Node numbers from 1 to `n`, as indices from 0."""
    values: Any = plain_ids(cells)
    if values is None:
        values, _ = numbers(cells, options)
        values[values != np.rint(values)] = np.nan
    if (wrong := ~((values >= 1) & (values <= n))).any():
        raise ValueError(
            f"{_first(cells, wrong)} is not a node number from 1 to {n:,}: "
            "check the declared size, and that the file is complete"
        )
    return np.asarray(values, np.int32) - 1


def _first(cells: Cells, chosen: NDArray[np.bool_]) -> str:
    return quoted([cell_at(cells, chosen.argmax())])
