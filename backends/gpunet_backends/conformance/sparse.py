"""Sparse cycle sums and eigenvalues equal the dense ones."""

from functools import partial

import numpy as np
from numpy.testing import assert_allclose, assert_equal

from gpunet_backends.backend import Backend
from gpunet_backends.conformance import REFERENCE
from gpunet_backends.portable.cycles import short_cycles
from gpunet_backends.portable.sparse import (
    sparse_cycle_sums,
    sparse_is_symmetric,
    sparse_top_eigenvalue,
    sparse_triangle_sum,
)


def _sums(n: int, backend: Backend) -> None:
    from scipy import sparse

    rng = np.random.default_rng(n)
    reach = rng.pareto(1.5, n) / 3
    lower = np.tril(rng.normal(size=(n, n)) * (rng.random((n, n)) < np.outer(reach, reach)), -1)
    b = lower + lower.T
    matrix = sparse.csr_array(b)
    triangles, squares, _ = short_cycles(REFERENCE, b[None, *np.tril_indices(n, -1)], True)[:, 0]
    found = sparse_triangle_sum(backend, matrix), *sparse_cycle_sums(backend, matrix)
    assert_allclose(found, [triangles, triangles, squares], rtol=1e-10, atol=1e-10)
    top = np.linalg.eigvalsh(b - 0.1 + 0.1 * np.eye(n))[-1]
    for tolerance in 1e-10, 1e-4:
        assert_allclose(sparse_top_eigenvalue(backend, matrix, 0.1, tolerance), top, 2 * tolerance)


def _symmetry(backend: Backend) -> None:
    from scipy import sparse

    halves = np.random.default_rng(0).choice([0.0, 0.0, 1.0, 2.0], (40, 4, 4))
    for changed, half in enumerate(halves):
        b = half * half.T
        b.flat[changed % 16] = changed % 3
        assert_equal(sparse_is_symmetric(backend, sparse.csr_array(b)), np.array_equal(b, b.T))


CHECKS = {
    **{f"sparse sums, n={n}": partial(_sums, n) for n in (5, 300)},
    "sparse_is_symmetric": _symmetry,
}
