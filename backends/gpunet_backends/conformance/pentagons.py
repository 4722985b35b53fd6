"""Sums over 5-cycles are within their bound of those in float64, and the bound is of some use."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.testing import assert_allclose, assert_array_less

from gpunet_backends.backend import Array, Backend
from gpunet_backends.conformance import REFERENCE, Check, networks
from gpunet_backends.conformance.philox import REPLICATES
from gpunet_backends.portable.pentagons import RawPentagons, fused_pentagons
from gpunet_backends.portable.sources import Relative, Source

# The bound is one of chance, and a replicate that just exceeds it is no reason to drop a kernel.
_SLACK_ON_FIRST_USE = 2
_RELATIVE_ERROR = float(np.finfo(np.float16).eps)
_CASES = [
    *(("smooth", n) for n in (5, 33, 145, 200, 300)),  # the last is too large for a chip
    *((kind, 70) for kind in ("heavy", "shuffled", "binary", "steps", "ranks of smooth")),
]


def _fused_pentagons(kind: str, n: int, backend: Backend, slack: int = 1) -> None:
    source, rounding = networks.source_of(kind, n), networks.rounding(backend)
    expected = RawPentagons(*fused_pentagons(REFERENCE, source, REPLICATES))
    found = fused_pentagons(backend, source, backend.asarray(REPLICATES))
    found = RawPentagons(*backend.to_host(found))
    size = (2 * expected.weights2 / n) ** 2.5 + abs(expected.pentagons)
    assert_array_less(found.error, 20 * rounding * size)
    bound = slack * found.error
    if isinstance(source, Relative):  # the bound leaves out the errors of bins and of ties
        rounding, bound = _RELATIVE_ERROR, bound + 5 * _RELATIVE_ERROR * size
    assert_array_less(abs(found.pentagons - expected.pentagons), bound)
    assert_allclose(found.weights, expected.weights, rtol=3 * rounding, atol=3 * rounding * n)
    assert_allclose(found.weights2, expected.weights2, rtol=3 * rounding)


def _fused_pentagons_like(
    backend: Backend, source: Source, replicates: Array
) -> Iterator[list[Check]]:
    check = partial(_fused_pentagons, slack=_SLACK_ON_FIRST_USE)
    for n in networks.sizes_like(source.n, least=70):
        yield [partial(check, kind, n) for kind in networks.kinds_like(source)]


CHECKS = {
    f"fused_pentagons, {kind}, n={n}": partial(_fused_pentagons, kind, n) for kind, n in _CASES
}
CHECKS_LIKE = {"fused_pentagons": _fused_pentagons_like}
