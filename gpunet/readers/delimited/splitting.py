"""Text cut into cells by Arrow, after any tidying that Arrow needs."""

import csv
import io
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise, starmap, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from gpunet.readers.cells import ABSENT, Cells, absent_cells
from gpunet.readers.decoding import lines_of
from gpunet.readers.messages import parsing
from gpunet.readers.sizes import check_size
from gpunet_backends import get_backend

_NEWLINE, _QUOTE, _SPACE = b'\n" '


def rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """Lines split by Python's reader, which is slow but takes any row."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return (list(map(str.strip, row)) for row in reader)


def each_row(lines: Iterable[str], delimiter: str) -> list[list[str]]:
    """Lines split one by one, so that a stray quote spoils only its own."""
    with parsing("text"):
        return [next(rows([line], delimiter), []) for line in lines]


def split(text: str, delimiter: str) -> list[Cells]:
    """The columns of `text`, as trimmed strings. Rows that end early are padded with `ABSENT`.

    Threads take it in blocks, which stay in the cache and are never all held as bytes.
    """
    with parsing("delimited text"):
        width = len(next(rows(filter(str.strip, lines_of(text)), delimiter), [""]))
    columns: list[list[Any]] = []
    lengths: list[int] = []

    def append(block: list[Cells]) -> None:
        lengths.append(len(block[0]))
        # Only padding makes more cells than characters.
        if (cells := max(len(columns), len(block)) * sum(lengths)) > len(text):
            check_size(cells, "cells")
        columns.extend(list(map(absent_cells, lengths[:-1])) for _ in block[len(columns) :])
        for chunks, column in zip_longest(columns, block):
            chunks.extend([absent_cells(lengths[-1])] if column is None else column.chunks)

    get_backend("numpy").for_each(
        lambda block: _split_block(text[block], width, delimiter),
        _blocks(text, _block_size(width), delimiter),
        append,
    )
    return [pa.chunked_array(chunks, pa.string()) for chunks in columns]


def _block_size(width: int) -> int:
    """Characters in a block. It has a chunk for each column, so a wide table needs larger ones."""
    return min(width + 128, 8192) << 13


def _blocks(text: str, size: int, delimiter: str) -> list[slice]:
    """Cut `text` at ends of lines that cannot be within quotes."""
    cuts, end, may_be_quoted = [0], 0, False
    while stop := text.find("\n", end + size, len(text) - size // 8) + 1:
        if (quote := text.rfind('"', end, stop)) >= 0:
            # After any other character, a quote closes its cell or is only a character itself.
            may_be_quoted = text[quote - 1] in f'"\n\t {delimiter}'
        end = stop
        if not may_be_quoted:
            cuts.append(end)
    return list(starmap(slice, pairwise([*cuts, len(text)])))


def _split_block(text: str, width: int, delimiter: str) -> list[Cells]:
    """The columns of some rows, which are likely to be `width` long.

    Arrow needs rows of one length, single spaces as delimiters, and quotes that open their cells.
    Text that lacks these is tidied as bytes or, if its quotes are too odd, rewritten by Python.
    """
    data = (text.replace("\t", " ") if delimiter == " " else text).encode()
    if b'"' in data and np.count_nonzero(np.frombuffer(data, np.uint8) == _QUOTE) % 2:
        # A quote that is never closed would swallow the rest of the file.
        with parsing("delimited text"):
            deque(csv.reader(lines_of(text), delimiter=delimiter, strict=True), maxlen=0)
    with suppress(pa.ArrowInvalid):
        columns = _by_arrow(data, width, delimiter)
        if delimiter != " " or all(pc.min(pc.binary_length(c)).as_py() for c in columns):
            return columns
    with suppress(pa.ArrowInvalid):
        data, width = _padded(_without_extra_spaces(data, delimiter), delimiter)
        return _by_arrow(data, width, delimiter)
    tidy = io.StringIO()
    with parsing("delimited text"):
        filled = (row for row in rows(lines_of(text), delimiter) if row not in ([], [""]))
        csv.writer(tidy, lineterminator="\n").writerows(filled)
    return _by_arrow(*_padded(tidy.getvalue().encode() or b'""\n', ","), ",")


def _by_arrow(data: bytes, width: int, delimiter: str) -> list[Cells]:
    """The columns of rows that are all `width` long. Anything else raises `ArrowInvalid`."""
    names = [str(column) for column in range(width)]
    columns: list[Cells] = pyarrow.csv.read_csv(
        pa.py_buffer(data),
        pyarrow.csv.ReadOptions(
            column_names=names, block_size=2 * _block_size(width), use_threads=False
        ),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=b'"' in data,
            invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    ).columns
    is_ascii = data.isascii()
    if is_ascii and not any(space.encode() in data for space in " \t" if space != delimiter):
        return columns
    trimmed = list(map(pc.ascii_trim_whitespace if is_ascii else pc.utf8_trim_whitespace, columns))
    if b'"' in data and any(map(_has_spaced_quote, columns, trimmed)):
        raise pa.ArrowInvalid("a quote follows a space")
    return trimmed


def _has_spaced_quote(cells: Cells, trimmed: Cells) -> bool:
    if cells.equals(trimmed):
        return False
    quoted = cells.filter(pc.starts_with(trimmed, '"'))
    return bool(pc.any(pc.starts_with(quoted, " ")).as_py())


def _padded(data: bytes, delimiter: str) -> tuple[bytes, int]:
    """The text with each row padded to the width of the longest, and that width."""
    chars = np.frombuffer(data, np.uint8)
    ends, widths = _row_ends(chars, delimiter)
    width = int(widths.max(initial=1))
    for row in np.flatnonzero(widths == 1):
        if not data[ends[row - 1] if row else 0 : ends[row]].strip():
            widths[row] = width  # An empty line stays empty.
    if (widths == width).all():
        return data, width
    check_size(width * len(ends), "cells")
    at = np.repeat(ends, 2 * (width - widths))
    padding = np.tile(np.array([ord(delimiter), ord(ABSENT)], np.uint8), len(at) // 2)
    return np.insert(chars, at, padding).tobytes(), width


def _row_ends(chars: NDArray[np.uint8], delimiter: str) -> tuple[Any, Any]:
    """Where each row ends, and how many cells it has."""
    marks = chars == ord(delimiter)
    marks |= chars == _NEWLINE
    places = np.flatnonzero(_outside_quotes(marks, chars))
    last = np.flatnonzero(chars[places] == _NEWLINE)
    return places[last], np.diff(last, prepend=-1)


def _outside_quotes(marks: NDArray[np.bool_], chars: NDArray[np.uint8]) -> NDArray[np.bool_]:
    if (quotes := chars == _QUOTE).any():
        marks[np.logical_xor.accumulate(quotes, out=quotes)] = False
    return marks


def _without_extra_spaces(data: bytes, delimiter: str) -> bytes:
    """Make each run of spaces one delimiter; or, after another, drop the space before a quote."""
    chars = np.frombuffer(data, np.uint8)
    if delimiter == " ":
        # Drop the spaces that follow no cell, and then those that end a line.
        is_gap = (chars == _SPACE) | (chars == _NEWLINE)
        extra = _outside_quotes((chars == _SPACE) & np.append(True, is_gap[:-1]), chars)
        chars = chars[~extra] if extra.any() else chars
        extra = _outside_quotes((chars == _SPACE) & np.append(chars[1:] == _NEWLINE, False), chars)
        return (chars[~extra] if extra.any() else chars).tobytes()
    if f'{delimiter} "'.encode() not in data:
        return data
    before = np.flatnonzero(chars == _QUOTE)[::2] - 1
    spaced = (chars[before] == _SPACE) & (chars[before - 1] == ord(delimiter))
    return np.delete(chars, before[spaced]).tobytes()
