"""The hardware's limits, measured, and the least time that they allow a job."""

from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits
from timing import warm

import gpunet as gn


def floor(backend, *, operations=0, dtype="float64", traffic=0, cores=None):
    """The least seconds for `operations` in matrix products and `traffic` bytes of memory moved.

    `cores` counts CPU cores, by default all of them.
    """
    units = 1 if backend == "cupy" else cores or gn.get_backend("numpy").workers
    products = operations and operations / product_rate(backend, dtype)
    return max(products, traffic and traffic / copy_rate(backend)) / units


@cache
def product_rate(backend, dtype):
    """Operations a second in a large matrix product, on the GPU or on one core."""
    xp, n = gn.get_backend(backend).xp, 8192 if backend == "cupy" else 2048
    a = xp.asarray(np.random.default_rng(0).standard_normal((n, n)).astype(dtype))
    with threadpool_limits(1):
        return 2 * n**3 / warm(lambda: float((a @ a)[0, 0]))


@cache
def copy_rate(backend):
    """Bytes read and written a second in a large copy, on the GPU or on one core."""
    xp = gn.get_backend(backend).xp
    source, target = (xp.ones(2**28 if backend == "cupy" else 2**26) for _ in range(2))

    def copy():
        target[...] = source
        return float(target[0])

    return 2 * source.nbytes / warm(copy)
