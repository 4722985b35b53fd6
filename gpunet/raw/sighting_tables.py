"""Sightings as a table of gatherings by individuals, either way round."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gpunet._core.aliases import Integers
from gpunet._core.text import counted
from gpunet.raw.strata import Strata
from gpunet.raw.tables import Grid, Nodes
from gpunet.raw.vocabulary import are_times, means, only_count, stem
from gpunet.readers.messages import option, quoted
from gpunet.readers.options import Options
from gpunet.readers.records import Matrix


class Sightings(NamedTuple):
    """The gathering and the individual of each sighting, and each gathering's stratum."""

    gathering: Integers
    individual: Integers
    strata: Integers
    nodes: Nodes
    layout: str
    """How the input was read, for the summary."""


def from_table(
    record: Any, rows: str | None, strata: Any, options: Options, *, is_file: bool
) -> Sightings:
    """Read a `Table` or `Matrix` whose `rows` are gatherings, individuals, or not yet known."""
    grid = Grid.of(record, 0, options) if isinstance(record, Matrix) else _grid(record, options)
    given = Strata.of(strata, _headings(grid, rows))
    if rows is None:
        grid.refuse_network(option("rows", "gatherings"))
        rows = _what_rows_are(grid, given, options, is_file)

    if rows == "individuals":
        grid = grid.without([x for x in grid.columns or () if means(x, "trait", "individual")])
        grid = grid.turned()
    grid = grid.without([x for x in grid.columns or () if x in given.names or _describes(x)])
    if others := [name for name in grid.texts if name not in given.names]:
        options.notes.ignored.append(
            f"{'row' if rows == 'individuals' else 'column'} {quoted(others)}"
        )
    traits = {k: x for k, x in grid.word_rows.items() if rows == "individuals" or means(k, "trait")}
    if others := [name for name in grid.word_rows if name not in traits]:
        options.notes.ignored.append(f"row {quoted(others)}")

    count, n = grid.values.shape
    described = {grid.corner: grid.rows or (), **grid.texts}
    if misplaced := [name for name in given.names if name not in described]:
        raise ValueError(f"{quoted(misplaced)} is not known of the gatherings, so it is no stratum")
    nodes = Nodes.of(grid.columns, n, traits, options)
    numbers = given.numbers(described, count, "gathering")
    layout = f"in {'columns' if rows == 'individuals' else 'rows'}"
    return Sightings(*_present(grid, nodes, options), numbers, nodes, layout)


def as_a_list() -> str:
    """The advice for a long list that was not recognised."""
    return (
        "If each row is one sighting, name its columns with "
        f"{option('gathering', 'NAME')} and {option('individual', 'NAME')}"
    )


def _grid(table: Any, options: Options) -> Grid:
    """The numbers in a `Table`, with its rows of words beside them."""
    from gpunet.raw.word_rows import with_digits, without_word_rows  # Arrow is slow to import.

    table, rows = without_word_rows(with_digits(table), options)
    grid = Grid.of(table, 0, options)
    headings = table.header or (table.first_row if grid.columns else [""] * len(table.columns))
    numeric = [at for at, x in enumerate(headings) if (x or str(at + 1)) not in grid.texts]
    numeric = numeric[-grid.values.shape[1] :]
    return replace(grid, word_rows={row[0]: [row[at] for at in numeric] for row in rows})


def _headings(grid: Grid, rows: str | None) -> list[str]:
    """The names that strata may have. With individuals in rows, strata are rows too."""
    across = [] if rows == "individuals" else [grid.corner, *grid.texts, *(grid.columns or ())]
    down = [x for x in grid.rows or () if rows == "individuals" or (not rows and _describes(x))]
    return list(filter(None, [*across, *down, *grid.word_rows]))


def _describes(heading: str) -> bool:
    return means(heading, "gathering", "occasion", "detail")


def _what_rows_are(grid: Grid, strata: Strata, options: Options, is_file: bool) -> str:
    """Go by what the labels say. Failing that, gatherings are the many things with mere numbers."""
    height, width = grid.values.shape
    headings = [grid.corner, *grid.texts, *(grid.columns or ())]
    labelled = len(strata.vectors[0]) if strata.vectors else None
    in_rows = (
        _are_gatherings(grid.rows)
        or means(stem(grid.columns), "individual")
        or _describes(grid.corner)
        or any(name in headings for name in strata.names)
        or any(means(name, "trait") for name in grid.word_rows)
        or labelled == height != width
    )
    in_columns = (
        _are_gatherings(grid.columns)
        or means(stem(grid.rows), "individual")
        or any(means(name, "individual", "trait") for name in headings)
        or any(name not in headings for name in strata.names)
        or any(means(name, "occasion", "detail") for name in grid.word_rows)
        or (labelled is not None and labelled != height and labelled == width)
    )
    if not (in_rows or in_columns):
        counts_rows, counts_columns = only_count(grid.rows), only_count(grid.columns)
        if counts_columns and not counts_rows:
            in_columns, in_rows = width > height, False
        elif (counts_rows and not counts_columns) or any(map(_describes, headings)):
            in_rows = True
        elif height >= width or not is_file:
            options.notes.changes.append(
                "took the rows for gatherings, as no label says which they are (if not, give "
                f"{option('rows', 'individuals')})"
            )
            in_rows = True
    if in_rows == in_columns:
        raise ValueError(
            f"either the {counted(height, 'row')} or the {counted(width, 'column')} could be the "
            f"individuals: say which with {option('rows', 'individuals')} or "
            f"{option('rows', 'gatherings')}"
        )
    return "gatherings" if in_rows else "individuals"


def _are_gatherings(labels: Any) -> bool:
    word = stem(labels)
    return word.lower() == "g" or means(word, "gathering", "occasion") or are_times(labels)


def _present(grid: Grid, nodes: Nodes, options: Options) -> tuple[Integers, Integers]:
    """The gathering and the individual of each cell that counts someone."""
    gathering, individual = (x.astype(np.int64) for x in grid.values.nonzero())
    counts = grid.values[gathering, individual] if len(gathering) else np.zeros(0)

    def cell(at: Any) -> str:
        return f"{quoted([nodes.names[individual[at]]])} in gathering {gathering[at] + 1:,}"

    if (unknown := np.isnan(counts)).any():
        if options.missing != 0:
            raise ValueError(
                f"the cell of {cell(unknown.argmax())} is missing: count such cells as absences "
                f"with {option('missing', 0)}. Where some individuals could not be seen for a "
                "time, also give the periods as strata, or they will seem to be a group"
            )
        options.notes.changes.append(f"took {counted(unknown.sum(), 'missing cell')} for absences")
        gathering, individual, counts = (x[~unknown] for x in (gathering, individual, counts))
    # A column that is mostly above 1 holds numbers or measurements, whatever its heading.
    above = counts > 1
    wrong = (counts < 0) | (counts != np.floor(counts)) | np.isinf(counts)
    for side, length in (individual, grid.values.shape[0]), (gathering, grid.values.shape[1]):
        wrong |= above & (np.bincount(side, above)[side] > max(0.8 * length, 2))
    if wrong.any():
        raise ValueError(
            f"the cell of {cell(wrong.argmax())} is {counts[wrong.argmax()]:g}, which "
            "seems to be no count of sightings: leave only 1 for present and 0 for absent. "
            + as_a_list()
        )
    if above.any():
        options.notes.changes.append(f"took {counted(above.sum(), 'count')} above 1 for presence")
    return gathering, individual
