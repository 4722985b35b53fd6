"""`portable.dense` on the GPU, with no temporary behind a row's sum."""

import numpy as np

from gpunet_backends.backend import Array, Backend
from gpunet_backends.cuda.compiler import Kernel
from gpunet_backends.cuda.launch import launch_warps, struct, triangular
from gpunet_backends.portable.dense import nodes_for

KERNELS = [
    *(Kernel("dense.cu", name) for name in ("row_products", "fold", "unfold")),
    *(Kernel("centre.cu", name) for name in ("part_moments", "subtract_mean")),
]
_ROW_PRODUCTS, _FOLD, _UNFOLD, _PART_MOMENTS, _SUBTRACT_MEAN = KERNELS

_PART_LENGTH, _MOST_PARTS = 2**13, 1024  # a part is read thrice, so it should stay in the cache
_MOMENTS = 5  # the fields of ``Moments``


def row_products(backend: Backend, x: Array, y: Array) -> Array:
    xp, (count, rows, columns) = backend.xp, x.shape
    y, out = xp.broadcast_to(y, x.shape), xp.empty((count, rows))
    sizes = np.int64(count), np.int32(rows), np.int32(columns)
    launch_warps(_ROW_PRODUCTS, count * rows, x, _strides(x), y, _strides(y), *sizes, out)
    return out


def fold(backend: Backend, a: Array) -> tuple[Array, Array]:
    xp, (count, n, _) = backend.xp, a.shape
    pairs, surveys = xp.empty((count, triangular(n - 1))), xp.empty((3, count, n))
    launch_warps(_FOLD, count * n, a, _strides(a), np.int64(count), np.int32(n), pairs, surveys)
    return pairs, surveys.max(axis=2)


def unfold(backend: Backend, pairs: Array) -> Array:
    xp, count, n = backend.xp, len(pairs), nodes_for(pairs.shape[1])
    pairs, matrices = xp.ascontiguousarray(pairs), xp.empty((count, n, n))
    launch_warps(_UNFOLD, count * n, pairs, np.int64(count), np.int32(n), matrices)
    return matrices


def centre(backend: Backend, pairs: Array, overwrite: bool = False) -> tuple[Array, Array]:
    xp, (count, size) = backend.xp, pairs.shape
    parts = min(-(-size // _PART_LENGTH), _MOST_PARTS)
    moments = xp.empty((count, parts, _MOMENTS))
    centred, squares = xp.empty((count, size)), xp.empty(count)
    shape = (count, parts), (min(512, 32 * -(-size // 512)),)
    arguments = xp.ascontiguousarray(pairs), np.int64(size), moments
    if count:
        _PART_MOMENTS.load()(*shape, arguments)
        _SUBTRACT_MEAN.load()(*shape, (*arguments, centred, squares))
    return centred, squares


def _strides(x: Array) -> Array:
    return struct(np.array(x.strides, np.int64) // x.itemsize)
