"""Columns of cells, held by Arrow, read as numbers or as the names of nodes.

Nothing here hands Arrow a Python or NumPy value, or calls its ``to_numpy``: either would make it
import pandas, which takes longer than reading most files.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .reading import Reading, option

Cells: TypeAlias = Any  # A pyarrow.ChunkedArray of numbers or strings, without nulls.

ABSENT = "\0"  # Pads a row that ends early. No text that we accept holds it.
_BLANK = r"^\x00?$"
_MISSING = r"(?i)^(na|n/a|nan|null|none|<na>|#n/a|\?|\.|-+|–|—)$"
_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
_NUMBER_IN_ANY_STYLE = re.compile(
    r"[-+−]?((\d+([.,'\xa0\u202f]\d{3})*([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|inf)"
)
_WHOLE_AS_FLOAT = re.compile(r"\d+\.0+|\d(\.\d+)?[eE]\+[01]?\d")


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with a decimal point or a decimal comma."""
    return _NUMBER_IN_ANY_STYLE.fullmatch(cell.lower()) is not None


def is_text(cell: str) -> bool:
    """Whether a cell is neither a number, nor blank, nor a mark for a missing value."""
    return cell not in ("", ABSENT) and not is_number(cell) and not re.match(_MISSING, cell)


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
    return [cell.strip(ABSENT) for cell in cells.cast(pa.string()).to_pylist()]


def matches(cells: Cells, pattern: str) -> NDArray[np.bool_]:
    """Which cells are strings that hold `pattern`."""
    if cells.type != pa.string():
        return np.zeros(len(cells), bool)
    return _numpy(pc.match_substring_regex(cells, pattern), np.uint8).view(bool)


def blank(cells: Cells) -> NDArray[np.bool_]:
    """Which cells are empty."""
    if cells.type != pa.string():
        return np.zeros(len(cells), bool)
    return ~_numpy(pc.binary_length(pc.ascii_trim(cells, ABSENT)), np.int32).astype(bool)


def numbers(cells: Cells, reading: Reading) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The cells' values, NaN where there is none; and which cells are text that is no number."""
    if reading.delimiter == ";" and reading.decimal is None:
        _check_points(cells)
    if cells.type != pa.string() or reading.decimal != "comma":
        with suppress(pa.ArrowInvalid):
            return _numpy(cells, np.float64), np.zeros(len(cells), bool)

    if (reading.decimal or _decimal_mark(cells)) == "comma":
        cells = pc.replace_substring(_ungrouped(cells, "."), ",", ".")
    else:
        cells = _ungrouped(cells, ",")
    cells = pc.replace_substring(cells, "−", "-")
    valid = pc.match_substring_regex(cells, _NUMBER)
    is_valid = _numpy(valid, np.uint8).view(bool)
    values = np.full(len(cells), np.nan)
    values[is_valid] = _numpy(cells.filter(valid), np.float64)
    rest = cells.filter(pc.invert(valid))
    true, false = matches(rest, "(?i)^true$"), matches(rest, "(?i)^false$")
    values[~is_valid] = np.select([true, false], [1, 0], np.nan)
    wrong = np.zeros(len(cells), bool)
    wrong[~is_valid] = ~(true | false | matches(rest, _BLANK) | matches(rest, _MISSING))
    return values, wrong


def _decimal_mark(cells: Cells) -> str:
    """Tell 1,5 and 1.234,5 from 1.5 and 1,234.5, by any one cell that only reads one way."""
    with_comma = cells.filter(pc.match_substring(cells, ","))
    with_comma = with_comma.filter(pc.match_substring_regex(with_comma, r"^[^a-zA-Z]*(?i:e.\d+)?$"))
    if not len(with_comma) or matches(with_comma, r",\d{3}[.,]").any():
        return "point"
    if not matches(with_comma, r"^[-+−]?[1-9]\d{0,2},\d{3}$").all():
        return "comma"
    if matches(cells, r"^[-+−]?(0?\.\d|\d+\.(\d{1,2}|\d{4,})$)").any():
        return "point"
    raise _unclear(with_comma[0].as_py())


def _check_points(cells: Cells) -> None:
    """Where semicolons part the cells, 1.234 among whole numbers may be over a thousand."""
    grouped = matches(cells, r"^[-+−]?[1-9]\d{0,2}\.\d{3}$")
    if not grouped.any() or (matches(cells, r"\d[.,]\d") & ~grouped).any():
        return
    if matches(cells, r"^[1-9]\d{0,2}$").any():
        raise _unclear(cells[int(grouped.argmax())].as_py())


def _unclear(cell: str) -> ValueError:
    return ValueError(
        f"the mark in {cell!r} could be for decimals or for thousands: "
        f"name the decimal mark with {option('decimal')}"
    )


def _ungrouped(cells: Cells, mark: str) -> Cells:
    """Cells without the marks between thousands. A `mark` anywhere else spoils the number."""
    marks = rf"[{mark} '\x{{a0}}\x{{202f}}]"
    if not matches(cells, marks).any():
        return cells
    grouped = pc.match_substring_regex(cells, rf"^[-+−]?[1-9]\d{{0,2}}({marks}\d{{3}})+([.,]\d*)?$")
    spoilt = pc.replace_substring_regex(cells, rf"(\d)[{mark}]", r"\1?")
    return pc.if_else(grouped, pc.replace_substring_regex(cells, marks, ""), spoilt)


def encode_names(cells: Cells) -> tuple[NDArray[np.int32], list[str]]:
    """The distinct names in sorted order, and each cell's index among them, or -1 if blank.

    Sorting makes a network, and so its shuffles under a seed, independent of the order of rows.
    """
    encoded = pc.dictionary_encode(cells).combine_chunks()
    spellings = texts(encoded.dictionary)
    if cells.type != pa.string():
        spellings = ["" if name == "nan" else name for name in spellings]
    spellings = tidy_names(spellings)
    distinct = set(spellings) - {""}
    names = sorted(distinct)
    if all(map(str.isdecimal, names)):
        names.sort(key=len)
    index = dict(zip(names, range(len(names)), strict=True)) | {"": -1}
    codes = np.fromiter(map(index.__getitem__, spellings), np.int32, len(spellings))
    return codes[_numpy(pa.chunked_array([encoded.indices]), np.int32)], names


def tidy_names(names: Sequence[str]) -> list[str]:
    """Names without the differences that only saving makes: spaces, accents and 7.0 for 7."""
    names = [name.strip() if name.isascii() else _composed(name) for name in names]
    if all(name.isdecimal() or not name or _is_whole_float(name) for name in names):
        return [name if name.isdecimal() or not name else str(int(Decimal(name))) for name in names]
    return names


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\xa0", " ").replace("\ufeff", "").strip()


def _is_whole_float(name: str) -> bool:
    return _WHOLE_AS_FLOAT.fullmatch(name) is not None and float(name).is_integer()


def _numpy(cells: Cells, dtype: Any) -> NDArray[Any]:
    chunks = cells.cast(pa.from_numpy_dtype(dtype), safe=False).chunks
    return np.concatenate([np.empty(0, dtype), *(np.from_dlpack(c) for c in chunks if len(c))])
