"""A list of nodes, which adds those that have no edge."""

import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from gpunet.readers.cells import is_text, texts
from gpunet.readers.cells.names import tidy_names
from gpunet.readers.cells.table import HEAD_ROWS
from gpunet.readers.delimited.comments import without_comments
from gpunet.readers.delimited.delimiters import find_delimiter
from gpunet.readers.delimited.splitting import split
from gpunet.readers.headings import plain
from gpunet.readers.reading import Reading
from gpunet.readers.text import decoded, lines_of, opened

_HEADINGS = ["id", "nodeid", "node", "nodes", "vertex", "name", "names", "label", "labels"]


def read_node_list(source: str | os.PathLike[str] | Iterable[object]) -> list[str]:
    """Names as given, or from a file with one on each line, or from its column of ids."""
    if not isinstance(source, str | os.PathLike):
        return tidy_names([str(name) for name in source])
    try:
        with opened(Path(source).expanduser()) as file:
            text, _ = without_comments(decoded(file), Reading())
        delimiter = find_delimiter(list(islice(lines_of(text), HEAD_ROWS)))
        # A space is part of a name here.
        columns = [texts(column) for column in split(text, delimiter.replace(" ", "\t"))]
    except ValueError as error:
        raise ValueError(f"in the node list {source}: {error}") from error

    header = [plain(column[0]) for column in columns]
    heading = next((heading for heading in _HEADINGS if heading in header), None)
    names = columns[header.index(heading) if heading else 0]
    if heading or (len(names) > 1 and is_text(names[0]) and not any(map(is_text, names[1:]))):
        names = names[1:]
    return list(filter(None, tidy_names(names)))
