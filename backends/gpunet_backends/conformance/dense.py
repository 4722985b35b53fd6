"""Passes over given matrices, with the layouts and magnitudes that could trip a kernel."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from gpunet_backends.backend import Backend
from gpunet_backends.conformance import REFERENCE
from gpunet_backends.portable.dense import centre, fold, row_products, unfold


def _row_products(n: int, backend: Backend) -> None:
    x, y = np.random.default_rng(n).normal(size=(2, 3, n, n))
    placed = backend.asarray(y)
    for view, same in (placed, y), (placed.mT, y.mT), (placed[:, 1:2, :], y[:, 1:2, :]):
        found = row_products(backend, backend.asarray(x), view)
        assert_allclose(backend.to_host(found), row_products(REFERENCE, x, same), atol=1e-12)


def _fold(n: int, backend: Backend) -> None:
    half = np.random.default_rng(n).normal(size=(6, n, n))
    a = half + half.mT + np.diag(np.full(n, np.nan))
    a[1] -= 100
    a[2, 0, -1], a[3, -1, -2], a[4, 0, 1] = 7, 7, np.nan
    a[5, 0, 1] = a[5, 1, 0] = -np.inf
    for placed, same in (backend.asarray(a), a), (backend.asarray(a).mT, a.mT):
        pairs, survey = map(backend.to_host, fold(backend, placed))
        expected = same[:, *np.tril_indices(n, -1)]
        assert_array_equal(pairs, expected)
        assert_array_equal(survey[0], [0, 0, 1, 1, 1, 0])
        symmetric = expected[[0, 1, 5]]
        assert_array_equal(survey[1:, [0, 1, 5]], [-symmetric.min(axis=1), symmetric.max(axis=1)])


def _unfold(n: int, backend: Backend) -> None:
    pairs = np.random.default_rng(n).normal(size=(3, n * (n - 1) // 2))
    found = unfold(backend, backend.asarray(pairs))
    assert_array_equal(backend.to_host(found), unfold(REFERENCE, pairs))


def _centre(n: int, backend: Backend) -> None:
    x = np.random.default_rng(n).normal(size=n * (n - 1) // 2)
    rise = np.linspace(0, 1, len(x))
    uneven = x * 0 + 0.1, x * 0, 1.0 * (rise == 1), x * 2.0 ** (600 * rise), 1 + rise / 1e9
    pairs = np.stack([x, x * 1e300, x * 1e-310, x + 1e12, *uneven])
    found = centre(backend, backend.asarray(pairs))
    for values, truth in zip(found, centre(REFERENCE, pairs), strict=True):
        for value, expected in zip(backend.to_host(values), truth, strict=True):
            assert_allclose(value, expected, rtol=0, atol=1e-12 * np.abs(expected).max())


CHECKS: dict[str, Callable[[Backend], None]] = {
    f"{check.__name__[1:]}, n={n}": partial(check, n)
    for check in (_row_products, _fold, _unfold, _centre)
    for n in (3, 33, 200)
} | {"centre, n=800": partial(_centre, 800)}
