"""Cells read as the names of nodes."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gpunet.readers.cells import Cells, texts, to_numpy

_WHOLE_AS_FLOAT = re.compile(r"\d+\.0+|\d(\.\d+)?[eE]\+[01]?\d")


def encode_names(cells: Cells) -> tuple[NDArray[np.int32], list[str]]:
    """Each cell's index, or -1 if it is blank, among the distinct names in sorted order.

    Sorting makes a network, and so its shuffles under a seed, independent of the order of rows.
    """
    if (ids := _small_ids(cells)) is not None:
        used = np.zeros(ids.max() + 1, bool)
        used[ids] = True
        return (used.cumsum(dtype=np.int32) - 1)[ids], list(map(str, np.flatnonzero(used).tolist()))

    encoded = pc.dictionary_encode(cells).combine_chunks()
    # Arrow sorts faster, and leaves Python only the few names that tidying moves.
    order = pc.array_sort_indices(encoded.dictionary)
    spellings = texts(encoded.dictionary.take(order))
    places, indices = (to_numpy(pa.chunked_array([a]), np.int32) for a in (order, encoded.indices))
    if cells.type != pa.string():
        spellings = ["" if name == "nan" else name for name in spellings]
    spellings = tidy_names(spellings)
    names = sorted(dict.fromkeys(filter(None, spellings)))
    if all(map(str.isdecimal, names)):
        names.sort(key=len)
    codes = np.empty(len(spellings), np.int32)
    if names == spellings:
        codes[places] = np.arange(len(names))
    else:
        index = dict(zip(names, range(len(names)), strict=True))
        codes[places] = [index.get(name, -1) for name in spellings]
    return codes[indices], names


def tidy_names(names: Sequence[str]) -> list[str]:
    """Names without the differences that only saving makes: spaces, accents and 7.0 for 7."""
    names = [name.strip() if name.isascii() else _composed(name) for name in names]
    if all(name.isdecimal() or not name or _is_whole_float(name) for name in names):
        return [name if name.isdecimal() or not name else str(int(Decimal(name))) for name in names]
    return names


def _small_ids(cells: Cells) -> NDArray[np.int64] | None:
    """The cells as integers, if they are plain ones that can index a table: then none is hashed."""
    if cells.type == pa.string():
        lengths = to_numpy(pc.binary_length(cells), np.int32)
        if not pc.all(pc.ascii_is_decimal(cells)).as_py() or lengths.max() > 9:
            return None
        if (to_numpy(pc.starts_with(cells, "0"), np.uint8) & (lengths > 1)).any():
            return None
    elif not pa.types.is_integer(cells.type):
        return None
    ids = to_numpy(cells, np.int64)
    return ids if ids.min() >= 0 and ids.max() < 4 * len(ids) + 1000 else None


def _composed(name: str) -> str:
    form: Literal["NFKC", "NFC"] = "NFKC" if name.isdecimal() else "NFC"
    return unicodedata.normalize(form, name).replace("\xa0", " ").replace("\ufeff", "").strip()


def _is_whole_float(name: str) -> bool:
    return _WHOLE_AS_FLOAT.fullmatch(name) is not None and float(name).is_integer()
