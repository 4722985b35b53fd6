"""Sums of a function of two words over every way to flip some of their bits in both at once.

A *column* is three words: x, y and the bits that are free to flip. A *row* is two words, which
are XORed into the x and y of every column. All of a column's rows take the same steps, so rows
are the lanes of a CPU's vectors and the threads of a GPU's block.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from gpunet_backends.backend import Array, Backend, primitive
from gpunet_backends.portable.programs import Program, evaluate

MOST_ROWS = 256


@primitive
def flip_sums(
    backend: Backend, program: Program, rows: Array, columns: Array, centre: float
) -> Array:
    """The sums of ``value - centre`` and of its square: (2, columns, rows) float64.

    `rows` is (2, at most `MOST_ROWS`) and `columns` is (3, any number), both int64.
    """
    function = partial(evaluate, backend, program)
    return flip_sums_of(backend, function, rows, columns, centre, backend.batch_bytes() // 128)


def flip_sums_of(
    backend: Backend,
    function: Callable[[Array, Array], Array],
    rows: Array,
    columns: Array,
    centre: float,
    at_once: int,
) -> Array:
    """`flip_sums` of any `function` of arrays of words, given about `at_once` words a call."""
    xp = backend.xp
    free_bits = np.bitwise_count(backend.to_host(columns[2, :]))
    order = np.argsort(free_bits, kind="stable")
    room = max(1, at_once // rows.shape[1])
    parts = []
    for bits in np.unique(free_bits).tolist():
        alike = order[free_bits[order] == bits]
        width = min(2**bits, room)
        for start in range(0, len(alike), room // width):
            chosen = backend.asarray(alike[start : start + room // width])
            x, y, free = xp.unstack(xp.take(columns, chosen, axis=1)[:, :, None])
            sums = 0.0
            for first in range(0, 2**bits, width):
                numbers = xp.arange(first, min(first + width, 2**bits), device=backend.device)
                flips = _deposit(numbers, free, bits)
                values = function(
                    (x ^ flips)[:, :, None] ^ rows[0, :], (y ^ flips)[:, :, None] ^ rows[1, :]
                )
                values = values - centre
                sums += xp.stack([xp.sum(values, axis=1), xp.sum(values * values, axis=1)])
            parts.append(sums)
    return xp.take(xp.concat(parts, axis=1), backend.asarray(np.argsort(order)), axis=1)


def _deposit(numbers: Array, free: Array, bits: int) -> Array:
    """Bit k of each number, moved to the place of the k-th set bit of each of `free`."""
    flips = numbers * free * 0
    for bit in range(bits):
        lowest = free & -free
        flips, free = flips | lowest * ((numbers >> bit) & 1), free ^ lowest
    return flips
