"""`portable.pentagons` on tensor cores. A replicate and its square stay on the chip if they fit."""

from functools import partial

import numpy as np

from gpunet_backends.backend import Array, Backend
from gpunet_backends.cuda.compiler import Kernel
from gpunet_backends.cuda.launch import (
    Gpu,
    Teams,
    block_rows,
    current_gpu,
    launch_warps,
    struct,
    triangular,
)
from gpunet_backends.cuda.sources import DYADIC, DeviceSource, on_device
from gpunet_backends.memory import in_parts
from gpunet_backends.portable import pentagons as portable
from gpunet_backends.portable.sources import Source

_THREADS = 512
_FIELDS = len(portable.RawPentagons._fields)


def _resident_kernel(kind: int) -> Kernel:
    macros = ("SOURCE", kind), ("THREADS", _THREADS)
    return Kernel("resident_pentagons.cu", "resident_pentagons", macros)


_STORED_KERNELS = [
    Kernel("stored_pentagons.cu", f"stored_{step}")
    for step in ("nodes", "paths", "cycles", "totals")
]
KERNELS = [_resident_kernel(DYADIC), *_STORED_KERNELS]  # `cycles` lists every kind of source


def fused_pentagons(backend: Backend, source: Source, replicates: Array) -> Array:
    xp, gpu = backend.xp, current_gpu()
    if not gpu.has_tensor_cores:
        return portable.fused_pentagons.portable(backend, source, replicates)
    placed = on_device(source)
    own_words = placed.stored_bytes // 4 + _node_words(source.n) + 64
    teams = Teams.fitting(
        gpu,
        source.n,
        threads=_THREADS,
        staged_bytes=placed.staged_bytes,
        scratch_words=placed.prepared_words + own_words,
    )
    if teams is None:
        each = placed.stored_bytes + 4 * own_words
        return in_parts(backend, partial(_stored, backend, gpu, placed), replicates, each).T

    def resident(argument: Array, part: Array) -> Array:
        sums, batch = xp.empty((_FIELDS, len(part))), placed.batch(part, teams.team_bytes)
        teams.launch(gpu, _resident_kernel(placed.kind), len(part), argument, batch, sums)
        return sums.T

    return placed.resident(backend, gpu, resident, replicates).T


def _stored(backend: Backend, gpu: Gpu, placed: DeviceSource, replicates: Array) -> Array:
    xp, count, rows = backend.xp, len(replicates), block_rows(placed.n)
    survey, square, multiply, add_up = map(gpu.variant, _STORED_KERNELS)
    weights, blocks = placed.store(gpu, replicates), count * triangular(rows)
    paths, sums = xp.empty_like(weights), xp.empty((_FIELDS, count))
    nodes = xp.empty((count, _node_words(placed.n)), dtype=np.float32)
    parts = xp.empty((blocks, 2), dtype=np.float32)
    stored = struct(weights, paths, nodes, parts, np.array([count, placed.n], np.int32))
    launch_warps(survey, count * rows, stored)
    launch_warps(square, blocks, stored)
    launch_warps(multiply, blocks, stored)
    launch_warps(add_up, count, stored, sums)
    return sums.T


def _node_words(n: int) -> int:
    return 2 * 32 * block_rows(n)
