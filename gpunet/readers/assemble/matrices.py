"""A matrix as it was stated, with its diagonal cleared and its gaps filled."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpunet._core.aliases import Floats
from gpunet._core.sparse import position_of
from gpunet._core.text import counted
from gpunet.readers.assemble.gaps import fill_gaps
from gpunet.readers.messages import option
from gpunet.readers.options import Options
from gpunet.readers.records import Matrix, pair


def from_matrix(matrix: Matrix, nodes: Sequence[str], options: Options) -> tuple[Any, bool | None]:
    """The matrix with a zero diagonal and filled gaps, and whether it is said to be directed."""
    if options.picks_columns:
        raise ValueError(f"this is a matrix: leave out {option('columns')} and {option('weight')}")
    values, directed = matrix.values, matrix.directed
    diagonal = values.diagonal()
    if loops := np.count_nonzero(np.abs(diagonal) > 0):
        options.notes.ignored.append(f"the diagonal ({counted(int(loops), 'self-loop')})")
    if isinstance(values, np.ndarray):
        np.fill_diagonal(values, 0)
        entries = values
        if (triangle := _only_triangle(values)) is not None:
            options.notes.changes.append("mirrored the one triangle that was filled in")
            entries = values = triangle + triangle.T
            directed = False
    else:
        if diagonal.any():
            rows = np.repeat(np.arange(len(nodes), dtype=np.int32), np.diff(values.indptr))
            values.data[rows == values.indices] = 0
        values.eliminate_zeros()
        entries = values.data

    if (gaps := ~np.isfinite(entries)).any():
        first = int(gaps.argmax())
        at = divmod(first, len(nodes)) if entries is values else position_of(values, first)
        fill_gaps(entries, pair(nodes, *at), options, vague=matrix.vague_gaps)
    if options.unweighted:
        entries[...] = np.sign(np.abs(entries))
    return values, directed


def _only_triangle(values: Floats) -> Floats | None:
    """The triangle that has values, if the other is all NaN."""
    for lower in values, values.T:
        if np.isnan(lower[0, 1:]).all():
            above = np.isnan(np.triu(lower, 1)).sum()
            if above == len(values) * (len(values) - 1) // 2 > np.isnan(np.tril(lower)).sum():
                return np.tril(lower)
    return None
