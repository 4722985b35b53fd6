"""Delimited text, split into a table."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gpunet.network import counted

from .cells import ABSENT, Cells, is_number
from .comments import without_comments
from .reading import Reading, parsing, quoted
from .sizes import check_size
from .table import HEAD_ROWS, Table
from .titles import count_titles


def read_delimited(text: str, reading: Reading) -> Table:
    """The table in `text`, without the comments and titles around it."""
    text, comments = without_comments(text, reading)
    if not text or text.isspace():
        raise ValueError("the file is empty, or has only comments")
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
        # Arrow is ten times faster, but needs equal rows and quotes that open their cells.
        if '"' not in text or delimiter == " " or f'{delimiter} "' not in text:
            widths = list(map(len, islice(rows(filter(str.strip, _lines(text)), delimiter), 2)))
            # R's header is short of a cell, which alone is no reason to be slow.
            short = len(widths) == 2 and widths[0] == widths[1] - 1 and not text[0].isspace()
            even = text.replace("\n", f"{delimiter}{ABSENT}\n", 1) if short else text
            with suppress(pa.ArrowInvalid):
                return _split_regular(even, delimiter, max(widths, default=1))
        ragged = [row for row in rows(_lines(text), delimiter) if row not in ([], [""])]
    width = max(map(len, ragged), default=1)
    check_size(width * len(ragged), "cells in uneven rows")
    regular = io.StringIO()
    csv.writer(regular).writerows(row + [ABSENT] * (width - len(row)) for row in ragged)
    return _split_regular(regular.getvalue() or '""\n', ",", width)


def _split_regular(text: str, delimiter: str, width: int) -> list[Cells]:
    names = [str(column) for column in range(width)]
    table = pyarrow.csv.read_csv(
        pa.py_buffer(text.encode()),
        pyarrow.csv.ReadOptions(column_names=names, block_size=1 << 24),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values='"' in text,
            invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    if delimiter != " " and (" " in text or "\xa0" in text or (delimiter != "\t" and "\t" in text)):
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
