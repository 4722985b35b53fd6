"""A matrix just as NumPy, pandas or R saves it, read as one run of cells.

A table of thousands of columns is slow to read one column at a time. This shortcut takes only what
`tables` would read in the same way, and leaves it every doubt and every fault.
"""

from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa

from gpunet.readers.cells import Cells, is_number, is_text, joined, texts, to_numpy
from gpunet.readers.cells.names import tidy_names
from gpunet.readers.delimited.splitting import cells_in_order, rows
from gpunet.readers.headings import is_total
from gpunet.readers.reading import Reading, parsing
from gpunet.readers.records import Matrix
from gpunet.readers.text import Text

_LEAST_NODES = 16  # A smaller square could be an edge list.


def read_plain_matrix(text: Text, reading: Reading) -> Matrix | None:
    """The matrix in `text`, if it is all numbers, with no labels or the same ones on both sides."""
    shapes_table = reading.delimiter or reading.decimal or reading.footer or reading.picks_columns
    if shapes_table or reading.header is not None or reading.layout == "edges":
        return None
    lines = list(islice(text.lines(), 2))
    delimiter = next((mark for mark in "\t," if mark in lines[0]), " ")
    if len(lines) < 2 or lines[0].count(delimiter) < _LEAST_NODES:
        return None
    with parsing("text"):
        top, below = (next(rows([line], delimiter), []) for line in lines)
    with suppress(pa.ArrowInvalid):
        if len(top) > _LEAST_NODES and (not top[0] or is_text(top[0])) and top[1:2] == below[:1]:
            return _labelled(text.below(1), delimiter, top[1:])
        could_be_labels = all(map(str.isdecimal, top[1:])) and len(set(top[1:])) == len(top) - 1
        if len(top) > _LEAST_NODES and all(map(is_number, top)) and not could_be_labels:
            return _square(cells_in_order(text, delimiter, len(top)), len(top))
    return None


def _labelled(body: Text, delimiter: str, labels: list[str]) -> Matrix | None:
    n, names = len(labels), tidy_names(labels)
    cells = cells_in_order(body, delimiter, n + 1)
    if len(cells) != n * (n + 1) or len(set(names) - {""}) < n or is_total(names[-1]):
        return None
    lines = [cells[start : start + n + 1] for start in range(0, len(cells), n + 1)]
    if texts(joined(line[:1] for line in lines)) != labels:
        return None
    return _square(joined(line[1:] for line in lines), n, names)


def _square(cells: Cells, n: int, names: list[str] | None = None) -> Matrix | None:
    return Matrix(to_numpy(cells, np.float64).reshape(n, n), names) if len(cells) == n * n else None
