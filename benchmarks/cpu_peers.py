"""The benchmarks' work as an expert would write it in NumPy and SciPy.

Small networks go in batches that fit the cache. Products take the form ``b @ b.mT``, which NumPy
sends to BLAS's symmetric product at half the work. Simulations in fast precision use float32.
"""

import math
from functools import cache, partial

import numpy as np
from scipy import linalg, stats
from scipy.sparse.linalg import eigsh


def dot(x, y):
    """The sum of products over each of a stack's matrices."""
    return np.vecdot(x.reshape(*x.shape[:-2], -1), y.reshape(*y.shape[:-2], -1))


def cycle_sums(b, lengths):
    """Of matrices with a zero diagonal, for lengths 3 and 4."""
    square, sums = b @ b.mT, []
    if 3 in lengths:
        sums.append(dot(square, b) / 6)
    if 4 in lengths:
        energies, b2 = square.diagonal(0, -2, -1), b * b
        sums.append((dot(square, square) - 2 * np.vecdot(energies, energies) + dot(b2, b2)) / 8)
    return sums


def top_eigenvalue(b, tolerance=0):
    """By the quickest of three methods for its size."""
    n = b.shape[-1]
    if n < 30:
        return np.linalg.eigvalsh(b)[..., -1]
    if n < 160:
        options = {"subset_by_index": [n - 1, n - 1], "eigvals_only": True, "check_finite": False}
        top = partial(linalg.eigh, **options)
    else:
        top = partial(eigsh, k=1, which="LA", tol=tolerance, return_eigenvectors=False)
    return np.reshape([top(one)[0] for one in b.reshape(-1, n, n)], b.shape[:-2])


def checked(a):
    """What any careful function does first with users' matrices."""
    if not (np.isfinite(a).all() and np.array_equal(a, a.mT)):
        raise ValueError("the weights must be finite and symmetric")
    return a


def observed(a, statistic):
    """`Cycle` or `Spectral` of matrices with a zero diagonal."""
    n = checked(a).shape[-1]
    b = a - a.sum(axis=(-2, -1), keepdims=True) / (n * (n - 1))
    b.reshape(-1, n * n)[:, :: n + 1] = 0
    deviation = np.sqrt(dot(b, b) / (n * (n - 1)))
    if statistic == "spectral":
        return n ** (2 / 3) * (top_eigenvalue(b) / deviation / math.sqrt(n) - 2)
    k = int(statistic[-1])
    return cycle_sums(b, [k])[0] / deviation**k / math.sqrt(math.perm(n, k) / (2 * k))


@cache
def places(n):
    """Each pair's nodes, and each entry's place among the pairs, counted from 1."""
    i, j = np.tril_indices(n, -1)
    place = np.zeros((n, n), np.intp)
    place[i, j] = place[j, i] = np.arange(1, len(i) + 1)
    return i, j, place


def standardised_matrices(x, n):
    """(batch, pairs) -> (batch, n, n)."""
    padded = np.zeros((len(x), x.shape[1] + 1), x.dtype)
    centred = np.subtract(x, x.mean(axis=1, keepdims=True), out=padded[:, 1:])
    centred /= np.sqrt(np.vecdot(centred, centred) / x.shape[1])[:, None]
    return padded.take(places(n)[2], axis=1)


def batches(count, n):
    size = max(1, 2**17 // n**2)
    return [min(size, count - start) for start in range(0, count, size)]


def simulate(work, count):
    rng, n, (i, j, _) = np.random.default_rng(), work.n, places(work.n)
    real = np.float32 if work.precision == "fast" else np.float64

    def draw(size):
        shape = size, len(i)
        if work.law == "shuffle":
            return rng.permuted(np.broadcast_to(np.arange(len(i), dtype=real), shape), axis=1)
        labels = np.where(rng.random((size, n)) < 0.5, real(0.1), real(-0.1))
        shift = labels.take(i, axis=1) * labels.take(j, axis=1)
        if work.law == "normal":
            return rng.standard_normal(shape, real) + shift
        if work.law == "zero-inflated":
            return rng.standard_exponential(shape, real) * (rng.random(shape, real) > 0.7 - shift)
        if work.law == "gamma":
            return rng.standard_gamma(1.35 + shift, dtype=real)
        return rng.poisson(3 + shift).astype(real)

    def statistic(x):
        b = standardised_matrices(x, n)
        if work.statistic == "spectral":
            return top_eigenvalue(b, 1e-3)
        return cycle_sums(b, [4 if work.statistic == "k=4" else 3])

    for size in batches(count, n):
        x = draw(size)
        if work.statistic == "T1,T2,T":
            statistic(x * x), statistic(x + x * x)
        if work.statistic == "own transform":
            x = abs(x) ** 0.5
        statistic((x > 0.5).astype(real) if work.statistic == "dichotomised" else x)


def battery(a, count):
    """The nine statistics that `community_test` ranks, on `count` shuffles, and nothing else."""
    rng, n, (i, j, _) = np.random.default_rng(), len(a), places(len(a))
    x = a[i, j]
    readings = np.array([x, abs(x - x.mean()), stats.rankdata(x)], np.float32)
    for size in batches(count, n):
        orders = rng.permuted(np.broadcast_to(np.arange(len(x)), (size, len(x))), axis=1)
        for reading in readings:
            b = standardised_matrices(reading[orders], n)
            cycle_sums(b, [3, 4]), top_eigenvalue(b, 1e-3)
