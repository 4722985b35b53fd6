"""Drawn and shuffled networks, of the kinds and sizes that take each path of the kernels."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from numpy.typing import NDArray

from gpunet_backends import lookups
from gpunet_backends.backend import Array, Backend
from gpunet_backends.conformance import REFERENCE, Check
from gpunet_backends.conformance.philox import REPLICATES, SEED
from gpunet_backends.portable.counts import Rule
from gpunet_backends.portable.nodes import Labelling, Means
from gpunet_backends.portable.philox import Stream, int64_words
from gpunet_backends.portable.sources import (
    Drawn,
    Relative,
    Shuffled,
    Source,
    Varied,
    first_word,
    weights,
)
from gpunet_backends.portable.tables import POSITIONS, Table, Tables, dyadic_starts

# One block, a ragged second block, several teams of warps, one team, and too large for a chip.
SIZES = (4, 33, 145, 400, 515)
_MANY_LAWS = "many smooth", "many steps"
_SCALED = "edges", "close edges", "scaled", "strengths", "shifted"  # whose means may be float32
VARIED = *_MANY_LAWS, *_SCALED, "counts", "mixed"
_BINS = {"deviations": 0, "ranks": 4999, "fine ranks": 2**16 - 1}  # the last overflow a chip
_RELATED = "smooth", "binary", "steps", "many smooth"
EVERY_PATH = [
    *((kind, n) for kind in ("smooth", "shuffled") for n in SIZES),
    *((kind, n) for kind in ("fine", "ragged", "steps", "binary") for n in (70, 450)),
    *((kind, 45) for kind in VARIED),
    ("scaled", 450),
    *((f"{relation} of smooth", n) for relation in ("deviations", "ranks") for n in (33, 450)),
]
# These differ only in how they are written to memory, so one primitive's checks cover them.
EVERY_RELATIVE = [(f"{relation} of {kind}", 70) for relation in _BINS for kind in _RELATED]
CUBICS = "smooth", "fine", "ragged", "many smooth", "scaled", "strengths", "shifted", "mixed"


def _line(starts: NDArray[np.int64], low: float, high: float) -> Table:
    """Pieces that rise from `low` to `high`, and each bend a little in their own way."""
    slope, widths = (high - low) / POSITIONS, np.diff(starts, append=POSITIONS)
    bends = np.random.default_rng(0).uniform(-1, 1, (2, len(starts))) / 20 / POSITIONS
    cubic = [low + slope * starts, np.full(len(starts), slope), bends[0] / widths]
    return Table(starts, np.stack([*cubic, bends[1] / widths / widths], axis=1))


def source_of(kind: str, n: int) -> Source:
    """Networks of one kind. Float16 must round only "heavy" ones, `CUBICS` and `Relative` ones."""
    if " of " in kind:
        return _relative(*kind.split(" of "), n=n)
    rng = np.random.default_rng(n)
    if kind == "heavy":
        return Shuffled(n, rng.standard_t(2.5, n * (n - 1) // 2), Stream(SEED, 4))
    if kind == "shuffled":
        return Shuffled(n, rng.integers(-64, 64, n * (n - 1) // 2) / 32, Stream(SEED, 4))
    if kind in VARIED:
        return _varied(kind, n)
    ragged = np.unique(np.append(rng.integers(POSITIONS, size=3000), 0))
    tables = {
        "smooth": (_line(dyadic_starts(2), -1.5, 2), _line(dyadic_starts(2), -2, 1.5)),
        "fine": (_line(dyadic_starts(8), -1.5, 2), _line(dyadic_starts(8), -2, 1.5)),
        "ragged": (_line(ragged, -1.5, 2), _line(dyadic_starts(4), -2, 1.5)),
        "steps": [Table.of_steps(ragged, rng.integers(-8, 9, len(ragged)) / 4) for _ in range(2)],
        "binary": [
            Table.of_steps(np.array([0, POSITIONS // share]), np.array([-1.5, 0.75]))
            for share in (4, 2)
        ],
    }[kind]
    given, cuts = rng.integers(2, size=n, dtype=np.uint8), np.array([2**29], np.uint32)
    return Drawn(Tables(tuple(tables)), Labelling(given, cuts), Stream(SEED, 0), Stream(SEED, 1))


def _relative(relation: str, kind: str, *, n: int) -> Relative:
    """Their mean is half their spread, so that no sum is small beside the rounding of ties."""
    drawn = source_of(kind, n)
    assert isinstance(drawn, Drawn)
    if bins := _BINS[relation]:  # a few weights then lie beyond the bins
        tables = (Table(table.starts, table.coefficients * 0.26) for table in drawn.tables.each)
        drawn = replace(drawn, tables=Tables(tuple(tables)))
    source = Relative(drawn, 0.2, 0.0, bins)
    y = weights(REFERENCE, source, REPLICATES[:1])
    return replace(source, level=float(y.std() / 2 - y.mean()))


def _varied(kind: str, n: int) -> Source:
    """Networks of three groups, with a table for each two of them or a mean for each pair."""
    rng, cuts = np.random.default_rng(n), np.array([2**29, 2**30], np.uint32)
    lines = Tables(tuple(_line(dyadic_starts(4), low, low + 3) for low in np.linspace(-2, -1, 5)))
    choice = np.array([[0, 1, 2], [1, 3, 4], [2, 4, 0]], np.uint32)

    def drawn(tables: Tables, choice: NDArray[np.uint32] | None) -> Drawn:
        labelling = Labelling(np.zeros(n, np.uint8), cuts, choice)
        return Drawn(tables, labelling, Stream(SEED, 0), Stream(SEED, 1))

    if kind == "many smooth":
        return drawn(lines, choice)
    if kind == "many steps":
        starts = [np.unique(np.append(rng.integers(POSITIONS, size=9), 0)) for _ in range(5)]
        steps = [Table.of_steps(at, rng.integers(-8, 9, len(at)) / 4) for at in starts]
        return drawn(Tables(tuple(steps)), choice)
    noise, blocks = drawn(Tables(lines.each[2:3]), 0 * choice), (1 + choice) / 6
    law, fixed = Tables((_line(dyadic_starts(2), 0.5, 1.5),)), rng.uniform(0.5, 1.5, n)
    if kind == "shifted":
        eight = Labelling(np.arange(n, dtype=np.uint8) % 6, cuts, np.zeros((8, 8), np.uint32))
        noise, blocks = replace(noise, labelling=eight), np.cos(np.outer(range(8), range(8))) / 4
    if kind == "close edges":
        fixed = _strengths_near_words(noise)
    two_laws, ones = drawn(Tables(lines.each[::4]), None), np.ones((3, 3))
    noise, rule, means, polynomial = {
        "edges": (noise, Rule.BERNOULLI, Means(blocks, law), (-1, 1.5, 0.5)),
        "counts": (noise, Rule.POISSON, Means(40 * blocks, fixed), (-1.25, 1 / 16, 0)),
        "close edges": (noise, Rule.BERNOULLI, Means(ones, fixed), (-0.5, 2, 0)),
        "scaled": (two_laws, Rule.TIMES, Means(blocks, fixed), (0, 2, 0)),
        "strengths": (two_laws, Rule.TIMES, Means(ones / 2, law), (-0.125, 2, 0.25)),
        "shifted": (noise, Rule.PLUS, Means(blocks, law), (0, 1, 0)),
        "mixed": (noise, Rule.PLUS, Means(blocks, law, Tables(lines.each[:3])), (-0.75, 1, 0.25)),
    }[kind]
    return Varied(noise, rule, means, Stream(SEED, 2), polynomial)


def _strengths_near_words(noise: Drawn) -> NDArray[np.float64]:
    """In the first replicate, only float64 can then tell which edges node 0 has."""
    words = int64_words(REFERENCE, noise.stream, REPLICATES[:1], first_word(noise.n))[0]
    others = np.arange(1, noise.n)
    tails = (POSITIONS - 0.5 - (words[first_word(others)] >> 1)) / POSITIONS
    return np.append(1.0, tails * np.where(others % 4, 1 + 1e-12, 1 - 1e-12))


def kinds_like(source: Source) -> tuple[str, ...]:
    """The kinds of `source_of` whose tables kernels read in the same way as this source's."""
    if isinstance(source, Shuffled):
        return ("shuffled",)
    if isinstance(source, Relative):
        kind = next(kind for kind in _RELATED if kind in kinds_like(source.drawn))
        relations = ("ranks", "fine ranks") if source.bins else ("deviations",)
        return tuple(f"{relation} of {kind}" for relation in relations)
    if isinstance(source, Varied):
        return VARIED
    if not source.has_two_laws:
        return _MANY_LAWS
    return {
        lookups.Dyadic: ("smooth", "fine"),
        lookups.Binary: ("binary",),
        lookups.Searched: ("ragged", "steps"),
    }[type(lookups.fast_lookup(source.tables))]


