"""Columns of cells, held by Arrow.

The readers of text never hand Arrow a Python or NumPy value, or call its ``to_numpy``: either
would make it import pandas, which takes longer than reading most files.
"""

import re
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpunet.readers.threads import in_parts

Cells: TypeAlias = Any  # A pyarrow.ChunkedArray of numbers or strings, without nulls.

ABSENT = "\0"  # Pads a row that ends early. No text that we accept holds it.
MISSING = r"(?i)^(na|n/a|nan|null|none|<na>|#n/a|\?|\.|-+|–|—)$"
_MISSING = re.compile(MISSING)
_NUMBER_IN_ANY_STYLE = re.compile(
    r"[-+−]?((\d+([.,'\xa0\u202f]\d{3})*(\.\d*|,\d+)?|[.,]\d+)(e[-+]?\d+)?|inf)"
)


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with a decimal point or a decimal comma."""
    return cell.isdecimal() or _NUMBER_IN_ANY_STYLE.fullmatch(cell.lower()) is not None


def is_text(cell: str) -> bool:
    """Whether a cell is no number, blank, truth value or mark for a missing value."""
    return not (is_number(cell) or cell.lower() in ("", "true", "false") or _MISSING.match(cell))


def holds_amounts(cells: list[str]) -> bool:
    """Whether cells are mostly numbers or marks for missing ones; a typo hides no weight."""
    filled = [cell.strip("%$€£ ") for cell in cells if cell]
    words = sum(is_text(cell) or cell.lower() in ("true", "false") for cell in filled)
    return bool(filled) and 2 * words <= len(filled)


def joined(columns: Iterable[Cells]) -> Cells:
    """Columns end to end: as numbers if all of them are, and as strings otherwise."""
    columns = list(columns)
    kinds = {column.type for column in columns}
    if len(kinds) > 1:
        kind = pa.string() if pa.string() in kinds else pa.float64()
        columns = [column.cast(kind, safe=False) for column in columns]
    return pa.chunked_array([c for column in columns for c in column.chunks], columns[0].type)


def texts(cells: Cells) -> list[str]:
    """Cells as Python strings."""
    strings: list[str] = pc.ascii_trim(cells.cast(pa.string()), ABSENT).to_pylist()
    return strings


def matches(cells: Cells, pattern: str) -> NDArray[np.bool_]:
    """Which cells are strings that hold `pattern`."""
    if cells.type != pa.string():
        return np.zeros(len(cells), bool)
    return to_numpy(cells, np.uint8, lambda part: pc.match_substring_regex(part, pattern)).view(
        bool
    )


def blank(cells: Cells) -> NDArray[np.bool_]:
    """Which cells are empty."""
    if cells.type != pa.string():
        return np.zeros(len(cells), bool)
    lengths = to_numpy(cells, np.int32, lambda part: pc.binary_length(pc.ascii_trim(part, ABSENT)))
    return ~lengths.astype(bool)


def to_numpy(
    cells: Cells, dtype: Any, convert: Callable[[Any], Any] = lambda part: part
) -> NDArray[Any]:
    """A copy of the cells as `dtype`. If given, `convert` is first applied to each part of them."""
    values, kind = np.empty(len(cells), dtype), pa.from_numpy_dtype(dtype)

    def fill(part: slice) -> None:
        values[part] = np.from_dlpack(convert(one_array(cells[part])).cast(kind, safe=False))

    in_parts(fill, len(cells))
    return values


def one_array(cells: Cells) -> Any:
    """The cells as an Arrow array in one piece."""
    return cells.chunk(0) if cells.num_chunks == 1 else pa.concat_arrays(cells.chunks)


def buffers(strings: Any) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Where each of an Arrow array's strings starts and the last ends, and their bytes."""
    _, offsets, data = strings.buffers()
    starts = np.frombuffer(offsets, np.int32)[strings.offset :][: len(strings) + 1]
    return starts - starts[0], np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]]


def from_buffers(starts: NDArray[np.int32], chars: Any) -> Any:
    """The Arrow array of strings with these `buffers`."""
    return pa.StringArray.from_buffers(len(starts) - 1, pa.py_buffer(starts), pa.py_buffer(chars))


def from_strings(strings: Iterable[str]) -> Any:
    """The Arrow array of these strings."""
    encoded = list(map(str.encode, strings))
    return from_buffers(np.array([0, *accumulate(map(len, encoded))], np.int32), b"".join(encoded))


def from_integers(values: NDArray[np.int32]) -> Any:
    """The Arrow array of these integers."""
    return pa.Array.from_buffers(pa.int32(), len(values), [None, pa.py_buffer(values)])


def has_any(cells: Cells, names: list[str]) -> bool:
    """Whether any cell is spelt as one of `names`."""
    wanted = from_strings(names)
    parts = cells[:1000], cells[1000:]  # A name that recurs mostly does so soon.
    return any(
        to_numpy(part, np.uint8, lambda a: pc.is_in(a.cast(pa.string()), wanted)).any()
        for part in parts
    )
