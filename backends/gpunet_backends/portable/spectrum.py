"""The top eigenvalue, of given matrices and of replicates that are never stored.

Tuned versions run the Lanczos method from a fixed start vector, and check their own convergence
as follows. The recurrence defines polynomials pⱼ that are orthonormal for the start vector's
spectral measure, so an eigenvalue above x has a share of the vector of at most 1 / Σ pⱼ(x)².
They stop when, for x one tolerance above the top Ritz value, a random vector would have so small
a share with chance under `MISS_CHANCE`. That bound is met only by an eigenvalue right at x; the
chance of missing one further out falls with the distance. The sum must also be `SETTLED` times
what it is at the Ritz value, which puts that within the tolerance of an eigenvalue. Without this
they could stop while a top eigenvalue with a tiny share is still coming into view.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpunet_backends.backend import Array, Backend, primitive
from gpunet_backends.memory import in_parts
from gpunet_backends.portable.dense import unfold
from gpunet_backends.portable.philox import philox
from gpunet_backends.portable.sources import Source, weights

MISS_CHANCE = 1e-4
SETTLED = 4.0
EXACT_TOLERANCE = 1e-11
"""The relative tolerance of `top_eigenvalue`."""
CHECK_EVERY = 4


class RawSpectrum(NamedTuple):
    """What the fused primitive finds for each replicate."""

    top: Array  # of the matrix less its mean weight off the diagonal; NaN if not converged
    weights: Array  # Σ y over the pairs i > j
    weights2: Array  # Σ y²
    peak: Array  # max |y|


@functools.lru_cache(maxsize=8)
def start_vector(n: int) -> NDArray[np.float64]:
    """A unit vector with no structure, so that no network's symmetry hides an eigenvector."""
    zero = np.zeros(n, np.uint64)
    vector = philox(zero, np.arange(n, dtype=np.uint64), zero, zero, 0)[0] / 2**32 - 0.5
    return np.asarray(vector / np.linalg.norm(vector))


def step_limits(n: int) -> tuple[int, int]:
    """The step at which to start checking, and at which to give up. Gaps shrink as n**(-2/3)."""
    return min(n, round(8 * n ** (1 / 3))), round(64 + 40 * n ** (1 / 3))


def proof_size(n: int) -> float:
    """The value of Σ pⱼ(x)² that counts as proof that no eigenvalue lies above x."""
    return n / MISS_CHANCE**2


def with_failures_redone(backend: Backend, b: Array, top: Array) -> Array:
    """For tuned versions: `top`, with a full decomposition wherever Lanczos left NaN."""
    failed = backend.xp.isnan(top)
    if backend.xp.any(failed):
        top[failed] = top_eigenvalue.portable(backend, b[failed])
    return top


@primitive
def top_eigenvalue(backend: Backend, b: Array) -> Array:
    """The largest eigenvalue of symmetric float64 matrices: (batch, n, n) -> (batch,)."""
    return backend.xp.linalg.eigvalsh(b)[:, -1]


@primitive
def fused_spectrum(backend: Backend, source: Source, replicates: Array, tolerance: float) -> Array:
    """The fields of `RawSpectrum`, to the relative `tolerance`: (4, replicates) float64."""
    xp = backend.xp

    def spectrum_of(part: Array) -> Array:
        y = weights(backend, source, part)
        top = top_eigenvalue(backend, unfold(backend, y - xp.mean(y, axis=1, keepdims=True)))
        sums = xp.sum(y, axis=1), xp.sum(y * y, axis=1)
        return xp.stack([top, *sums, xp.max(xp.abs(y), axis=1)], axis=1)

    return in_parts(backend, spectrum_of, replicates, 80 * source.n**2).mT
