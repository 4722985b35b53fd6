"""Where replicate networks come from: drawn through tables, or shuffled from given values.

Either way the weight of pair (i, j) is a pure function of the seed, the replicate and the pair.
This file is the definition of that layout, and ``docs/random.md`` its description.
"""

import functools
import math
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpunet_backends.backend import Array, Backend, primitive
from gpunet_backends.portable.counts import Rule, counts
from gpunet_backends.portable.nodes import (
    Labelling,
    Means,
    Nodes,
    drawn_labels,
    drawn_nodes,
    pair_means,
)
from gpunet_backends.portable.philox import Stream, int64_words
from gpunet_backends.portable.ranks import ranks
from gpunet_backends.portable.tables import POSITIONS, Tables

MAX_NODES = 65_000  # kernels square node numbers in 32 bits
MIXERS = (0x9E3779B1, 0x85EBCA77)


@dataclass(frozen=True, eq=False)
class Drawn:
    """Independent weights, each from the table that its nodes' labels choose."""

    tables: Tables
    labelling: Labelling
    stream: Stream
    label_stream: Stream

    @property
    def n(self) -> int:
        return len(self.labelling.given)

    @property
    def has_two_laws(self) -> bool:
        """Whether one table is for pairs whose labels agree, and the other for the rest."""
        return self.labelling.choice is None


@dataclass(frozen=True, eq=False)
class Varied:
    """Independent weights, each made by a `rule` from its own mean and its draw of `noise`.

    The weight w then becomes a `polynomial` in w, given constant first. Where memberships are
    mixed, or the rule gives counts, the noise has only one table.
    """

    noise: Drawn
    rule: Rule
    means: Means
    strength_stream: Stream
    polynomial: tuple[float, float, float] = (0.0, 1.0, 0.0)

    @property
    def n(self) -> int:
        return self.noise.n

    def nodes(self, backend: Backend, replicates: Array) -> Nodes:
        """The nodes of these replicates."""
        streams = self.noise.label_stream, self.strength_stream
        return drawn_nodes(backend, self.noise.labelling, self.means, *streams, replicates)


@dataclass(frozen=True, eq=False)
class Shuffled:
    """The n(n − 1)/2 `values`, dealt to the pairs in an order that each replicate draws anew.

    The triangle of pairs folds into a `width` × `height` rectangle, and a Feistel network
    permutes that: each round shifts every row by a keyed hash of its number, then every column.
    """

    n: int
    values: NDArray[np.float64]
    stream: Stream

    @functools.cached_property
    def single_values(self) -> NDArray[np.float32]:
        """The values in float32, for the fused primitives."""
        return self.values.astype(np.float32)

    @property
    def width(self) -> int:
        return (self.n - 1) | 1

    @property
    def height(self) -> int:
        return self.n // 2

    @property
    def rounds(self) -> int:
        """The Feistel rounds. Each fails to part two pairs with chance 1/height."""
        return max(3, math.ceil(18 / math.log2(max(self.height, 2))))


@dataclass(frozen=True, eq=False)
class Relative:
    """The `drawn` weights' distances from their replicate's mean, or with `bins` their ranks in it.

    Ranks are shares of the pairs, and weights tie if they are in the same of the equal bins from −½
    to ½. All are then shifted so that the weight `anchor` gets the value `level`. If many pairs
    have that weight, a level of few bits keeps their products' rounding errors from piling up.
    """

    drawn: Drawn
    anchor: float
    level: float
    bins: int = 0

    @property
    def n(self) -> int:
        return self.drawn.n


Source: TypeAlias = Drawn | Varied | Shuffled | Relative


def first_word(i: Array) -> Array:
    """The index of the random word of pair (i, 0). Pair (i, j) takes the j-th word after it."""
    return (i + 1) ** 2 // 8 * 4


@primitive
def weights(backend: Backend, source: Source, replicates: Array) -> Array:
    """The networks themselves, as vectors of pairs: (replicates, pairs) float64."""
    xp = backend.xp
    if isinstance(source, Relative):
        return _relative(backend, source, weights(backend, source.drawn, replicates))
    i, j = map(backend.asarray, np.tril_indices(source.n, -1))
    if isinstance(source, Drawn):
        return _drawn(backend, source, replicates, i, j)
    if isinstance(source, Varied):
        return _varied(backend, source, replicates, i, j)
    places = dealt_places(backend, source, replicates, i, j)
    dealt = xp.take(backend.asarray(source.values), xp.reshape(places, (-1,)))
    return xp.reshape(dealt, places.shape)


