"""Passes over stacks of given float64 matrices, which are bound by memory and not by arithmetic."""

import math

from gpunet_backends.backend import Array, Backend, primitive


@primitive
def row_products(backend: Backend, x: Array, y: Array) -> Array:
    """Σⱼ xᵢⱼ yᵢⱼ: (batch, rows, columns) -> (batch, rows). `y` may have a single row."""
    return backend.xp.vecdot(x, y)


@primitive
def centred_matrices(backend: Backend, pairs: Array) -> tuple[Array, Array]:
    """Finite vectors of pairs less their means, as matrices, and their sums of squares.

    (batch, pairs) -> (batch, n, n), (batch,). Each is in units of the power of two at or below its
    largest magnitude, so that no square overflows. A constant vector gives exact zeros.
    """
    xp, n = backend.xp, math.isqrt(2 * pairs.shape[1]) + 1
    size = xp.maximum(xp.max(xp.abs(pairs), axis=1, keepdims=True), 2.0**-1022)
    unit = 2.0 ** xp.minimum(xp.floor(xp.log2(size)), 1023.0)
    x = pairs / xp.where(unit > size, unit / 2, unit)
    x = xp.where(xp.any(pairs != pairs[:, :1], axis=1, keepdims=True), x, 0.0)
    x = x - xp.mean(x, axis=1, keepdims=True)
    x = x - xp.mean(x, axis=1, keepdims=True)  # the first mean's rounding, if it was large
    nodes = xp.arange(n, device=backend.device)
    i, j = xp.maximum(nodes[:, None], nodes), xp.minimum(nodes[:, None], nodes)
    places = xp.reshape(xp.where(i == j, 0, i * (i - 1) // 2 + j), (-1,))
    matrices = xp.reshape(xp.take(x, places, axis=1), (-1, n, n))
    return xp.where(i == j, 0.0, matrices), xp.sum(x * x, axis=1)
