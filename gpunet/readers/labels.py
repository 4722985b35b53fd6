"""Match the labels of a matrix's columns to those of its rows."""

import re
from collections.abc import Sequence

from .headings import plain


def column_order(rows: Sequence[str], columns: Sequence[str]) -> list[int] | None:
    """For each row the column with its label, or None if the labels are not the same set."""
    for spelling in str, _as_r_spells:
        index = {spelling(label): at for at, label in enumerate(columns)}
        wanted = [spelling(label) for label in rows]
        if len(index) == len(columns) == len(rows) and index.keys() == set(wanted):
            return [index[label] for label in wanted]
    return None


def are_counters(labels: Sequence[str]) -> bool:
    """Whether labels only count from 0 or 1, as do the defaults of pandas and R (V1, X1, [,1])."""
    counts = [re.sub(r"^(v|x|var|column)", "", plain(label)) for label in labels]
    return any(counts == [str(n + start) for n in range(len(labels))] for start in (0, 1))


def _as_r_spells(label: str) -> str:
    """R turns the headings 7609 and B/M-G into X7609 and B.M.G."""
    return re.sub(r"^x(?=[\d.])", "", re.sub(r"[\W_]", ".", label.casefold()))
