"""Sums over short cycles are right, and the bounds that come with them cover their real error."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.testing import assert_allclose

from gpunet_backends.backend import Array, Backend
from gpunet_backends.conformance import REFERENCE, Check, networks
from gpunet_backends.conformance.networks import rounding, source_of
from gpunet_backends.conformance.philox import REPLICATES
from gpunet_backends.portable.cycles import FusedSums, RawSums, fused_sums, short_cycles
from gpunet_backends.portable.dense import unfold
from gpunet_backends.portable.sources import Relative, Source, weights

_FREEDOM = 8  # the factor by which the size of terms may change with the way they are grouped
# Bounds were measured on few devices. One that falls a little short is no reason to drop a kernel.
_SLACK_ON_FIRST_USE = 4
_HEAVY = ("heavy", 145), ("heavy", 450)
_RELATIVE_ERROR = 2 * float(np.finfo(np.float16).eps)


def _fused_sums(
    kind: str, n: int, backend: Backend, variants: tuple[bool, ...] = (False, True), slack: int = 1
) -> None:
    source = source_of(kind, n)
    y = weights(REFERENCE, source, REPLICATES)
    expected = RawSums(*fused_sums(REFERENCE, source, REPLICATES, True).sums)
    a = unfold(REFERENCE, y)
    terms2 = np.sum((a * (a @ a)) ** 2, axis=(1, 2)) / 6
    for squares in variants:
        fused = fused_sums(backend, source, backend.asarray(REPLICATES), squares)
        found = RawSums(*backend.to_host(fused.sums))
        if isinstance(source, Relative):  # the bounds leave out the errors of bins and of ties
            _compare_sums(found, expected, n, squares, _RELATIVE_ERROR, float(y.std()))
            continue
        if kind != "heavy":
            _compare_sums(found, expected, n, squares, rounding(backend))
        _at_most("roundoff", fused.roundoff, rounding(backend))
        _at_most("absorption and scatter", [fused.absorption, fused.scatter], 5 * rounding(backend))

        _at_most("triangle_terms2, too small", terms2, _FREEDOM * found.triangle_terms2)
        _at_most("triangle_terms2", found.triangle_terms2, _FREEDOM * expected.triangle_terms2)
        bound = fused.roundoff * abs(found.triangles) + fused.scatter * found.triangle_terms2**0.5
        _at_most("the error of triangles", abs(found.triangles - expected.triangles), slack * bound)
        if squares:
            _compare_square_terms(found.square_terms, expected.square_terms)
            # The last bit of a cubic is the backend's own, and may tip its rounding to float16.
            if kind not in networks.CUBICS or backend.fast_dtype != np.float16:
                _cover_squares(fused, found, y.astype(backend.fast_dtype).astype(float), slack)


def _compare_sums(
    found: RawSums, expected: RawSums, n: int, squares: bool, error: float, spread: float = 1.0
) -> None:
    # How many weights multiply in each sum, and its size if their signs were random.
    scales = {"weights": (1, n), "weights2": (2, n**2), "strengths2": (2, n**2)}
    scales["triangles"] = 3, round(n**1.5)
    if squares:
        scales |= {"flanks": (3, n**2), "weights4": (4, n**2), "squares": (4, n**2)}
    for name, (degree, size) in scales.items():
        value, truth = getattr(found, name), getattr(expected, name)
        allowed = degree * error * (3 * size * spread**degree + abs(truth))
        _at_most(f"the error of {name}, squares={squares}", abs(value - truth), allowed)


def _compare_square_terms(found: Array, expected: Array) -> None:
    _at_most("square_terms, too small", expected, _FREEDOM * found)
    _at_most("square_terms", found, _FREEDOM * expected)


def _cover_squares(fused: FusedSums, found: RawSums, rounded: Array, slack: int) -> None:
    error = abs(found.squares - short_cycles(REFERENCE, rounded, True)[1])
    bound = fused.roundoff * found.square_terms + fused.absorption * found.weights4
    _at_most("the error of squares, beside their bound", error, slack * bound)


def _at_most(name: str, value: Array, limit: Array) -> None:
    if not np.all(np.less_equal(value, limit)):
        raise AssertionError(f"{name}: {value} exceeds {limit}")


def _fused_sums_like(
    backend: Backend, source: Source, replicates: Array, squares: bool
) -> Iterator[list[Check]]:
    check = partial(_fused_sums, variants=(squares,), slack=_SLACK_ON_FIRST_USE)
    for n in networks.sizes_like(source.n, least=70):
        yield [partial(check, kind, n) for kind in networks.kinds_like(source)]


def _short_cycles(n: int, backend: Backend, variants: tuple[bool, ...] = (False, True)) -> None:
    pairs = weights(REFERENCE, source_of("smooth", n), REPLICATES)
    pairs[1] = 1
    expected = short_cycles(REFERENCE, pairs, True)
    for squares in variants:
        found = backend.to_host(short_cycles(backend, backend.asarray(pairs), squares))
        assert_allclose(found[: 1 + squares], expected[: 1 + squares], rtol=1e-9, atol=1e-9)
        if squares:
            _compare_square_terms(found[2], expected[2])
            _at_most("squares, beside their terms", abs(found[1]), found[2] * (1 + 1e-9))
            # Each of the two may be 1e-15 of its own terms from the truth.
            bound = 1e-15 * (found[2] + expected[2])
            _at_most("the error of squares", abs(found[1] - expected[1]), bound)


def _short_cycles_like(backend: Backend, pairs: Array, squares: bool) -> Iterator[list[Check]]:
    yield [partial(_short_cycles, 70, variants=(squares,))]


CHECKS = {
    **{
        f"fused_sums, {kind}, n={n}": partial(_fused_sums, kind, n)
        for kind, n in (*networks.EVERY_PATH, *networks.EVERY_RELATIVE, *_HEAVY)
    },
    **{f"short_cycles, n={n}": partial(_short_cycles, n) for n in networks.SIZES},
}
CHECKS_LIKE = {"fused_sums": _fused_sums_like, "short_cycles": _short_cycles_like}
