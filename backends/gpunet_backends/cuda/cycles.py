"""`portable.cycles` on tensor cores. Replicates stay in shared memory if they fit there."""

import numpy as np

from gpunet_backends.backend import Array, Backend
from gpunet_backends.cuda.compiler import Kernel
from gpunet_backends.cuda.launch import (
    BLOCK_BYTES,
    Gpu,
    Teams,
    block_rows,
    current_gpu,
    launch_warps,
    triangular,
)
from gpunet_backends.cuda.sources import KINDS, DeviceSource, on_device
from gpunet_backends.memory import in_parts
from gpunet_backends.portable import cycles as portable
from gpunet_backends.portable.cycles import SQUARE_SUMS, TRIANGLE_SUMS, FusedSums
from gpunet_backends.portable.dense import nodes_for
from gpunet_backends.portable.sources import Source

_THREADS = {False: 768, True: 512}  # the sums for squares take more registers
_STAGES_BYTES = 3 * 8 * BLOCK_BYTES

# Tensor cores truncate. Resident products add up to 26 steps on them; tiled ones with squares, 2.
_RESIDENT_ROUNDOFF, _TILED_ROUNDOFF = 4e-6, 6e-7
_LOST_TERM = 3e-8  # the share of a sum that each further term can lose
# A weight's relative rounding error has a deviation of 0.22 eps, and a triangle has three weights.
# The bound allows four such deviations.
_SCATTER = 4 * 3**0.5 * 0.22 * float(np.finfo(np.float16).eps)


def _resident_kernel(kind: int, squares: bool) -> Kernel:
    macros = ("SOURCE", kind), ("SQUARES", squares), ("THREADS", _THREADS[squares])
    return Kernel("resident_sums.cu", "resident_sums", macros)


def _tiled_kernels(squares: bool) -> list[Kernel]:
    functions = "tiled_nodes", "tiled_products", "tiled_totals"
    return [Kernel("tiled_sums.cu", function, (("SQUARES", squares),)) for function in functions]


def _float64_kernels(squares: bool) -> list[Kernel]:
    macros = (("SQUARES", squares),)
    return [Kernel("short_cycles.cu", f, macros, 80) for f in ("tile_cycles", "total_cycles")]


KERNELS = [
    kernel
    for squares in (False, True)
    for kernel in (
        *(_resident_kernel(kind, squares) for kind in KINDS),
        *_tiled_kernels(squares),
        *_float64_kernels(squares),
    )
]


def short_cycles(backend: Backend, pairs: Array, squares: bool) -> Array:
    xp, gpu, (multiply, add_up) = backend.xp, current_gpu(), _float64_kernels(squares)
    if gpu.capability < multiply.capability:
        return portable.short_cycles.portable(backend, pairs, squares)
    count, n = len(pairs), nodes_for(pairs.shape[1])
    tiles = triangular(block_rows(n))
    partial, sums = xp.empty((count, tiles, 3)), xp.empty((3, count))
    arguments = xp.ascontiguousarray(pairs), np.int64(count), np.int32(n), partial
    launch_warps(multiply, count * tiles, *arguments, together=4)
    launch_warps(add_up, count, partial, np.int64(count), np.int32(tiles), sums)
    return sums


def fused_sums(backend: Backend, source: Source, replicates: Array, squares: bool) -> FusedSums:
    gpu = current_gpu()
    if not gpu.has_tensor_cores:
        return portable.fused_sums.portable(backend, source, replicates, squares)
    placed, threads = on_device(source), _THREADS[squares]
    teams = Teams.fitting(
        gpu,
        source.n,
        threads=threads,
        staged_bytes=placed.staged_bytes,
        scratch_words=placed.prepared_words + _node_words(source.n, squares) + threads // 2,
    )
    if teams is None:
        sums = in_parts(
            backend,
            lambda part: _tiled(backend, gpu, placed, part, squares),
            replicates,
            placed.stored_bytes,
        )
        return FusedSums(sums.T, _TILED_ROUNDOFF, (32 + source.n / 32) * _LOST_TERM, _SCATTER)

    def resident(argument: Array, part: Array) -> Array:
        out = backend.xp.empty((SQUARE_SUMS if squares else TRIANGLE_SUMS, len(part)))
        batch = placed.batch(part, teams.team_bytes)
        teams.launch(gpu, _resident_kernel(placed.kind, squares), len(part), argument, batch, out)
        return out.T

    sums = placed.resident(backend, gpu, resident, replicates).T
    return FusedSums(sums, _RESIDENT_ROUNDOFF, source.n * _LOST_TERM, _SCATTER)


def _tiled(
    backend: Backend, gpu: Gpu, placed: DeviceSource, replicates: Array, squares: bool
) -> Array:
    xp, count, rows = backend.xp, len(replicates), block_rows(placed.n)
    tiles, columns = triangular(-(-rows // 4)), SQUARE_SUMS if squares else TRIANGLE_SUMS
    survey, multiply, add_up = (gpu.variant(kernel) for kernel in _tiled_kernels(squares))
    blocks = placed.store(gpu, replicates)
    nodes = xp.empty((count, _node_words(placed.n, squares)), dtype=np.float32)
    partial = xp.empty((count, 4 * tiles, columns), dtype=np.float32)
    sums = xp.empty((columns, count))
    launch_warps(survey, count * rows, blocks, np.int32(count), np.int32(rows), nodes)
    arguments = blocks, np.int32(rows), nodes, partial
    multiply.load()((count * tiles,), (128,), arguments, shared_mem=_STAGES_BYTES)
    launch_warps(add_up, count * columns, partial, np.int32(count), np.int32(4 * tiles), sums)
    return sums.T


def _node_words(n: int, squares: bool) -> int:
    return (1 + squares) * 32 * block_rows(n)
