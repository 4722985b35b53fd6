"""The top eigenvalue by the Lanczos method. `portable.lanczos` explains when it stops."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpunet_backends.backend import stop_if_abandoned
from gpunet_backends.cpu import blas
from gpunet_backends.cpu.jit import by_type, inlined, kernel
from gpunet_backends.portable.lanczos import CHECK_EVERY, SETTLED, proof_size, start_vector
from gpunet_backends.portable.spectrum import step_limits

_POINTS = 32  # enough for their loop to vectorise
_BLAS_FROM = 1200  # nodes
_ENTRIES_IN_A_STAGE = 2**29  # of the matrix, over all the products between two looks at Ctrl-C
_UNFINISHED = -np.inf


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


class Dense(NamedTuple):
    """A symmetric matrix, of which only the lower triangle is read. Rows may be padded."""

    weights: NDArray[Any]


class Sparse(NamedTuple):
    """Compressed rows. For `lanczos`, each edge is in the row of just one of its ends."""

    starts: NDArray[np.uint64]
    nodes: NDArray[np.uint32]
    weights: NDArray[np.float64]


@kernel
def _multiply_dense(matrix: Dense, v: NDArray[Any], w: NDArray[Any]) -> None:
    a, w[:] = matrix.weights, 0
    # BLAS can use every core, but takes a lock in each call, on which short products would wait.
    if len(v) >= _BLAS_FROM:
        blas.symv(blas.UPPER, len(v), 1.0, a, a.shape[1], v, 1, 0.0, w, 1)
        return
    for i in range(np.uint64(len(v) % 4)):
        _add_row(a, v, w, i, np.uint64(0))
    for i0 in range(np.uint64(len(v) % 4), np.uint64(len(v)), np.uint64(4)):
        i1, i2, i3 = i0 + np.uint64(1), i0 + np.uint64(2), i0 + np.uint64(3)
        v0, v1, v2, v3 = v[i0], v[i1], v[i2], v[i3]
        w0 = w1 = w2 = w3 = a.dtype.type(0)
        for j in range(i0):
            a0, a1, a2, a3, x = a[i0, j], a[i1, j], a[i2, j], a[i3, j], v[j]
            w0, w1, w2, w3 = w0 + a0 * x, w1 + a1 * x, w2 + a2 * x, w3 + a3 * x
            w[j] += a0 * v0 + a1 * v1 + a2 * v2 + a3 * v3
        w[i0], w[i1], w[i2], w[i3] = w0, w1, w2, w3
        for i in range(i0, i3 + np.uint64(1)):
            _add_row(a, v, w, i, i0)


@inlined
def _add_row(a: NDArray[Any], v: NDArray[Any], w: NDArray[Any], i: Any, first: Any) -> None:
    """Add to the product the terms of row i, from column `first` to the diagonal."""
    w[i] += a[i, i] * v[i]
    for j in range(first, i):
        w[i] += a[i, j] * v[j]
        w[j] += a[i, j] * v[i]


@kernel
def _multiply_sparse(matrix: Sparse, v: NDArray[Any], w: NDArray[Any]) -> None:
    w[:] = 0
    for i in range(len(v)):
        total, own = 0.0, v[i]
        for at in range(matrix.starts[i], matrix.starts[i + 1]):
            j, weight = matrix.nodes[at], matrix.weights[at]
            total += weight * v[j]
            w[j] += weight * own
        w[i] += total


_multiply = by_type({Dense: _multiply_dense, Sparse: _multiply_sparse})


class _State(NamedTuple):
    """What the method carries from one stage to the next."""

    v: NDArray[Any]
    before: NDArray[Any]
    alphas: NDArray[np.float64]
    betas: NDArray[np.float64]
    numbers: NDArray[np.float64]  # the steps done, then beta, total, low, high and check


def is_long(entries: int, limits: Limits) -> bool:
    """Whether the method may run too long on a matrix of this size for Ctrl-C to wait."""
    return entries * limits.most_steps > _ENTRIES_IN_A_STAGE


def lanczos_in_stages(matrix: Dense | Sparse, mean: float, limits: Limits) -> float:
    """`lanczos`, with a return to Python every few steps if it `is_long`."""
    entries = matrix.weights.size + 4 * len(limits.start)
    if not is_long(entries, limits):
        return lanczos(matrix, mean, limits)
    state, top, last = _started(matrix, limits), _UNFINISHED, 0
    while top == _UNFINISHED and last < limits.most_steps:
        stop_if_abandoned()
        last = min(last + 1 + _ENTRIES_IN_A_STAGE // entries, limits.most_steps)
        top = _advance(matrix, mean, limits, state, last)
    return np.nan if top == _UNFINISHED else top


@kernel
def lanczos(matrix: Dense | Sparse, mean: float, limits: Limits) -> float:
    """The top eigenvalue of the matrix less `mean` off its diagonal, or NaN if not found."""
    top = _advance(matrix, mean, limits, _started(matrix, limits), limits.most_steps)
    return np.nan if top == _UNFINISHED else top


@kernel
def _started(matrix: Dense | Sparse, limits: Limits) -> _State:
    v, steps = limits.start.astype(matrix.weights.dtype), limits.most_steps
    numbers = np.array([0, 0, v.sum(), -np.inf, 0, limits.first_check])
    return _State(v, np.zeros_like(v), np.empty(steps), np.empty(steps), numbers)


@kernel
def _advance(
    matrix: Dense | Sparse, mean: float, limits: Limits, state: _State, last: int
) -> float:
    """Go on up to step `last`, and return the top eigenvalue, NaN or `_UNFINISHED`."""
    n, real = len(limits.start), matrix.weights.dtype.type
    (v, before, alphas, betas, numbers), w = state, np.empty(n, real)
    done, beta, total = numbers[0], real(numbers[1]), real(numbers[2])
    low, high, check = numbers[3], numbers[4], int(numbers[5])

    for steps in range(int(done) + 1, last + 1):
        _multiply(matrix, v, w)
        alpha = length2 = real(0)
        for i in range(n):
            w[i] -= real(mean) * (total - v[i]) + beta * before[i]
            alpha += w[i] * v[i]
        for i in range(n):
            w[i] -= alpha * v[i]
            length2 += w[i] * w[i]
        beta_before, beta = beta, np.sqrt(length2)
        if not np.isfinite(beta):
            return np.nan
        alphas[steps - 1], betas[steps - 1] = alpha, beta
        low, high = max(low, alpha), max(high, alpha + beta + beta_before)

        exhausted = beta <= np.finfo(real).eps * (abs(alpha) + beta_before)
        if exhausted or steps == check:
            top = _top_ritz_value(alphas[:steps], betas, low, high, limits.tolerance / 64)
            margin = limits.tolerance * abs(top)
            if exhausted or _nothing_above(alphas[:steps], betas, top, margin, limits.proof):
                return top
            low, check = top - margin, check + CHECK_EVERY
        total, shrink = real(0), real(1) / beta
        for i in range(n):
            before[i], v[i] = v[i], w[i] * shrink
            total += v[i]
    numbers[0], numbers[1], numbers[2] = last, beta, total
    numbers[3], numbers[4], numbers[5] = low, high, check
    return _UNFINISHED


@kernel
def _top_ritz_value(
    alphas: NDArray[Any], betas: NDArray[Any], low: float, high: float, precision: float
) -> float:
    """The top eigenvalue of the tridiagonal T, which is below x if x − T has positive pivots."""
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
def _nothing_above(
    alphas: NDArray[Any], betas: NDArray[Any], top: float, margin: float, proof: float
) -> bool:
    above = _squared_polynomials(alphas, betas, top + margin)
    return above >= proof and above >= SETTLED * _squared_polynomials(alphas, betas, top)


@kernel
def _squared_polynomials(alphas: NDArray[Any], betas: NDArray[Any], x: float) -> float:
    before, p, total = 0.0, 1.0, 1.0
    for s in range(len(alphas)):
        before, p = betas[s] * p, ((x - alphas[s]) * p - before) / betas[s]
        total += p * p
        if total == np.inf:
            break
    return total
