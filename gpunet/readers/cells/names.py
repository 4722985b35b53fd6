"""Cells read as the names of nodes."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpunet.readers.cells import Cells, joined, texts, to_numpy
from gpunet.readers.records import Numbers, composed
from gpunet.readers.threads import in_threads

_WHOLE_AS_FLOAT = re.compile(r"\d+\.0+|\d(\.\d+)?[eE]\+[01]?\d")


def encode_names(columns: Sequence[Cells]) -> tuple[list[NDArray[np.int32]], Sequence[str]]:
    """Each cell's index, or -1 if it is blank, among the distinct names in sorted order.

    Sorting makes a network, and so its shuffles under a seed, independent of the order of rows.
    """
    cells = joined(columns)
    names: Sequence[str]
    ids = plain_ids(cells)
    if ids is not None and (most := int(ids.max())) < 4 * len(ids) + 1000:
        # Numbers with few gaps index a table themselves, so that none is hashed or spelt.
        used = np.zeros(most + 1, bool)
        used[ids] = True
        codes, names = used.cumsum(dtype=np.int32) - 1, Numbers(np.flatnonzero(used))
        return in_threads(codes.__getitem__, np.split(ids, len(columns)), len(ids)), names

    # Each column is hashed on a thread, and then only the distinct cells of each are hashed again.
    rows = len(columns[0])
    parts = [cells[at * rows : (at + 1) * rows] for at in range(len(columns))]
    own, distinct = zip(*in_threads(_hashed, parts, len(cells)), strict=True)
    together, spellings = _hashed(pa.chunked_array(distinct))
    codes, names = _in_order(spellings)
    of_column = np.split(
        codes[together], np.cumsum([len(cells) for cells in distinct[:-1]], dtype=int)
    )
    return [codes[places] for codes, places in zip(of_column, own, strict=True)], names


def _hashed(cells: Cells) -> tuple[NDArray[Any], Any]:
    """Each cell's place among the distinct cells, and those."""
    chunks = pc.dictionary_encode(cells).chunks  # They share one dictionary.
    return np.concatenate([np.from_dlpack(c.indices) for c in chunks]), chunks[-1].dictionary


def plain_ids(cells: Cells) -> NDArray[np.integer] | None:
    """The cells as integers, if none has a sign or a leading zero."""
    if pa.types.is_integer(cells.type):
        ids = to_numpy(cells, np.int64)
        return ids if ids.min() >= 0 else None
    try:
        return (
            to_numpy(cells, np.uint32, _without_leading_zeros)
            if cells.type == pa.string()
            else None
        )
    except ValueError:
        return None


def tidy_names(names: Sequence[str]) -> list[str]:
    """Names without the differences that only saving makes: spaces, accents, 7.0 for 7."""
    names = [name.strip() if name.isascii() else composed(name) for name in names]
    if all(name.isdecimal() or not name or _is_whole_float(name) for name in names):
        return [name if name.isdecimal() or not name else str(int(Decimal(name))) for name in names]
    return names


def _without_leading_zeros(strings: Cells) -> Cells:
    """Refuse what Arrow would read as an unsigned integer, and is a name of its own: 007 or 0x7."""
    if set(pc.unique(strings.filter(pc.starts_with(strings, "0"))).to_pylist()) - {"0"}:
        raise ValueError("a leading zero")
    return strings


def _in_order(distinct: Any) -> tuple[NDArray[np.int32], list[str]]:
    """The index of each of the `distinct` cells among their tidied and sorted names, and those."""
    # Arrow sorts faster, and leaves Python only the few names that tidying moves.
    order = pc.array_sort_indices(distinct)
    spellings = texts(distinct.take(order))
    if distinct.type != pa.string():
        spellings = ["" if name == "nan" else name for name in spellings]
    names = tidied = tidy_names(spellings)
    codes, places = np.empty(len(order), np.int32), np.from_dlpack(order).astype(np.intp)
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


def _is_whole_float(name: str) -> bool:
    return _WHOLE_AS_FLOAT.fullmatch(name) is not None and float(name).is_integer()
