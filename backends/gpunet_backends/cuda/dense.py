"""`portable.dense` and the cycle sums of given matrices, with no temporary behind a row's sum."""

import math
from typing import Any

import numpy as np

from gpunet_backends.backend import Array, Backend
from gpunet_backends.cuda.compiler import Kernel
from gpunet_backends.cuda.launch import struct

KERNELS = [Kernel("dense.cu", name) for name in ("row_products", "find_centres", "unpack_centred")]
_ROW_PRODUCTS, _FIND_CENTRES, _UNPACK = KERNELS


def row_products(backend: Backend, x: Array, y: Array) -> Array:
    xp, (count, rows, columns) = backend.xp, x.shape
    y, out = xp.broadcast_to(y, x.shape), xp.empty((count, rows))
    sizes = np.int64(count), np.int32(rows), np.int32(columns)
    _on_each_row(_ROW_PRODUCTS, count * rows, x, _strides(x), y, _strides(y), *sizes, out)
    return out


def centred_matrices(backend: Backend, pairs: Array) -> tuple[Array, Array]:
    xp, (count, size) = backend.xp, pairs.shape
    n, pairs = math.isqrt(2 * size) + 1, xp.ascontiguousarray(pairs)
    centres, matrices = xp.empty((4, count)), xp.empty((count, n, n))
    threads = min(1024, 32 * -(-size // 512))
    _FIND_CENTRES.load()((count,), (threads,), (pairs, np.int64(size), centres))
    _on_each_row(_UNPACK, count * n, pairs, centres, np.int64(count), np.int32(n), matrices)
    return matrices, centres[3]


def triangle_sum(backend: Backend, b: Array) -> Array:
    return row_products(backend, b @ b, b).sum(axis=1) / 6


def square_sum(backend: Backend, b: Array) -> Array:
    overlaps, squared = b @ b, b * b
    retraced = 2 * overlaps.diagonal(0, 1, 2) ** 2 - row_products(backend, squared, squared)
    return (row_products(backend, overlaps, overlaps) - retraced).sum(axis=1) / 8


def _on_each_row(kernel: Kernel, rows: int, *arguments: Any) -> None:
    if rows:
        kernel.load()((-(-rows // 8),), (256,), arguments)


def _strides(x: Array) -> Array:
    return struct(np.array(x.strides, np.int64) // x.itemsize)
