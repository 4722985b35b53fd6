"""Cells read as the names of nodes."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpunet.readers.cells import Cells, buffers, from_integers, joined, texts, to_numpy
from gpunet.readers.compiled import is_large
from gpunet.readers.records import Numbers
from gpunet.readers.threads import in_parts

_WHOLE_AS_FLOAT = re.compile(r"\d+\.0+|\d(\.\d+)?[eE]\+[01]?\d")


def encode_names(columns: Sequence[Cells]) -> tuple[list[NDArray[np.int32]], Sequence[str]]:
    """Each cell's index, or -1 if it is blank, among the distinct names in sorted order.

    Sorting makes a network, and so its shuffles under a seed, independent of the order of rows.
    """
    rows = len(columns[0])
    names: Sequence[str]
    ids = [found for column in columns if (found := plain_ids(column)) is not None]
    top = max(int(found.max()) for found in ids) if len(ids) == len(columns) else None
    if top is not None and top < 8 * rows + 1000:
        # Small numbers index a table themselves, so that none is hashed.
        used = np.zeros(top + 1, bool)

        def use(part: NDArray[np.int32]) -> None:
            used[part.astype(np.intp)] = True

        _for_parts(ids, use)
        if used.all():
            return ids, Numbers(np.arange(top + 1))
        codes, names = used.cumsum(dtype=np.int32) - 1, Numbers(np.flatnonzero(used))
    else:
        indices, spellings = _dictionary(joined(columns))
        ids, (codes, names) = np.split(indices, len(columns)), _in_order(spellings)
    _for_parts(ids, lambda part: np.copyto(part, codes.take(part)))
    return ids, names


def plain_ids(cells: Cells) -> NDArray[np.int32] | None:
    """The cells as integers, if all are below 10⁹ and have no sign or leading zero."""
    if pa.types.is_integer(cells.type):
        ids = to_numpy(cells, np.int32 if cells.type == pa.int32() else np.int64)
        return ids.astype(np.int32, copy=False) if ids.min() >= 0 and ids.max() < 10**9 else None
    try:
        return to_numpy(cells, np.int32, _only_digits) if cells.type == pa.string() else None
    except ValueError:
        return None


def tidy_names(names: Sequence[str]) -> list[str]:
    """Names without the differences that only saving makes: spaces, accents, 7.0 for 7."""
    whole = "".join(names)
    if whole.isascii():
        names = list(map(str.strip, names))
    else:
        names = [name.strip() if name.isascii() else _composed(name) for name in names]
    if "\r" in whole:
        names = [name.replace("\r\n", "\n").replace("\r", "\n") for name in names]
    if "." not in whole and "+" not in whole:
        return names
    if all(name.isdecimal() or not name or _is_whole_float(name) for name in names):
        return [name if name.isdecimal() or not name else str(int(Decimal(name))) for name in names]
    return names


def _for_parts(columns: list[NDArray[np.int32]], work: Callable[[Any], object]) -> None:
    in_parts(lambda part: [work(column[part]) for column in columns], len(columns[0]))


def _only_digits(strings: Any) -> Any:
    """Refuse what Arrow would read as an integer, and is a name of its own: 007, 0x7 and -0."""
    starts, chars = buffers(strings)
    lengths = np.diff(starts)
    if lengths.min() == 0 or lengths.max() > 9 or chars.min() < ord("0") or chars.max() > ord("9"):
        raise ValueError("not up to nine digits")
    if ((chars.take(starts[:-1]) == ord("0")) & (lengths > 1)).any():
        raise ValueError("a leading zero")
    return strings


def _dictionary(cells: Cells) -> tuple[NDArray[np.int32], Any]:
    """Each cell's index among the distinct cells, and those."""
    if is_large(len(cells) // 2) and cells.type == pa.string():
        from gpunet.readers.compiled.dictionary import encode

        if found := encode(cells):
            return found
    encoded = pc.dictionary_encode(cells).combine_chunks()
    return np.array(np.from_dlpack(encoded.indices), np.int32), encoded.dictionary


def _in_order(distinct: Any) -> tuple[NDArray[np.int32], list[str]]:
    """The index of each of the `distinct` cells among their tidied and sorted names, and those."""
    # Arrow sorts faster, and leaves Python only the few names that tidying moves.
    places = _sorting_order(distinct)
    spellings = texts(distinct.take(from_integers(places)))
    if distinct.type != pa.string():
        spellings = ["" if name == "nan" else name for name in spellings]
    names = tidied = tidy_names(spellings)
    codes = np.empty(len(places), np.int32)
    is_numbered = all(name.isdecimal() or not name for name in tidied)
    if tidied == spellings and all(tidied) and not is_numbered and distinct.type == pa.string():
        codes[places] = np.arange(len(names))
    else:
        names = sorted(dict.fromkeys(filter(None, tidied)))
        if is_numbered:
            names.sort(key=len)
        index = dict(zip(names, range(len(names)), strict=True))
        codes[places] = [index.get(name, -1) for name in tidied]
    return codes, names


def _sorting_order(distinct: Any) -> NDArray[np.int32]:
    if is_large(4 * len(distinct)) and distinct.type == pa.string():
        from gpunet.readers.compiled.dictionary import sorting_order

        return np.asarray(sorting_order(distinct), np.int32)
    return np.array(np.from_dlpack(pc.array_sort_indices(distinct)), np.int32)


def _composed(name: str) -> str:
    form: Literal["NFKC", "NFC"] = "NFKC" if name.isdecimal() else "NFC"
    return unicodedata.normalize(form, name).replace("\xa0", " ").replace("\ufeff", "").strip()


def _is_whole_float(name: str) -> bool:
    return _WHOLE_AS_FLOAT.fullmatch(name) is not None and float(name).is_integer()
