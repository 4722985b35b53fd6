"""`portable.sources` in Numba.

It works on a few rows at a time, in flat loops that each do one thing, so that LLVM vectorises
them and their buffers stay in the first-level cache. Indices are unsigned, which spares Numba's
test for negative ones.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy import float32, int32, uint32, uint64
from numpy.typing import NDArray

from gpunet_backends import lookups
from gpunet_backends.backend import Array, Backend
from gpunet_backends.cpu.jit import by_type, inlined, kernel
from gpunet_backends.cpu.philox import fill_words
from gpunet_backends.portable.sources import MIXERS, Shuffled, Source

_WORDS_AT_ONCE = 2048


class Draws(NamedTuple):
    """`Drawn`, in the types that Numba takes."""

    lookup: lookups.Lookup
    given: NDArray[np.uint8]
    cuts: NDArray[uint32]
    seed: uint64
    stream: uint32
    label_stream: uint32


class Shuffles(NamedTuple):
    """`Shuffled`, in the types that Numba takes."""

    values: NDArray[Any]
    width: int
    height: int
    rounds: int
    seed: uint64
    stream: uint32


HostSource: TypeAlias = Draws | Shuffles


def on_host(source: Source, *, exact: bool = False) -> HostSource:
    """The source for the kernels, with values in float64 if `exact` and else in float32."""
    stream = uint64(source.stream.seed), uint32(source.stream.number)
    if isinstance(source, Shuffled):
        values = source.values if exact else source.single_values
        return Shuffles(values, source.width, source.height, source.rounds, *stream)
    lookup = (lookups.exact_lookup if exact else lookups.fast_lookup)(source.tables)
    given, cuts = source.labelling.given, source.labelling.cuts
    return Draws(lookup, given, cuts, *stream, uint32(source.label_stream.number))


def weights(backend: Backend, source: Source, replicates: Array) -> Array:
    nodes = np.arange(source.n, dtype=uint64)
    pairs = np.empty((len(replicates), source.n * (source.n - 1) // 2))
    _fill_pairs(on_host(source, exact=True), replicates, pairs, (nodes * nodes - nodes) // 2)
    return pairs


@kernel
def _fill_pairs(
    source: HostSource, replicates: NDArray[uint64], pairs: NDArray[Any], rows: NDArray[uint64]
) -> None:
    for r in range(len(replicates)):
        _fill(source, replicates[r], pairs[r], rows)


@kernel
def fill_matrix(source: HostSource, replicate: uint64, matrix: NDArray[Any]) -> None:
    """Write a replicate's weights below the diagonal, and nothing else."""
    rows = np.empty(len(matrix), uint64)
    for i in range(len(matrix)):
        rows[i] = i * matrix.shape[1]
    _fill(source, replicate, matrix.reshape(-1), rows)


@inlined
def _first_word(i: int) -> int:
    return (i + 1) * (i + 1) // 8 * 4


