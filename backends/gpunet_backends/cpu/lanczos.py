"""The top eigenvalue by the Lanczos method. `portable.spectrum` explains when it stops."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpunet_backends.cpu import blas
from gpunet_backends.cpu.jit import kernel
from gpunet_backends.portable.spectrum import CHECK_EVERY, proof_size, start_vector, step_limits

_POINTS = 16


class Limits(NamedTuple):
    """Where the method starts, and when it stops."""

    start: NDArray[np.float64]
    tolerance: float
    proof: float
    first_check: int
    most_steps: int


def limits_for(n: int, tolerance: float) -> Limits:
    """The limits for n × n matrices and a relative tolerance."""
    return Limits(start_vector(n), tolerance, proof_size(n), *step_limits(n))


@kernel
def lanczos(lower: NDArray[Any], mean: float, limits: Limits) -> float:
    """The top eigenvalue of a symmetric matrix less `mean` off its diagonal, or NaN if not found.

    Only the lower triangle is read.
    """
    (n, width), real = lower.shape, lower.dtype.type
    v, before, w = np.empty(n, real), np.zeros(n, real), np.empty(n, real)
    alphas, betas = np.empty(limits.most_steps), np.empty(limits.most_steps)
    beta, total, low, high, check = real(0), real(0), -np.inf, 0.0, limits.first_check
    for i in range(n):
        v[i] = limits.start[i]
        total += v[i]

    for steps in range(1, limits.most_steps + 1):
        blas.symv(blas.UPPER, n, 1.0, lower, width, v, 1, 0.0, w, 1)
        alpha = length2 = real(0)
        for i in range(n):
            w[i] -= real(mean) * (total - v[i]) + beta * before[i]
            alpha += w[i] * v[i]
        for i in range(n):
            w[i] -= alpha * v[i]
            length2 += w[i] * w[i]
        beta_before, beta = beta, np.sqrt(length2)
        if not np.isfinite(beta):
            break
        alphas[steps - 1], betas[steps - 1] = alpha, beta
        low, high = max(low, alpha), max(high, alpha + beta + beta_before)

        exhausted = beta <= np.finfo(real).eps * (abs(alpha) + beta_before)
        if exhausted or steps == check:
            top = _top_ritz_value(alphas[:steps], betas, low, high, limits.tolerance / 64)
            margin = limits.tolerance * abs(top)
            if exhausted or _nothing_above(alphas[:steps], betas, top + margin, limits.proof):
                return top
            low, check = top - margin, check + CHECK_EVERY
        total, shrink = real(0), real(1) / beta
        for i in range(n):
            before[i], v[i] = v[i], w[i] * shrink
            total += v[i]
    return np.nan


@kernel
def _top_ritz_value(
    alphas: NDArray[Any], betas: NDArray[Any], low: float, high: float, precision: float
) -> float:
    """Tries several x at once: x is above the spectrum when all pivots of x − T are positive."""
    x, pivots, least = np.empty(_POINTS), np.empty(_POINTS), np.empty(_POINTS)
    for _ in range(16):
        if high - low <= precision * high:
            break
        step = (high - low) / (_POINTS + 1)
        for p in range(len(x)):
            x[p] = low + step * (p + 1)
            least[p] = pivots[p] = x[p] - alphas[0]
        for s in range(1, len(alphas)):
            alpha, beta2 = alphas[s], betas[s - 1] ** 2
            for p in range(len(x)):
                pivots[p] = x[p] - alpha - beta2 / pivots[p]
                least[p] = pivots[p] if pivots[p] < least[p] else least[p]
        for pivot in least:
            low += step * (pivot <= 0)
        high = low + step
    return (low + high) / 2


@kernel
def _nothing_above(alphas: NDArray[Any], betas: NDArray[Any], x: float, proof: float) -> bool:
    before, p, total = 0.0, 1.0, 1.0
    for s in range(len(alphas)):
        before, p = betas[s] * p, ((x - alphas[s]) * p - before) / betas[s]
        total += p * p
        if total >= proof:
            return True
    return False
