"""Text cut into cells: by a kernel if it is large, else by Arrow if it can, else by Python."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gpunet.readers.cells import ABSENT, Cells, from_strings, joined
from gpunet.readers.reading import parsing
from gpunet.readers.sizes import check_size
from gpunet.readers.text import Bytes, Text

# Past this width a block of lines has too few rows to gather each column apart.
_WIDEST_COMPILED = 32


def rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """Lines split by Python's reader, which is slow but takes rows of any length."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return (list(map(str.strip, row)) for row in reader)


def split(text: Text, delimiter: str) -> list[Cells]:
    """The columns of `text`, trimmed. Rows that end early are padded with `ABSENT`.

    Cells are strings. In a large text, a column that is all plain integers holds those instead.
    """
    with parsing("delimited text"):
        width = len(next(rows(filter(str.strip, text.lines()), delimiter), [""]))
    if text.is_large and width <= _WIDEST_COMPILED:
        with suppress(pa.ArrowInvalid):
            return _by_kernel(text, delimiter)
    if delimiter == " ":
        text = Text.of(_single_spaced(str(text)))
    if '"' in text and np.count_nonzero(text.chars == ord('"')) % 2:
        # A quote that is never closed would swallow the rest of the file.
        with parsing("delimited text"):
            deque(csv.reader(text.lines(), delimiter=delimiter, strict=True), maxlen=0)
    # Arrow needs quotes that open their cells, and rows of one length.
    spaced_quote = rf'(?:^|[\r\n{re.escape(delimiter)}]) +"'.encode()
    if not ('"' in text and ' "' in text and re.search(spaced_quote, text.chars.data)):
        with suppress(pa.ArrowInvalid):
            return _by_arrow(text, delimiter, width)
    with parsing("delimited text"):
        filled = [row for row in rows(text.lines(), delimiter) if row not in ([], [""])] or [[""]]
    check_size(len(filled) * max(map(len, filled)), "cells")
    columns = zip_longest(*filled, fillvalue=ABSENT)
    return [pa.chunked_array([from_strings(column)]) for column in columns]


def cells_in_order(text: Text, delimiter: str, width: int | None = None) -> Cells:
    """Every cell as a string, row after row. Raises `ArrowInvalid` if a row is not `width` long."""
    if text.is_large:
        from gpunet.readers.compiled.splitting import find_cells

        def cells(chars: Bytes) -> tuple[Any, Any]:
            block = find_cells(chars, delimiter)
            return block.cells(), np.unique(block.widths)

        parts, found = zip(*text.by_blocks(cells), strict=True)
        column, widths = pa.chunked_array(parts), set(np.concatenate(found))
    else:
        string = _single_spaced(str(text)) if delimiter == " " else str(text)
        widths = {line.count(delimiter) + 1 for line in string.split("\n") if line}
        (column,) = _by_arrow(Text.of(string.replace(delimiter, "\n") + "\n"), delimiter, 1)
    if width and widths != {width}:
        raise pa.ArrowInvalid("the rows differ in length")
    return column


def _by_kernel(text: Text, delimiter: str) -> list[Cells]:
    from gpunet.readers.compiled.splitting import find_cells

    def columns(chars: Bytes) -> list[Any]:
        block = find_cells(chars, delimiter)
        if (width := block.widths.max(initial=0)) > _WIDEST_COMPILED:
            raise pa.ArrowInvalid("a row is too long")
        found = [block.column(column) for column in range(width)]
        return _trimmed(found) if chars.max() > 127 else found  # Of no-break spaces too.

    blocks = list(filter(None, text.by_blocks(columns))) or [[from_strings([""])]]
    width = max(map(len, blocks))
    for block in blocks:
        if len(block) < width:
            check_size(width * sum(len(other[0]) for other in blocks), "cells")
            block += [from_strings([ABSENT] * len(block[0]))] * (width - len(block))
    return [
        joined(pa.chunked_array([part]) for part in parts) for parts in zip(*blocks, strict=True)
    ]


def _by_arrow(text: Text, delimiter: str, width: int) -> list[Cells]:
    names = [str(column) for column in range(width)]
    block = 1 << 24
    columns: list[Cells] = pyarrow.csv.read_csv(
        pa.py_buffer(text.chars),
        pyarrow.csv.ReadOptions(
            column_names=names, block_size=block, use_threads=len(text.chars) > block
        ),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values='"' in text,
            invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    ).columns
    spaced = any(space in text for space in " \t" if space != delimiter)
    return _trimmed(columns) if spaced or text.chars.max() > 127 else columns


def _trimmed(columns: list[Cells]) -> list[Cells]:
    return [pc.utf8_trim_whitespace(c) if c.type == pa.string() else c for c in columns]


def _single_spaced(text: str) -> str:
    text = text.replace("\t", " ").lstrip(" ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace(" \n", "\n").replace("\n ", "\n")
