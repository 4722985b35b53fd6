"""`portable.panels` on the GPU, each in one reading of the panel."""

import numpy as np

from gpunet_backends.backend import Array, Backend
from gpunet_backends.cuda.compiler import Kernel
from gpunet_backends.cuda.launch import struct
from gpunet_backends.portable.panels import Side

KERNELS = [Kernel("panels.cu", name) for name in ("masked_panel", "survey_panel", "panel_sums")]
_MASKED, _SURVEY, _SUMS = KERNELS

_THREADS = (256,)


def masked_panel(
    backend: Backend, x: Array, offset: int, keep: Side, shift: float, elsewhere: float
) -> Array:
    out, grid = backend.xp.empty(x.shape), (x.shape[0], -(-x.shape[1] // 1024))
    numbers = np.int64(offset), np.int32(keep), np.float64(shift), np.float64(elsewhere)
    _MASKED.load()(grid, _THREADS, (_panel(x), *numbers, out))
    return out


def survey_panel(backend: Backend, lower: Array, upper: Array) -> Array:
    grid = -(-lower.shape[0] // 32), min(32, -(-lower.shape[1] // 32))
    found = backend.xp.empty((3, 8 * grid[0] * grid[1]))
    _SURVEY.load()(grid, _THREADS, (_panel(lower), _panel(upper), found))
    return found.max(axis=1)


def panel_sums(backend: Backend, lower: Array, shift: float) -> Array:
    sums = backend.xp.empty((2, lower.shape[0]))
    _SUMS.load()((lower.shape[0],), _THREADS, (_panel(lower), np.float64(shift), sums))
    return sums.sum(axis=1)


def _panel(x: Array) -> Array:
    """The ``Panel`` struct of ``panels.cu``."""
    return struct(x, np.array(x.strides, np.int64) // x.itemsize, np.array(x.shape, np.int64))
