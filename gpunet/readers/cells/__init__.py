"""Columns of cells, held by Arrow.

The readers of text never hand Arrow a Python or NumPy value, or call its ``to_numpy``: either
would make it import pandas, which takes longer than reading most files.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpunet.readers.threads import PART, in_threads

Cells: TypeAlias = Any  # A pyarrow.ChunkedArray of numbers or strings, without nulls.

ABSENT = "\0"  # Pads a row that ends early. No text that we accept holds it.
MISSING = r"(?i)^(na|n/a|nan|null|none|<na>|#n/a|\?|\.|-+|–|—)$"
# Unlike NA and NaN, these could as well stand for no edge.
_VAGUE = r"(?i)^(\x00?|none|\.|-+|–|—)$"
_MISSING = re.compile(MISSING)
_NUMBER_IN_ANY_STYLE = re.compile(
    r"[-+−]?((\d+([.,'\xa0\u202f]\d{3})*(\.\d*|,\d+)?|[.,]\d+)(e[-+]?\d+)?|inf)"
)


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with a decimal point or a decimal comma."""
    return cell.isdecimal() or _NUMBER_IN_ANY_STYLE.fullmatch(cell.lower()) is not None


def is_missing(cell: str) -> bool:
    """Whether a cell of words is blank, or has a mark that can only mean a missing value."""
    return cell in ("", "NA", "N/A", "NaN", "nan", "<NA>", "#N/A", "NULL", "?")


def is_text(cell: str) -> bool:
    """Whether a cell is no number, blank, truth value or mark for a missing value."""
    return not (is_number(cell) or cell.lower() in ("", "true", "false") or _MISSING.match(cell))


def holds_amounts(cells: list[str]) -> bool:
    """Whether cells are mostly numbers or marks for missing ones; a typo hides no weight."""
    filled = [cell.strip("%$€£ ") for cell in cells if cell]
    words = sum(is_text(cell) or cell.lower() in ("true", "false") for cell in filled)
    return bool(filled) and 2 * words <= len(filled)


def holds_marks(cells: Iterable[str]) -> bool:
    """Whether cells only say present or absent, with 1 and 0."""
    return set(cells) <= {"0", "1", "", "0.0", "1.0"}


def absent_cells(count: int) -> Any:
    """An Arrow array of this many cells, all `ABSENT`."""
    offsets = pa.py_buffer(np.arange(count + 1, dtype=np.int32))
    return pa.StringArray.from_buffers(count, offsets, pa.py_buffer(ABSENT.encode() * count))


def joined(columns: Iterable[Cells]) -> Cells:
    """Columns end to end: as numbers if all of them are, and as strings otherwise."""
    columns = list(columns)
    kinds = {column.type for column in columns}
    if len(kinds) > 1:
        kind = pa.string() if pa.string() in kinds else pa.float64()
        columns = [column.cast(kind, safe=False) for column in columns]
    return pa.chunked_array([c for column in columns for c in column.chunks], columns[0].type)


def as_strings(cells: Cells) -> Cells:
    """Cells as Arrow's strings."""
    return cells if cells.type == pa.string() else cells.cast(pa.string())


def texts(cells: Cells) -> list[str]:
    """Cells as Python strings."""
    strings: list[str] = pc.ascii_trim(as_strings(cells), ABSENT).to_pylist()
    return strings


def cell_at(cells: Cells, row: Any) -> str:
    """One cell as a Python string."""
    return texts(cells[row : row + 1])[0]


def matches(cells: Cells, pattern: str) -> NDArray[np.bool_]:
    """Which cells are strings that hold `pattern`."""
    if cells.type != pa.string():
        return np.zeros(len(cells), bool)
    return to_numpy(cells, np.uint8, lambda part: pc.match_substring_regex(part, pattern)) > 0


def blank(cells: Cells) -> NDArray[np.bool_]:
    """Which cells are empty."""
    if cells.type != pa.string():
        return np.zeros(len(cells), bool)
    absent = absent_cells(1)[0]  # Only the empty string sorts before it.
    return to_numpy(cells, np.uint8, lambda part: pc.less_equal(part, absent)).view(bool)


def vague(cells: Cells) -> NDArray[np.bool_]:
    """Which cells are blank, or have a mark such as a dash."""
    return matches(cells, _VAGUE)


def to_numpy(
    cells: Cells, dtype: Any, convert: Callable[[Cells], Cells] = lambda part: part
) -> NDArray[Any]:
    """A copy of the cells as `dtype`, after `convert` if that is given.

    Arrow's casts use one core each, so the cells are shared out in parts.
    """
    values, kind = np.empty(len(cells), dtype), pa.from_numpy_dtype(dtype)

    def fill(start: int) -> None:
        chunks = convert(cells[start : start + PART]).cast(kind, safe=False).chunks
        np.concatenate(list(map(np.from_dlpack, chunks)), out=values[start : start + PART])

    in_threads(fill, range(0, len(cells), PART), len(cells))
    return values
