"""Blocks of delimited text cut into cells, as Arrow's parser and `csv.reader` cut them.

One pass over a block finds its `marks`: the places where cells end. Cell c lies between marks c and
c + 1, and row r has `widths[r]` cells from cell `firsts[r]`. Columns are then gathered while the
block is in the cache. Quotes may only enclose a whole cell: any other text raises `ArrowInvalid`.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy import uint64 as word

from gpunet.readers.cells import from_buffers, from_integers
from gpunet.readers.compiled.words import as_words, leading
from gpunet.readers.text import Bytes
from gpunet_backends.cpu.jit import inlined, kernel

_TAB, _NEWLINE, _RETURN, _SPACE, _QUOTE, _ZERO = b'\t\n\r "0'
_EACH_BYTE = 0x0101010101010101


class Block(NamedTuple):
    """Lines of text, and where their cells and their rows that are not empty lie."""

    chars: Bytes
    words: Any
    marks: Any
    firsts: Any
    widths: Any

    def column(self, column: int) -> Any:
        """A column as an Arrow array: of integers if that loses nothing, or else of strings."""
        cells = self.firsts + np.int32(column)
        cells[self.widths <= column] = -1
        values = np.empty(len(cells), np.int32)
        if _integers(self.words, self.marks, cells, values):
            return from_integers(values)
        return self._strings(cells)

    def cells(self) -> Any:
        """Every cell in the order of the text, as an Arrow array of strings."""
        skipped = self.firsts - np.cumsum(self.widths, dtype=np.int32) + self.widths
        cells = np.repeat(skipped, self.widths)
        return self._strings(cells + np.arange(len(cells), dtype=np.int32))

    def _strings(self, cells: Any) -> Any:
        starts = np.zeros(len(cells) + 1, np.int32)
        chars = np.empty(len(self.chars), np.uint8)
        _gather(self.chars, self.words, self.marks, cells, starts, as_words(chars))
        chars = chars[: starts[-1]].copy()
        if (chars == _QUOTE).any():
            raise pa.ArrowInvalid("a cell has a quote inside it")
        return from_buffers(starts, chars)


def find_cells(lines: Bytes, delimiter: str) -> Block:
    """The cells of whole lines. A space as `delimiter` stands for any run of spaces and tabs."""
    # Kernels read 64 bytes at a time, and up to 16 past a cell.
    chars = np.append(lines, np.zeros(64 + -len(lines) % 64, np.uint8))
    chars[len(lines)] = _NEWLINE
    marks = np.empty(len(chars), np.int32)
    marks = marks[: _mark(chars.reshape(-1, 64), np.uint8(ord(delimiter)), marks)]
    if marks[-1] != len(lines):
        raise pa.ArrowInvalid("a quote is open at the end of the block")
    firsts, widths = np.empty((2, len(marks)), np.int32)
    rows = _rows(chars, marks, delimiter == " ", firsts, widths)
    return Block(chars, as_words(chars), marks, firsts[:rows], widths[:rows])


@inlined
def _places(groups: Bytes, group: int, one: Any, other: Any) -> Any:
    """The bits of the bytes that are `one` or `other`. Halves suit vector registers better."""
    low = high = np.uint32(0)
    for at in range(32):
        first, second, bit = groups[group, at], groups[group, at + 32], np.uint32(1 << at)
        low = np.uint32(low | bit * ((first == np.uint8(one)) | (first == np.uint8(other))))
        high = np.uint32(high | bit * ((second == np.uint8(one)) | (second == np.uint8(other))))
    return word(low) | word(high) << word(32)


@kernel
def _mark(groups: Bytes, delimiter: Any, marks: Any) -> int:
    """Find the marks and count them, with one bit of a word for each byte of a group of 64."""
    marks[0] = -1
    count, quoted, after_end = word(1), word(0), word(1)
    gap = np.uint8(_TAB) if delimiter == _SPACE else delimiter
    for group in range(len(groups)):
        lines = _places(groups, group, _NEWLINE, _RETURN)
        parts = _places(groups, group, delimiter, gap)
        quotes = _places(groups, group, _QUOTE, _QUOTE)
        # A byte is quoted if the number of quotes up to it is odd.
        quoted = quotes ^ (quoted >> word(63))
        for step in range(6):
            quoted ^= quoted << word(1 << step)
        ends = lines | parts
        if delimiter == _SPACE:  # Only a space that follows a cell ends one.
            parts &= ~(ends << word(1) | after_end)
            after_end = ends >> word(63)
        found = (lines | parts) & ~quoted
        while found:
            marks[count] = 64 * group + np.int64(trailing_zeros(found))
            found &= found - word(1)
            count += word(1)
    return int(count)


@inlined
def _trimmed(chars: Bytes, start: Any, stop: Any) -> tuple[Any, Any]:
    while start < stop and (chars[word(start)] == _SPACE or chars[word(start)] == _TAB):
        start += 1
    while start < stop and (chars[word(stop - 1)] == _SPACE or chars[word(stop - 1)] == _TAB):
        stop -= 1
    return start, stop


@inlined
def _bounds(marks: Any, cell: Any) -> tuple[Any, Any]:
    return np.int64(marks[word(cell)]) + 1, np.int64(marks[word(cell + 1)])


@kernel
def _rows(chars: Bytes, marks: Any, spaced: bool, firsts: Any, widths: Any) -> int:
    """Find the rows that are not empty, and count them."""
    rows, first = 0, 0
    for mark in range(1, len(marks)):
        char = chars[word(marks[word(mark)])]
        if char in (_NEWLINE, _RETURN):
            width = mark - first
            if spaced or width == 1:  # Spaces at the end of the line are then no cell.
                start, stop = _bounds(marks, mark - 1)
                start, stop = _trimmed(chars, start, stop)
                width -= start == stop
            firsts[word(rows)], widths[word(rows)] = first, width
            rows += width > 0
            first = mark
    return rows


@kernel
def _integers(words: Any, marks: Any, cells: Any, out: Any) -> bool:
    """Read cells, if each is up to eight digits without a leading zero."""
    for row in range(len(cells)):
        if cells[row] < 0:
            return False
        start, stop = _bounds(marks, cells[row])
        digits, length = words[word(start)] ^ word(_ZERO * _EACH_BYTE), stop - start
        if not 0 < length <= 8 or (length > 1 and not digits & word(0xFF)):
            return False
        digits = leading(digits, length)
        if (digits | (digits + word(6 * _EACH_BYTE))) & word(0xF0 * _EACH_BYTE):  # One is over 9.
            return False
        # Join the digits into twos, those into fours, and those into one number.
        digits = (digits * word(10) + (digits >> word(8))) & word(0x00FF00FF00FF00FF)
        digits = (digits * word(100) + (digits >> word(16))) & word(0x0000FFFF0000FFFF)
        out[row] = (digits * word(10_000) + (digits >> word(32))) & word(0xFFFFFFFF)
    return True


@kernel
def _gather(chars: Bytes, words: Any, marks: Any, cells: Any, starts: Any, out: Any) -> None:
    """Copy cells end to end, without their spaces and quotes. Cell -1 is `ABSENT`, a zero byte."""
    size = 0
    for row in range(len(cells)):
        if cells[row] < 0:
            out[word(size)] = 0
            size += 1
        else:
            start, stop = _bounds(marks, cells[row])
            start, stop = _trimmed(chars, start, stop)
            if stop - start > 1 and chars[word(start)] == chars[word(stop - 1)] == _QUOTE:
                start, stop = _trimmed(chars, start + 1, stop - 1)
            # Most cells fit two words, and copying too much is quicker than asking.
            out[word(size)], out[word(size + 8)] = words[word(start)], words[word(start + 8)]
            for at in range(16, stop - start, 8):
                out[word(size + at)] = words[word(start + at)]
            size += stop - start
        starts[row + 1] = size
