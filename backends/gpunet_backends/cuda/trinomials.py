"""`portable.trinomials` on the GPU."""

import numpy as np

from gpunet_backends.backend import Array, Backend
from gpunet_backends.cuda.compiler import Kernel

_MULTIPLY = Kernel("trinomials.cu", "multiply_trinomial")
KERNELS = [_MULTIPLY]


def multiply_trinomials(backend: Backend, tables: Array, factors: Array) -> Array:
    import cupy

    (count, height, width), steps = tables.shape, factors.shape[1]
    old = cupy.zeros((count, height + steps, width + steps))
    old[:, :height, :width] = tables
    new, kernel = cupy.empty_like(old), _MULTIPLY.load()
    sizes = np.int64(old.size), np.int32(height + steps), np.int32(width + steps)
    for factor in cupy.ascontiguousarray(factors.swapaxes(0, 1)):
        kernel((-(-old.size // 256),), (256,), (old, factor, *sizes, new))
        old, new = new, old
    return old
