"""A square of plain numbers, read as one run of cells: thousands of columns are slow one by one."""

import re

import numpy as np
import pyarrow as pa

from gpunet.readers.cells import to_numpy
from gpunet.readers.delimited.splitting import cells_in_order
from gpunet.readers.reading import Reading
from gpunet.readers.records import Matrix
from gpunet.readers.text import Text

# A narrower square could be an edge list.
_LEAST_NODES = 16


def read_bare_matrix(text: Text, reading: Reading) -> Matrix | None:
    """The matrix in `text`, or None unless it has only numbers and no other reading."""
    if (
        reading.header
        or reading.layout == "edges"
        or reading.delimiter
        or reading.decimal
        or reading.picks_columns
        or reading.footer
    ):
        return None
    line = next(text.lines()).strip()
    delimiter = "," if "," in line else " "
    top = line.split("," if "," in line else None)
    if len(top) < _LEAST_NODES or not re.fullmatch(
        r"[-+.\deE,]*|[-+.\deE \t]*", line.replace(", ", ",")
    ):
        return None
    if all(map(str.isdecimal, map(str.strip, top[1:]))) and len(set(top[1:])) == len(top) - 1:
        return None  # These may be labels.
    try:
        values = to_numpy(cells_in_order(text, delimiter, len(top)), np.float64)
    except pa.ArrowInvalid:
        return None
    return Matrix(values.reshape(len(top), -1)) if len(values) == len(top) ** 2 else None
