"""Delimited text, split into a table."""

import re
from itertools import islice

from gpunet._core.text import counted
from gpunet.readers.cells.table import HEAD_ROWS, Table
from gpunet.readers.decoding import lines_of
from gpunet.readers.delimited.comments import commented_header, without_comments
from gpunet.readers.delimited.delimiters import find_delimiter
from gpunet.readers.delimited.preamble import without_counts
from gpunet.readers.delimited.splitting import each_row, split
from gpunet.readers.delimited.titles import count_titles
from gpunet.readers.messages import option, quoted
from gpunet.readers.options import Options


def read_delimited(text: str, options: Options) -> Table:
    """The table in `text`, without the comments and titles around it."""
    text, comments = without_comments(text, options)
    if not text or text.isspace():
        raise ValueError("the file is empty, or has only comments")
    if re.match(r"(\s*[(\[][^()\[\]\n]*,.*\n){2}", text) and not options.delimiter:
        raise ValueError(
            "the rows start with brackets, as Python and R print them: save the network as CSV, "
            f"or name the character between cells with {option('delimiter')}"
        )
    if re.match(r"\s*.*\{('.*)?\}\n", text):
        text = _without_attribute_dicts(text, options)
    if any(comment.startswith("# GMT ") for comment in comments):  # From NetworkX's write_adjlist.
        options.layout = options.layout or "adjacency"
    is_adjacency = options.layout == "adjacency"
    text, counts = (text, ()) if is_adjacency else without_counts(text, options)
    lines = list(islice(filter(str.strip, lines_of(text)), HEAD_ROWS))
    delimiter = options.delimiter = options.delimiter or find_delimiter(lines)
    if delimiter == " " and "#" in text:
        text = re.sub(r'[ \t]# [^"\n]*$', "", text, flags=re.MULTILINE)
    header = None if options.header is False else commented_header(comments, lines, delimiter)
    if not (header or counts or is_adjacency):
        text = _without_titles(text, delimiter, options)
    columns = split(text, delimiter)
    header = header and header + [""] * (len(columns) - len(header))
    return Table(columns, header, may_have_header=not header, comments=comments, counts=counts)


def _without_titles(text: str, delimiter: str, options: Options) -> str:
    lines = list(islice(lines_of(text), HEAD_ROWS))
    count = count_titles(each_row(lines, delimiter), options.stacked_headers)
    titles = [title for line in lines[:count] if (title := line.strip(f'{delimiter}" \n'))]
    if titles:
        options.notes.ignored.append(
            f"{counted(len(titles), 'line')} above the table ({quoted(titles)})"
        )
    return text[sum(map(len, lines[:count])) :]


def _without_attribute_dicts(text: str, options: Options) -> str:
    """Rewrite NetworkX's ``a b {'weight': 3}`` as ``a b 3``, without evaluating anything."""
    others = sorted(set(re.findall(r"[{ ]'(\w+)': ", text)) - {"weight"})
    if others and "'weight': " not in text and not options.unweighted:
        raise ValueError(
            f"the edges have no weight among their attributes ({quoted(others)}): "
            f"save the graph as GraphML, or ignore them with {option('weight', 'none')}"
        )
    if others:
        options.notes.ignored.append(f"attribute {quoted(others)}")
    text = re.sub(r"\{.*'weight': (?:np\.\w+\()?([^,})]*).*\}$", r"\1", text, flags=re.MULTILINE)
    return re.sub(r"\{.*\}$", "", text, flags=re.MULTILINE)
