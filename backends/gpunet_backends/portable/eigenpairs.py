"""The largest eigenvalues of symmetric matrices, with their eigenvectors.

Values come in falling order. The sign of a vector, and the basis for a repeated value, are open.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpunet_backends.backend import Array, Backend, primitive, stop_if_abandoned
from gpunet_backends.portable.lanczos import start_vector


@primitive
def top_eigenpairs(backend: Backend, b: Array, count: int) -> tuple[Array, Array]:
    """Of float32 or float64 matrices: (batch, n, n) -> (batch, count) and (batch, n, count)."""
    xp, n = backend.xp, b.shape[-1]
    values, vectors = xp.linalg.eigh(b)
    return xp.flip(values[..., n - count :], axis=-1), xp.flip(vectors[..., n - count :], axis=-1)


@primitive
def sparse_top_eigenpairs(
    backend: Backend,
    matrix: Any,
    left: NDArray[Any],
    right: NDArray[Any],
    count: int,
    tolerance: float,
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Of ``matrix + left @ right.T``, which is never formed: (count,) and (n, count).

    The matrix is one of SciPy's, and the factors are (n, rank), so all is on the host whatever
    the backend. It works in the matrix's dtype, to a relative `tolerance`.
    """
    from scipy.linalg import get_blas_funcs
    from scipy.sparse.linalg import LinearOperator, eigsh

    n = matrix.shape[0]
    if n <= 4 * count + 20:  # the Lanczos vectors would be as large as the matrix
        values, vectors = np.linalg.eigh(matrix.toarray() + left @ right.T)
    else:
        left, right = (np.asfortranarray(factor, matrix.dtype) for factor in (left, right))
        # ARPACK uses SciPy's BLAS, whose threads would wait for the cores that NumPy's spin on.
        gemv: Any = get_blas_funcs("gemv", [left])

        def times(v: NDArray[Any]) -> Any:
            stop_if_abandoned()
            return matrix @ v + gemv(1, left, gemv(1, right, v, trans=1))

        operator = LinearOperator((n, n), matvec=times, dtype=matrix.dtype)
        start = start_vector(n).astype(matrix.dtype)
        values, vectors = eigsh(operator, count, which="LA", v0=start, tol=tolerance)
    return values[::-1][:count], vectors[:, ::-1][:, :count]
