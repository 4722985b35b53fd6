"""Edges sorted into a CSR array, as by SciPy's conversion from coordinates.

Writing each entry straight to its row misses the cache every time. So entries first go to at most
256 bands of rows, and each band is then sorted within the cache. An entry's key holds, from the top
bit down, its row within the band, its column, and its place in the band before sorting.
"""

from typing import Any

import numpy as np
from numpy import uint64 as word
from scipy.sparse import csr_array

from gpunet.readers.records import Edges
from gpunet.readers.threads import in_threads
from gpunet_backends.cpu.jit import kernel

_SHARES = 8  # Parts of the list that are dealt into the bands apart, each by one thread.


def to_csr(edges: Edges, directed: bool) -> Any:
    """The matrix without self-loops, or None if a pair is repeated."""
    n, rows = len(edges.nodes), len(edges.weights)
    # Kernels are compiled for one type of array.
    sources, targets = (
        np.require(end, np.int32, ["C", "W"]) for end in (edges.sources, edges.targets)
    )
    weights = np.require(edges.weights, np.float64, ["C", "W"])
    shares = [slice(rows * at // _SHARES, rows * (at + 1) // _SHARES) for at in range(_SHARES)]
    column_bits = n.bit_length()
    row_bits = min(max(column_bits - 8, 0), 63 - column_bits - (2 * rows).bit_length())
    bits = word(row_bits), word(column_bits), word(64 - row_bits - column_bits)

    counts = np.zeros((_SHARES, (n >> row_bits) + 1), word)

    def count(at: int) -> None:
        _count(sources[shares[at]], targets[shares[at]], directed, bits[0], counts[at])

    in_threads(count, range(_SHARES), rows)
    starts = np.append(word(0), counts.sum(axis=0).cumsum())
    cursors = counts.cumsum(axis=0) - counts + starts[:-1]
    keys, data = np.empty(starts[-1], word), np.empty(starts[-1])

    def deal(at: int) -> None:
        share = sources[shares[at]], targets[shares[at]], weights[shares[at]]
        _deal(*share, directed, *bits, starts, cursors[at], keys, data)

    in_threads(deal, range(_SHARES), rows)
    indices, indptr = np.empty(len(keys), np.int32), np.zeros(n + 1, np.int32)

    def finish(band: int) -> bool:
        entries = slice(starts[band], starts[band + 1])
        keys[entries].sort()
        lengths = indptr[1 + (band << row_bits) :]
        return _unpack(
            keys[entries], data[entries].copy(), *bits[1:], data[entries], indices[entries], lengths
        )

    if not all(in_threads(finish, range(len(starts) - 1), rows)):
        return None
    matrix = csr_array((data, indices, indptr.cumsum(dtype=np.int32)), shape=(n, n))
    matrix.has_canonical_format = True
    return matrix


@kernel
def _count(sources: Any, targets: Any, directed: bool, row_bits: Any, counts: Any) -> None:
    for edge in range(len(sources)):
        source, target = word(sources[edge]), word(targets[edge])
        if source != target:
            counts[source >> row_bits] += word(1)
            counts[target >> row_bits] += word(not directed)


@kernel
def _deal(
    sources: Any,
    targets: Any,
    weights: Any,
    directed: bool,
    row_bits: Any,
    column_bits: Any,
    place_bits: Any,
    starts: Any,
    cursors: Any,
    keys: Any,
    data: Any,
) -> None:
    for edge in range(len(sources)):
        row, column = word(sources[edge]), word(targets[edge])
        if row != column:
            for _ in range(1 if directed else 2):
                band = row >> row_bits
                place = cursors[band]
                cursors[band] = place + word(1)
                # The bits that number the band leave at the top.
                keys[place] = (row << column_bits | column) << place_bits | (place - starts[band])
                data[place] = weights[edge]
                row, column = column, row


@kernel
def _unpack(
    keys: Any,
    weights: Any,
    column_bits: Any,
    place_bits: Any,
    data: Any,
    indices: Any,
    lengths: Any,
) -> bool:
    """Write out a band from its sorted keys, and say whether its pairs are distinct."""
    last = ~word(0)
    for entry in range(len(keys)):
        pair = keys[entry] >> place_bits
        if pair == last:
            return False
        row, last = pair >> column_bits, pair
        data[entry] = weights[keys[entry] ^ (pair << place_bits)]
        indices[entry] = pair ^ (row << column_bits)
        lengths[row] += 1
    return True
