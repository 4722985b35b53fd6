"""The entries that two sparse 0/1 matrices share when one of them is relabelled."""

from typing import NamedTuple

from gpunet_backends.backend import Array, Backend, primitive


class Pattern(NamedTuple):
    """Where a matrix's ones are, as in CSR: each row's start, and its columns in rising order."""

    starts: Array
    columns: Array


@primitive
def count_overlaps(
    backend: Backend, first: Pattern, second: Pattern, rows: Array, columns: Array
) -> Array:
    """For each r, the ones (i, j) of `first` with a one at ``(rows[r, i], columns[r, j])``.

    `rows` and `columns` are int64 permutations, one in each row. The result is int64.
    """
    xp, width = backend.xp, columns.shape[1]
    places = _row_of_each(backend, second) * width + second.columns
    places = xp.concat([places, backend.asarray([rows.shape[1] * width])])  # ends every search
    wanted = xp.take(rows, _row_of_each(backend, first), axis=1) * width
    wanted = xp.reshape(wanted + xp.take(columns, first.columns, axis=1), (-1,))
    found = xp.take(places, xp.searchsorted(places, wanted)) == wanted
    return xp.count_nonzero(xp.reshape(found, (rows.shape[0], first.columns.shape[0])), axis=1)


def _row_of_each(backend: Backend, pattern: Pattern) -> Array:
    xp = backend.xp
    entries = xp.arange(pattern.columns.shape[0], dtype=pattern.starts.dtype, device=backend.device)
    return xp.astype(xp.searchsorted(pattern.starts, entries, side="right") - 1, xp.int64)
