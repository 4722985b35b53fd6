"""Delimited text, split into a table."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gpunet.network import counted
from gpunet.readers.cells import ABSENT, Cells, is_number
from gpunet.readers.cells.table import HEAD_ROWS, Table
from gpunet.readers.delimited.comments import without_comments
from gpunet.readers.delimited.titles import count_titles
from gpunet.readers.reading import Reading, option, parsing, quoted
from gpunet.readers.sizes import check_size


def read_delimited(text: str, reading: Reading) -> Table:
    """The table in `text`, without the comments and titles around it."""
    text, comments = without_comments(text, reading)
    if not text or text.isspace():
        raise ValueError("the file is empty, or has only comments")
    if any(comment.startswith("# GMT ") for comment in comments) and not reading.layout:
        raise ValueError("this is NetworkX's adjacency list: save the graph with write_graphml")
    if re.match(r"(\s*[(\[][^()\[\]\n]*,.*\n){2}", text) and not reading.delimiter:
        raise ValueError(
            "the rows start with brackets, as Python and R print them: save the network as CSV, "
            f"or name the character between cells with {option('delimiter', 'CHARACTER')}"
        )
    text = _without_attribute_dicts(text, reading)
    lines = list(islice(filter(str.strip, _lines(text)), HEAD_ROWS))
    delimiter = reading.delimiter = reading.delimiter or find_delimiter(lines)
    if delimiter == " " and "# " in text:
        text = re.sub(r'[ \t]# [^"\n]*$', "", text, flags=re.MULTILINE)
    text = _without_titles(text, delimiter, reading)
    return Table(split(text, delimiter), may_have_header=True, comments=comments)


def find_delimiter(lines: list[str]) -> str:
    """The delimiter of these lines; a space stands for any run of spaces and tabs.

    `csv.Sniffer` cannot do this: it splits at decimal commas, and at the spaces in names.
    """
    with parsing("text"):
        tables = {mark: [next(rows([line], mark), []) for line in lines] for mark in "\t;|, "}
    marks = [mark for mark, table in tables.items() if _most(len(row) > 1 for row in table)]
    if "," in marks and any(_only_decimal_commas(tables[mark]) for mark in marks if mark != ","):
        marks.remove(",")
    if "\t" in marks and _tabs_are_spaces(tables["\t"], tables[" "]):
        marks.remove("\t")
    marks = [mark for mark in marks if mark != " "]
    return max(marks, key=lambda mark: _regularity(tables[mark]), default=" ")


def rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """Lines split by Python's reader, which is slow but takes rows of any length."""
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return ([cell.strip() for cell in row] for row in reader)


def split(text: str, delimiter: str) -> list[Cells]:
    """The columns of `text`, as strings. Rows that end early are padded with `ABSENT`."""
    if delimiter == " ":
        text = _single_spaced(text)
    with parsing("delimited text"):
        if '"' in text and text.count('"') % 2:
            # A quote that is never closed would swallow the rest of the file.
            deque(csv.reader(_lines(text), delimiter=delimiter, strict=True), maxlen=0)
        first = next(rows(filter(str.strip, _lines(text)), delimiter), [""])
    # Arrow is ten times faster than Python's reader, but needs quotes that open their cells.
    if '"' not in text or f'{delimiter} "' not in text:
        data = text.encode()
        with suppress(pa.ArrowInvalid):
            return _split_even(data, delimiter, len(first))
        with suppress(pa.ArrowInvalid):
            return _split_uneven(data, delimiter)
    tidy = io.StringIO()
    with parsing("delimited text"):
        filled = (row for row in rows(_lines(text), delimiter) if row not in ([], [""]))
        csv.writer(tidy, lineterminator="\n").writerows(filled)
    return _split_uneven(tidy.getvalue().encode() or b'""\n', ",")