def _relative(backend: Backend, source: Relative, y: Array) -> Array:
    xp = backend.xp
    anchored = xp.concat([xp.full_like(y[:, :1], source.anchor), y], axis=1)
    if source.bins:
        bins = xp.floor(xp.clip((anchored + 0.5) * source.bins, 0.0, source.bins - 1.0))
        masses = xp.concat([xp.zeros_like(y[:, :1]), xp.ones_like(y)], axis=1)
        found = ranks(backend, bins, masses)
    else:
        found = xp.abs(anchored - xp.mean(y, axis=1, keepdims=True))
    return found[:, 1:] - found[:, :1] + source.level


def _positions(backend: Backend, source: Drawn, replicates: Array, i: Array, j: Array) -> Array:
    words = int64_words(backend, source.stream, replicates, first_word(source.n))
    return backend.xp.take(words, first_word(i) + j, axis=1) >> 1


def _tables_of_pairs(backend: Backend, source: Drawn, labels: Array, i: Array, j: Array) -> Array:
    xp, choice = backend.xp, source.labelling.tables
    places = xp.take(labels, i, axis=1) * len(choice) + xp.take(labels, j, axis=1)
    chosen = xp.take(backend.asarray(choice.astype(np.int64).ravel()), xp.reshape(places, (-1,)))
    return xp.reshape(chosen, places.shape)


def _drawn(backend: Backend, source: Drawn, replicates: Array, i: Array, j: Array) -> Array:
    labels = drawn_labels(backend, source.labelling, source.label_stream, replicates)
    which = _tables_of_pairs(backend, source, labels, i, j)
    return source.tables(which, _positions(backend, source, replicates, i, j), backend)


@np.errstate(over="ignore", invalid="ignore")
def _varied(backend: Backend, source: Varied, replicates: Array, i: Array, j: Array) -> Array:
    noise, nodes = source.noise, source.nodes(backend, replicates)
    means = pair_means(backend, source.means, nodes, i, j)
    positions = _positions(backend, noise, replicates, i, j)
    if source.rule in (Rule.BERNOULLI, Rule.POISSON):
        tails = (POSITIONS - 0.5 - backend.xp.astype(positions, backend.xp.float64)) / POSITIONS
        w = counts(backend, source.rule, means, tails, noise.tables)
    else:
        x = noise.tables(_tables_of_pairs(backend, noise, nodes.labels, i, j), positions, backend)
        w = means * x if source.rule == Rule.TIMES else means + x
    constant, linear, quadratic = source.polynomial
    return constant + w * (linear + w * quadratic)


def dealt_places(
    backend: Backend, source: Shuffled, replicates: Array, i: Array, j: Array
) -> Array:
    """Which value each of the pairs i > j gets: (replicates, pairs). All are int64."""
    xp, width, height = backend.xp, source.width, source.height
    long_row = 2 * i > width  # short row i fills what long row (width − i) leaves empty
    x = xp.where(long_row, j, width - 1 - j)
    y = xp.where(long_row, i, width - i) - (width + 1) // 2
    for across, down in _round_keys(backend, source, replicates):
        x = (x + _shift(y, across, width)) % width
        y = (y + _shift(x, down, height)) % height
    return y * width + x


def receiving_pairs(
    backend: Backend, source: Shuffled, replicates: Array, places: Array
) -> tuple[Array, Array]:
    """The pairs i > j that get the values at `places`: the inverse of `dealt_places`."""
    xp, width, height = backend.xp, source.width, source.height
    x, y = places % width, places // width
    for across, down in reversed(_round_keys(backend, source, replicates)):
        y = (y + height - _shift(x, down, height)) % height
        x = (x + width - _shift(y, across, width)) % width
    column, row = x, y + (width + 1) // 2
    long_row = column < row
    return xp.where(long_row, row, width - row), xp.where(long_row, column, width - 1 - column)


def _round_keys(backend: Backend, source: Shuffled, replicates: Array) -> list[tuple[Array, Array]]:
    keys = int64_words(backend, source.stream, replicates, 2 * source.rounds)
    return [(keys[:, 2 * r, None], keys[:, 2 * r + 1, None]) for r in range(source.rounds)]


def _shift(line: Array, key: Array, size: int) -> Array:
    mixed = (line * MIXERS[0] + key) & 0xFFFFFFFF
    return (((mixed ^ mixed >> 15) * MIXERS[1]) & 0xFFFFFFFF) * size >> 32