@kernel
def _draw(source: Draws, replicate: uint64, out: NDArray[Any], rows: NDArray[uint64]) -> None:
    n = len(rows)
    labels = np.empty(n + 3 & ~3, uint32)
    fill_words(labels, source.seed, source.label_stream, replicate, 0)
    for i in range(n):
        position = labels[i] >> 1
        labels[i] = source.given[i]
        for cut in source.cuts:
            labels[i] += position >= cut

    room = _WORDS_AT_ONCE + n + 4
    words, values = np.empty(room, uint32), np.empty(room, out.dtype)
    top = 1
    while top < n:
        start, bottom = _first_word(top), top + 1
        while bottom < n and _first_word(bottom) - start < _WORDS_AT_ONCE:
            bottom += 1
        used = words[: _first_word(bottom) - start]
        fill_words(used, source.seed, source.stream, replicate, start // 4)
        for i in range(top, bottom):  # a word's last bit is spare: let it tell the law
            at, own = uint64(_first_word(i) - start), labels[i]
            for j in range(uint64(i)):
                words[at + j] = words[at + j] & uint32(0xFFFFFFFE) | uint32(labels[j] != own)
        _look_up(source.lookup, used, values)
        for i in range(top, bottom):
            at, to = uint64(_first_word(i) - start), rows[i]
            for j in range(uint64(i)):
                out[to + j] = values[at + j]
        top = bottom


@kernel
def _dyadic(lookup: lookups.Dyadic, words: NDArray[uint32], values: NDArray[Any]) -> None:
    cubics, pieces = lookup.cubics.ravel(), uint32(lookup.cubics.shape[3])
    shift = uint32(23 - np.log2(pieces))
    for at in range(len(words)):
        word = words[at]
        f = np.float64(int32(word | 1))  # exact, so that no rounding crosses into the next piece
        bits = uint32(f.view(uint64) >> uint64(29))  # the low 9 bits of the exponent, then 23 more
        quarter = uint32((word & 1) << 1 | word >> 31)
        piece = uint32(uint32(quarter << 28 | bits & 0x0FFFFFFF) >> shift)
        c, t = uint32(4 * piece), float32(f)
        values[at] = cubics[c] + t * (cubics[c + 1] + t * (cubics[c + 2] + t * cubics[c + 3]))


@kernel
def _binary(lookup: lookups.Binary, words: NDArray[uint32], values: NDArray[Any]) -> None:
    (within_cut, between_cut), (a, b, c, d) = lookup.cuts, lookup.values.ravel()
    for at in range(len(words)):
        position = uint32(words[at] >> 1)
        within, between = (a if position < within_cut else b), (c if position < between_cut else d)
        values[at] = between if words[at] & 1 else within


@kernel
def _searched(lookup: lookups.Searched, words: NDArray[uint32], values: NDArray[Any]) -> None:
    shift, guide, starts, cubics = lookup
    for at in range(len(words)):
        key = uint32(words[at] >> 1 | words[at] << 31)
        bracket = uint64(key >> shift)
        low, high = guide[bracket], guide[bracket + uint64(1)]
        while low < high:
            middle = uint32((low + high + 1) >> 1)
            low, high = (middle, high) if starts[middle] <= key else (low, uint32(middle - 1))
        t = values.dtype.type(int32(key - starts[low]))
        c = cubics[low]
        values[at] = c[0] + t * (c[1] + t * (c[2] + t * c[3]))


@kernel
def _shuffle(source: Shuffles, replicate: uint64, out: NDArray[Any], rows: NDArray[uint64]) -> None:
    width, height = source.width, source.height
    keys = np.empty(2 * source.rounds + 3 & ~3, uint32)
    fill_words(keys, source.seed, source.stream, replicate, 0)
    folds = max(1, _WORDS_AT_ONCE // width)
    x, y = np.empty(folds * width, uint32), np.empty(folds * width, uint32)
    for top in range(0, height, folds):
        bottom = min(top + folds, height)
        for row in range(top, bottom):
            at = uint64((row - top) * width)
            for column in range(uint64(width)):
                x[at + column], y[at + column] = column, row
        used = (bottom - top) * width
        for r in range(source.rounds):
            _shift(x[:used], y, keys[2 * r], uint32(width))
            _shift(y[:used], x, keys[2 * r + 1], uint32(height))
        for row in range(top, bottom):
            at, i = uint64((row - top) * width), uint64(row + (width + 1) // 2)
            long_row, short_row = rows[i], rows[uint64(width) - i]
            for j in range(i):
                out[long_row + j] = source.values[uint32(y[at + j] * width + x[at + j])]
            last = at + uint64(width - 1)
            for j in range(uint64(width) - i):
                place = uint32(y[last - j] * width + x[last - j])
                out[short_row + j] = source.values[place]


@kernel
def _shift(moved: NDArray[uint32], lines: NDArray[uint32], key: uint32, size: uint32) -> None:
    for at in range(len(moved)):
        mixed = uint32(lines[at] * uint32(MIXERS[0]) + key)
        mixed = uint32(uint32(mixed ^ mixed >> 15) * uint32(MIXERS[1]))
        to = uint32(moved[at] + (uint64(mixed) * uint64(size) >> uint64(32)))
        moved[at] = min(to, uint32(to - size))


_look_up = by_type({lookups.Dyadic: _dyadic, lookups.Binary: _binary, lookups.Searched: _searched})
_fill = by_type({Draws: _draw, Shuffles: _shuffle})
"""``(source, replicate, out, rows)``: write the weight of i > j to ``out[rows[i] + j]``."""
