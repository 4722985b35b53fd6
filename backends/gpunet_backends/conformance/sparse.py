"""Sparse cycle sums and eigenvalues equal the dense ones."""

from functools import partial

import numpy as np
from numpy.testing import assert_allclose

from gpunet_backends.backend import Backend
from gpunet_backends.conformance import REFERENCE
from gpunet_backends.portable.cycles import square_sum, triangle_sum
from gpunet_backends.portable.sparse import (
    sparse_square_sum,
    sparse_top_eigenvalue,
    sparse_triangle_sum,
)


def _sums(n: int, backend: Backend) -> None:
    from scipy import sparse

    rng = np.random.default_rng(n)
    reach = rng.pareto(1.5, n) / 3
    lower = np.tril(rng.normal(size=(n, n)) * (rng.random((n, n)) < np.outer(reach, reach)), -1)
    b = lower + lower.T
    for found, dense in (sparse_triangle_sum, triangle_sum), (sparse_square_sum, square_sum):
        expected = dense(REFERENCE, b[None])[0]
        assert_allclose(found(backend, sparse.csr_array(b)), expected, rtol=1e-10, atol=1e-10)
    top = sparse_top_eigenvalue(backend, sparse.csr_array(b), 0.1, 1e-10)
    assert_allclose(top, np.linalg.eigvalsh(b - 0.1 + 0.1 * np.eye(n))[-1], rtol=1e-9)


CHECKS = {f"sparse sums, n={n}": partial(_sums, n) for n in (5, 300)}
