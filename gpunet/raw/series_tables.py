"""Time series in a table, among columns of times and of other things that are no series."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from gpunet._core.aliases import Floats
from gpunet._core.sparse import is_sparse
from gpunet._core.text import counted
from gpunet.raw.tables import Grid, Nodes
from gpunet.raw.vocabulary import are_times, only_count
from gpunet.readers.headings import is_label, is_time, plain
from gpunet.readers.messages import option, quoted
from gpunet.readers.options import Options
from gpunet_backends import get_backend
from gpunet_backends.memory import require_memory

LEAST_TIMES = 10
_CLOCK = re.compile(r"hour|minute|second|doy|frame|sample|step|timepoint")
_ISO_DATE, _NUMBER = re.compile(r"\d{4}-\d\d.*"), re.compile(r"-?\d+(\.\d+)?")


def read_series(record: Any, rows: str | None, options: Options) -> tuple[Floats, Nodes, str]:
    """The (n, times) series in a `Table` or `Matrix`, their names, and which way time ran."""
    grid, traits = Grid.of(record, math.nan, options), {}
    if rows is None:
        grid.refuse_network(option("rows", "times"))
        rows = _what_rows_are(grid)
    if rows == "series":
        traits, grid = dict(grid.texts), grid.turned()
    elif grid.texts:
        options.notes.ignored.append(f"column {quoted(list(grid.texts))}")
    _require_order(grid.rows or ())

    times, n = grid.values.shape
    job, cure = f"correlating {n:,} series", "check that time is in the rows, or use fewer"
    require_memory(get_backend("numpy"), 40 * n * (n + times), job, cure)
    x = np.ascontiguousarray((grid.values.toarray() if is_sparse(grid.values) else grid.values).T)
    nodes = Nodes.of(grid.columns, n, traits, options)
    is_empty = np.isnan(x).all(axis=1)
    x, nodes = x[~is_empty], nodes.keeping(~is_empty, "column", "with no value", options)
    x = _complete(x, nodes, options)
    varies = np.any(x != x[:, :1], axis=1)
    x, nodes = x[varies], nodes.keeping(varies, "column", "that never changes", options)
    is_series = ~_are_clocks(x, nodes.names)
    x, nodes = x[is_series], nodes.keeping(is_series, "column", "of times or row numbers", options)
    if len(x) < 2:
        raise ValueError("there are fewer than two series: give each a column, with time in rows")
    return x, nodes, "in columns" if rows == "series" else "in rows"


def _what_rows_are(grid: Grid) -> str:
    """Time is in the rows, unless the labels say otherwise."""
    if is_time(grid.corner) or are_times(grid.rows):
        return "times"
    columns = grid.columns
    is_numbered = only_count(columns) or all(map(_NUMBER.fullmatch, columns or ()))
    is_named = not only_count(grid.rows) and not all(map(_NUMBER.fullmatch, grid.rows or ()))
    if are_times(columns) and (is_named or not is_numbered):
        return "series"
    if is_named and is_numbered:
        raise ValueError(
            f"the rows have names ({quoted(grid.rows or (), 3)}), and may be series or times: "
            f"say which with {option('rows', 'series')} or {option('rows', 'times')}"
        )
    return "times"


def _require_order(labels: Sequence[str]) -> None:
    """Rows in any other order than time's would hide the autocorrelation from the null."""
    is_numeric = all(map(_NUMBER.fullmatch, labels))
    if len(set(labels)) == len(labels) and (is_numeric or all(map(_ISO_DATE.fullmatch, labels))):
        times = np.array(labels, float if is_numeric else str)
        rises = times[1:] > times[:-1]
        if rises.any() and not rises.all():
            at = int(np.argmax(rises != rises[0]))
            raise ValueError(
                f"the times are out of order ({quoted(labels[at : at + 2])}): sort the table by "
                "time, or drop these labels if they are not times"
            )


def _complete(x: Floats, nodes: Nodes, options: Options) -> Floats:
    """The series, less the times at either end that have no values, as differencing leaves."""
    known = np.isfinite(x)
    filled = np.flatnonzero(known.sum(axis=0) > min(1, len(x) - 2))
    start, stop = (filled[0], filled[-1] + 1) if len(filled) else (0, 0)
    if trimmed := int(x.shape[1] - (stop - start)):
        options.notes.ignored.append(f"{counted(trimmed, 'time')} with no values, at the ends")
    x, known = x[:, start:stop], known[:, start:stop]
    if x.shape[1] < LEAST_TIMES:
        raise ValueError(
            f"there are {counted(x.shape[1], 'time')}, and a series needs {LEAST_TIMES}: if time "
            f"is in the columns, give {option('rows', 'series')}"
        )
    if known.all():
        return x
    if options.missing is None or math.isnan(options.missing):
        series, time = np.argwhere(~known)[0]
        raise ValueError(
            f"series {quoted([nodes.names[series]])} has no finite value at time "
            f"{start + time + 1:,} ({counted(int((~known).sum()), 'gap')} in all). The null needs "
            "whole series: interpolate, drop that series, or keep a stretch of time with no gaps"
        )
    gaps = counted(int((~known).sum()), "missing value")
    options.notes.changes.append(f"set {gaps} to {options.missing:g}")
    return np.where(known, x, options.missing)


def _are_clocks(x: Floats, names: Sequence[str]) -> Any:
    """Which columns are clocks: by their heading, their even steps, or a lone rise in the first."""
    steps = np.diff(x / np.abs(x).max(axis=1, keepdims=True), axis=1)
    is_even = np.ptp(steps, axis=1) <= 1e-3 * np.abs(steps[:, 0])
    rises = np.all(steps >= 0, axis=1)
    # Short headings such as T and ID are as often the names of series.
    is_headed = [
        (is_time(name) or _CLOCK.fullmatch(plain(name)) or is_label(name))
        and (rising or (len(name) > 2 and not is_label(name)))
        for name, rising in zip(names, rises, strict=True)
    ]
    is_clock = is_even | np.array(is_headed, bool)
    is_clock[:1] |= np.all(steps[:1] > 0) and 2 * rises.sum() < len(x)
    return is_clock
