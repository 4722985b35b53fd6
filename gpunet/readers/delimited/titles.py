"""Find where a table starts, below any title or notes."""

from collections import Counter

from gpunet.readers.cells import holds_marks, is_number, is_text
from gpunet.readers.headings import are_one_series, find_ends, find_pairs

_COLUMNS = 40  # Enough of a wide table to tell its rows from a title.


def count_titles(rows: list[list[str]], stacked_headers: bool) -> int:
    """How many of the first `rows` of a file are above the table and its headers."""
    filled = [at for at, row in enumerate(rows) if any(row)]
    if len(filled) < 2:
        return 0
    typical = [rows[at] for at in filled[len(filled) // 2 :]]
    width = max(map(len, typical))
    numeric = [column for column in range(min(width, _COLUMNS)) if _holds_numbers(typical, column)]

    def is_data(row: list[str]) -> bool:
        if not numeric:
            return len(row) == width and sum(map(bool, row)) > 1
        if numeric[0] == 0 and not is_number(row[0]):
            return False
        cells = [row[column] for column in numeric if column < len(row)]
        return any(map(is_number, cells)) and 4 * sum(map(is_text, cells)) <= len(cells)

    first = next((at for at in filled if is_data(rows[at])), filled[0])
    ends = [cell for row in typical for cell in row[:2]]
    named = (at for at in filled[:20] if _is_header(rows[at], width))
    start = next((at for at in named if not are_one_series(rows[at][:2] + ends)), None)
    if start is None:
        labels = [row[0] for row in rows[first : first + 3] if row and row[0]]
        above = [at for at in filled if at < first and sum(map(bool, rows[at])) > 1]
        # A matrix's header repeats its row labels, and R's is a cell short of rows that it names.
        is_index = len({rows[at][0] for at in filled if at >= first}) == len(filled) - len(above)
        widths = (width - 1, width) if width > 3 and is_index else (width,)
        enough = 1 if any(map(is_text, labels)) else 3
        headers = [at for at in above if len(set(labels) & set(rows[at][1:])) >= enough]
        headers = headers[:1] or [at for at in above if _fits(rows[at], widths)]
        if numeric[:2] == [0, 1]:  # Between a header and numbered nodes, a row like 1 X is an edge.
            headers = [at for at in headers if not any(map(is_number, rows[at][:2]))] or headers
        start = headers[-1] if headers else first
    if stacked_headers and 2 * sum(map(holds_marks, zip(*typical, strict=False))) > width:
        while start and len(row := rows[start - 1]) == width < 2 * sum(map(bool, row)) - 1:
            start -= 1

    # A row that names a node of the table is a row of the table, however faulty.
    nodes = {cell for row in rows[start + 1 :] for cell in row[:2] if cell}
    titles = [at for at in filled if at < start]
    kept = (at for at in titles if _is_faulty_row(rows[at], nodes) or _opens_diagonal(rows[at:]))
    start = next(kept, start)
    # Empty rows stay: one may be the first row of a triangle.
    return max((at + 1 for at in titles if at < start), default=0)


def _holds_numbers(rows: list[list[str]], column: int) -> bool:
    kinds = Counter(is_number(row[column]) for row in rows if column < len(row) and row[column])
    return kinds[True] > kinds[False]


def _is_header(row: list[str], width: int) -> bool:
    could_be = abs(len(row) - width) <= 1 and not any(map(is_number, row))
    return could_be and bool(find_ends(row, short=False) or find_pairs(row))


def _fits(row: list[str], widths: tuple[int, ...]) -> bool:
    """Whether a row is as wide as a header, or wider but with the blank corner of one."""
    return len(row) in widths or (len(row) > widths[-1] and not all((row[0], row[-1])))


def _is_faulty_row(row: list[str], nodes: set[str]) -> bool:
    return not any(map(is_text, row)) or (row[0] in nodes and (len(row) < 2 or row[1] in nodes))


def _opens_diagonal(rows: list[list[str]]) -> bool:
    """Whether the first cell is a mark, such as X, that goes on down the diagonal of a triangle."""
    diagonal = [row[at] for at, row in enumerate(rows[:3]) if at < len(row)]
    return is_text(rows[0][0]) and diagonal.count(rows[0][0]) == 3
