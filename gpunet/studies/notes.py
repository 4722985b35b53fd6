"""Rows of a study's results in groups, and what a reader must be told beside them."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from gpunet.studies.grid import label

Rows: TypeAlias = list[dict[str, Any]]

_MOST_NOTES = 6


def grouped(rows: Rows, columns: Sequence[str]) -> dict[tuple[Any, ...], Rows]:
    """The rows under their values in these columns, in the order in which those first come."""
    groups: dict[tuple[Any, ...], Rows] = {}
    for row in rows:
        groups.setdefault(tuple(row[name] for name in columns), []).append(row)
    return groups


def setting(values: Mapping[str, Any], names: Mapping[str, str]) -> str:
    """Variables and their values in a few words, under the `names` that a reader knows."""
    return label({names.get(v, v): shown(own) for v, own in values.items() if own is not None})


def shown(value: Any, digits: int = 12) -> str:
    """A variable's value, without the zeros that a column of floats adds."""
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    return "" if value is None else str(value)


def null_notes(table: Any, variables: Sequence[str], names: Mapping[str, str]) -> list[str]:
    """A line for each null in the table. If there are several, it says which cells have it."""
    if "null_model" not in table.column_names:
        return []
    if len(nulls := table["null_model"].unique().to_pylist()) == 1:
        return [f"Null: {nulls[0]}"]
    rows = table.select([*variables, "null_model"]).to_pylist()
    places = {null: _where(null, rows, variables, names) for null in nulls[:_MOST_NOTES]}
    notes = [f"Null for {where}: {null}" for null, where in places.items() if where]
    if rest := [null for null in nulls if not places.get(null)]:
        listed = "; or ".join(rest[:_MOST_NOTES]) + "; …" * (len(rest) > _MOST_NOTES)
        how = ", as the column null_model says of each cell" * (len(rest) > 1)
        notes.append(f"Null{' elsewhere' * bool(notes)}{how}: {listed}")
    return notes


def _where(null: str, rows: Rows, variables: Sequence[str], names: Mapping[str, str]) -> str:
    """The values of variables that pick out the rows with this null, if there are such."""
    own = [row for row in rows if row["null_model"] == null]
    shared = {v: own[0][v] for v in variables if len({row[v] for row in own}) == 1}
    is_enough = sum(shared.items() <= row.items() for row in rows) == len(own)
    return setting(shared, names) if is_enough else ""
