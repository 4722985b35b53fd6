"""Wording and layout for what people read."""

import difflib
from collections.abc import Iterable, Sequence

_MOST_CHOICES = 16


def unknown(what: str, name: str, known: Iterable[str]) -> ValueError:
    """The error for a name that is not among `known`, with the one that was probably meant."""
    names = {choice.lower(): choice for choice in known}
    if close := difflib.get_close_matches(str(name).lower(), names, 1):
        return ValueError(f"unknown {what} {name!r}: did you mean {names[close[0]]!r}?")
    choices = [*names.values()][:_MOST_CHOICES] + ["…"] * (len(names) > _MOST_CHOICES)
    return ValueError(f"unknown {what} {name!r}: choose from {', '.join(choices)}")


def table(rows: Sequence[Sequence[str]]) -> str:
    """Rows of cells in aligned columns. A short row's last cell runs on across the rest."""
    columns = max(map(len, rows))
    padded = [row if len(row) == columns else row[:-1] for row in rows]
    widths = [max(len(row[c]) for row in padded if c < len(row)) for c in range(columns)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