def sizes_like(n: int, least: int) -> tuple[int, int]:
    """Sizes to try in turn for n. The second is for a GPU that fits 450 nodes in shared memory."""
    return min(max(n, least), 450), min(n, 900)


def _weights(kind: str, n: int, backend: Backend) -> None:
    source = source_of(kind, n)
    found = backend.to_host(weights(backend, source, backend.asarray(REPLICATES)))
    expected = weights(REFERENCE, source, REPLICATES)
    if kind not in CUBICS and not isinstance(source, Relative):
        assert_array_equal(found, expected)
    assert_allclose(found, expected, rtol=0, atol=1e-13)


def _weights_like(backend: Backend, source: Source, replicates: Array) -> Iterator[list[Check]]:
    source = source.drawn if isinstance(source, Relative) else source
    has_two_laws = isinstance(source, Drawn) and source.has_two_laws
    kinds = ("ragged", "steps") if has_two_laws else kinds_like(source)
    yield [partial(_weights, kind, 70) for kind in kinds]


def rounding(backend: Backend) -> float:
    """The relative error that a weight may have in a fused primitive."""
    return max(float(np.finfo(backend.fast_dtype).eps), 1e-5)


CHECKS = {f"weights, {kind}, n={n}": partial(_weights, kind, n) for kind, n in EVERY_PATH}
CHECKS_LIKE = {"weights": _weights_like}
