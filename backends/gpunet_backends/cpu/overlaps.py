"""`portable.overlaps` in Numba."""

import numpy as np

from gpunet_backends.backend import Array, Backend
from gpunet_backends.cpu.jit import kernel
from gpunet_backends.portable.overlaps import Pattern


@kernel
def _count(first: Pattern, second: Pattern, rows: Array, columns: Array) -> Array:
    counts = np.zeros(len(rows), np.int64)
    for r in range(len(rows)):
        marked_by, relabelled, count = np.full(columns.shape[1], -1, np.int32), columns[r], 0
        for i, image in enumerate(rows[r]):
            for j in second.columns[second.starts[image] : second.starts[image + 1]]:
                marked_by[np.uint64(j)] = i
            for j in first.columns[first.starts[i] : first.starts[i + 1]]:
                count += marked_by[np.uint64(relabelled[np.uint64(j)])] == i
        counts[r] = count
    return counts


def count_overlaps(
    backend: Backend, first: Pattern, second: Pattern, rows: Array, columns: Array
) -> Array:
    return _count(first, second, rows, columns)
