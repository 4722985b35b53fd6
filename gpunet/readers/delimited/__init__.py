"""Delimited text, split into a table."""

import re
from itertools import chain, islice

from gpunet.network import counted
from gpunet.readers.cells import is_number, is_text
from gpunet.readers.cells.table import HEAD_ROWS, Table
from gpunet.readers.delimited.comments import without_comments
from gpunet.readers.delimited.delimiters import find_delimiter
from gpunet.readers.delimited.splitting import rows, split
from gpunet.readers.delimited.titles import count_titles
from gpunet.readers.reading import Reading, option, parsing, quoted
from gpunet.readers.text import Text


def read_delimited(text: Text, reading: Reading) -> Table:
    """The table in `text`, without the comments and titles around it."""
    text, comments = without_comments(text, reading)
    if not any(map(str.strip, text.lines())):
        raise ValueError("the file is empty, or has only comments")
    if any(comment.startswith("# GMT ") for comment in comments) and not reading.layout:
        raise ValueError("this is NetworkX's adjacency list: save the graph with write_graphml")
    if re.match(r"(\s*[(\[][^()\[\]\n]*,.*\n){2}", text.head) and not reading.delimiter:
        raise ValueError(
            "the rows start with brackets, as Python and R print them: save the network as CSV, "
            f"or name the character between cells with {option('delimiter', 'CHARACTER')}"
        )
    if re.match(r"\s*.*\{('.*)?\}\n", text.head):
        text = Text.of(_without_attribute_dicts(str(text), reading))
    lines = list(islice(filter(str.strip, text.lines()), HEAD_ROWS))
    delimiter = reading.delimiter = reading.delimiter or find_delimiter(lines)
    if delimiter == " " and "#" in text:
        text = Text.of(re.sub(r'[ \t]# [^"\n]*$', "", str(text), flags=re.MULTILINE))
    text = _without_titles(text, delimiter, reading)
    may_be_list = reading.layout != "matrix" and reading.header is not False
    if text.is_large and may_be_list and (header := _header_over_ids(text, delimiter)):
        # Without their headings, columns of ids are read as integers at once.
        columns = split(text.below(1), delimiter)
        if len(columns) == len(header) and all(column.type == "int32" for column in columns[:2]):
            return Table(columns, header, comments=comments)
    return Table(split(text, delimiter), may_have_header=True, comments=comments)


def _header_over_ids(text: Text, delimiter: str) -> list[str] | None:
    """The first row, if it is words and the next starts with two whole numbers."""
    with parsing("text"):
        top, below = (
            next(rows([line], delimiter), []) for line in islice(chain(text.lines(), "\n"), 2)
        )
    words = len(top) > 1 and all(map(is_text, top[1:])) and not is_number(top[0])
    return top if words and "".join(below[:2]).isdecimal() else None


def _without_titles(text: Text, delimiter: str, reading: Reading) -> Text:
    lines = list(islice(text.lines(), HEAD_ROWS))
    with parsing("text"):
        count = count_titles([next(rows([line], delimiter), []) for line in lines])
    titles = [title for line in lines[:count] if (title := line.strip(f'{delimiter}" \n'))]
    if titles:
        reading.ignored.append(f"{counted(len(titles), 'line')} above the table ({quoted(titles)})")
    return text.below(count)


def _without_attribute_dicts(text: str, reading: Reading) -> str:
    """Rewrite NetworkX's ``a b {'weight': 3}`` as ``a b 3``, without evaluating anything."""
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