def _split_uneven(data: bytes, delimiter: str) -> list[Cells]:
    """Pad each row to the length of the longest, and split."""
    chars = np.frombuffer(data, np.uint8)
    marks = (chars == ord(delimiter)) | (chars == ord("\n"))
    if b'"' in data:
        marks &= ~np.logical_xor.accumulate(chars == ord('"'))
    places = np.flatnonzero(marks)
    last = np.flatnonzero(chars[places] == ord("\n"))
    ends, widths = places[last], np.diff(last, prepend=-1)
    width = int(widths.max(initial=1))
    for row in np.flatnonzero(widths == 1):
        if not data[ends[row - 1] if row else 0 : ends[row]].strip():
            widths[row] = width  # An empty line stays empty.
    check_size(width * len(ends), "cells in uneven rows")
    at = np.repeat(ends, 2 * (width - widths))
    padding = np.tile(np.array([ord(delimiter), ord(ABSENT)], np.uint8), len(at) // 2)
    return _split_even(np.insert(chars, at, padding).tobytes(), delimiter, width)


def _split_even(data: bytes, delimiter: str, width: int) -> list[Cells]:
    names = [str(column) for column in range(width)]
    table = pyarrow.csv.read_csv(
        pa.py_buffer(data),
        pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 24),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=b'"' in data,
            invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    if delimiter != " " and any(
        space.encode() in data for space in " \xa0\t" if space != delimiter
    ):
        return [pc.utf8_trim_whitespace(column) for column in table.columns]
    return list(table.columns)


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r".*\n", text))


def _single_spaced(text: str) -> str:
    text = text.replace("\t", " ").lstrip(" ")
    while "  " in text:
        text = text.replace("  ", " ")
    return text.replace(" \n", "\n").replace("\n ", "\n")


def _most(truths: Iterable[bool]) -> bool:
    tally = Counter(truths)
    return tally[True] >= tally[False]


def _regularity(table: list[list[str]]) -> int:
    return max(Counter(len(row) for row in table if len(row) > 1).values(), default=0)


def _only_decimal_commas(table: list[list[str]]) -> bool:
    split = [row for row in table if len(row) > 1]
    return _most(all(is_number(cell) for cell in row if "," in cell) for row in split)


def _tabs_are_spaces(by_tabs: list[list[str]], by_spaces: list[list[str]]) -> bool:
    """Whether tabs and spaces are mixed as delimiters, and spaces are not just inside names."""
    spaced = [cell for row in by_tabs[1:] for cell in row if " " in cell]
    if spaced and all(is_number(word) for cell in spaced for word in cell.split()):
        return True
    if not all(map(all, by_tabs[1:])):
        return False
    return _regularity(by_tabs[1:]) < _regularity(by_spaces[1:]) == len(by_spaces) - 1


def _without_titles(text: str, delimiter: str, reading: Reading) -> str:
    lines = list(islice(_lines(text), HEAD_ROWS))
    with parsing("text"):
        count = count_titles([next(rows([line], delimiter), []) for line in lines])
    titles = [title for line in lines[:count] if (title := line.strip(f'{delimiter}" \n'))]
    if titles:
        reading.ignored.append(f"{counted(len(titles), 'line')} above the table ({quoted(titles)})")
    return text[sum(map(len, lines[:count])) :]


def _without_attribute_dicts(text: str, reading: Reading) -> str:
    """Rewrite NetworkX's ``a b {'weight': 3}`` as ``a b 3``, without evaluating anything."""
    if not re.match(r"\s*.*\{('.*)?\}\n", text):
        return text
    others = sorted(set(re.findall(r"[{ ]'(\w+)': ", text)) - {"weight"})
    if others and "'weight': " not in text and not reading.unweighted:
        raise ValueError(
            f"the edges have no weight among their attributes ({quoted(others)}): "
            "save the graph as GraphML, or ignore them with --weight none"
        )
    if others:
        reading.ignored.append(f"attribute {quoted(others)}")
    text = re.sub(r"\{.*'weight': (?:np\.\w+\()?([^,})]*).*\}$", r"\1", text, flags=re.MULTILINE)
    return re.sub(r"\{.*\}$", "", text, flags=re.MULTILINE)
