"""Sums over the simple 5-cycles of replicates, in float32 where the backend rounds at all.

For a symmetric B with a zero diagonal, and W = B², ten times the sum is

    tr B⁵ − 5 Σᵢ Wᵢᵢ (B³)ᵢᵢ + 5 Σᵢⱼ Bᵢⱼ³ Wᵢⱼ.

Once B is centred these terms are no larger than their sum's deviation, so float32 is enough.
"""

from typing import NamedTuple

import numpy as np

from gpunet_backends.backend import Array, Backend, primitive
from gpunet_backends.memory import in_parts
from gpunet_backends.portable.dense import unfold
from gpunet_backends.portable.sources import Source, weights

_BYTES_PER_ENTRY = 56


class RawPentagons(NamedTuple):
    """Sums over a network's weights y, and over B = y − mean, each (replicates,)."""

    weights: Array  # Σ y
    weights2: Array  # Σ y²
    pentagons: Array
    error: Array  # a measured bound on that of `pentagons`, from the backend's own rounding


def float32_error(pentagons: Array, walks4: Array, n: int) -> Array:
    """The bound for sums in float32, given tr B⁴.

    Errors of random sign go with (tr B⁴)^(5/4), which bounds tr B⁵. Equal weights' pile up.
    """
    return 3e-7 * walks4**1.25 / n**0.5 + 1e-4 * abs(pentagons)


@primitive
@np.errstate(all="ignore")
def fused_pentagons(backend: Backend, source: Source, replicates: Array) -> Array:
    """The `RawPentagons` of each replicate: (4, replicates) float64."""
    xp = backend.xp
    dtype = xp.float64 if backend.fast_dtype is np.float64 else xp.float32

    def rows(x: Array, y: Array) -> Array:
        return xp.astype(xp.vecdot(x, y), xp.float64)

    def sums_of(part: Array) -> Array:
        y = weights(backend, source, part)
        b = xp.astype(unfold(backend, y - xp.mean(y, axis=1, keepdims=True)), dtype, copy=False)
        w = b @ b.mT
        terms = rows(b, w @ w.mT) - 5 * rows(b, b) * rows(b, w) + 5 * rows(b * b, b * w)
        *sums, walks4 = (xp.sum(x, axis=1) for x in (y, y * y, terms / 10, rows(w, w)))
        return xp.stack([*sums, float32_error(sums[2], walks4, source.n)], axis=1)

    return in_parts(backend, sums_of, replicates, _BYTES_PER_ENTRY * source.n**2).mT
