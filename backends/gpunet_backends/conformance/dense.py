"""Passes over given matrices, with the layouts and magnitudes that could trip a kernel."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.testing import assert_allclose

from gpunet_backends.backend import Backend
from gpunet_backends.conformance import REFERENCE
from gpunet_backends.portable.dense import centred_matrices, row_products


def _row_products(n: int, backend: Backend) -> None:
    x, y = np.random.default_rng(n).normal(size=(2, 3, n, n))
    placed = backend.asarray(y)
    for view, same in (placed, y), (placed.mT, y.mT), (placed[:, 1:2, :], y[:, 1:2, :]):
        found = row_products(backend, backend.asarray(x), view)
        assert_allclose(backend.to_host(found), row_products(REFERENCE, x, same), atol=1e-12)


def _centred_matrices(n: int, backend: Backend) -> None:
    x = np.random.default_rng(n).normal(size=n * (n - 1) // 2)
    pairs = np.stack([x, x * 1e300, x * 1e-310, x + 1e12, x * 0 + 0.1, x * 0])
    found = centred_matrices(backend, backend.asarray(pairs))
    for values, truth in zip(found, centred_matrices(REFERENCE, pairs), strict=True):
        for value, expected in zip(backend.to_host(values), truth, strict=True):
            assert_allclose(value, expected, rtol=0, atol=1e-12 * np.abs(expected).max())


CHECKS: dict[str, Callable[[Backend], None]] = {
    f"{check.__name__[1:]}, n={n}": partial(check, n)
    for check in (_row_products, _centred_matrices)
    for n in (3, 33, 200)
}
