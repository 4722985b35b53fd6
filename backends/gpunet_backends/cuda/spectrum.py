"""`portable.spectrum` by the Lanczos method, one matrix to a team of warps."""

import numpy as np

from gpunet_backends.backend import Array, Backend
from gpunet_backends.cuda.compiler import Kernel
from gpunet_backends.cuda.launch import Teams, block_rows, current_gpu, struct
from gpunet_backends.cuda.sources import KINDS, on_device
from gpunet_backends.memory import in_parts
from gpunet_backends.portable import spectrum as portable
from gpunet_backends.portable.sources import Source
from gpunet_backends.portable.spectrum import RawSpectrum

_THREADS = 768
_STORED = Kernel("stored_spectrum.cu", "stored_spectrum")
_DENSE = Kernel("dense_spectrum.cu", "dense_spectrum")


def _resident_kernel(kind: int) -> Kernel:
    macros = ("SOURCE", kind), ("THREADS", _THREADS)
    return Kernel("resident_spectrum.cu", "resident_spectrum", macros)


KERNELS = [_STORED, _DENSE, *map(_resident_kernel, KINDS)]


def top_eigenvalue(backend: Backend, b: Array) -> Array:
    xp, gpu, (count, n, _) = backend.xp, current_gpu(), b.shape
    shared_bytes = 8 * _lanczos_entries(n, n)
    if shared_bytes > gpu.shared_bytes:
        return portable.top_eigenvalue.portable(backend, b)
    b, top = xp.ascontiguousarray(b), xp.empty(count)
    arguments = b, np.int32(n), *_limits(n, portable.EXACT_TOLERANCE), top
    threads = min(1024, 32 * block_rows(n))
    gpu.load(_DENSE)((count,), (threads,), arguments, shared_mem=shared_bytes)
    return portable.with_failures_redone(backend, b, top)


def fused_spectrum(
    backend: Backend, source: Source, replicates: Array, tolerance: float
) -> RawSpectrum:
    xp, gpu, n = backend.xp, current_gpu(), source.n
    rows = block_rows(n)
    scratch_words = 32 * rows + 128 + _lanczos_entries(n, 32 * rows)
    if not gpu.has_tensor_cores or 4 * scratch_words > gpu.shared_bytes:
        return portable.fused_spectrum.portable(backend, source, replicates, tolerance)
    placed, limits = on_device(source), _limits(n, tolerance)
    teams = Teams.fitting(
        gpu,
        n,
        threads=_THREADS,
        staged_bytes=placed.staged_bytes,
        scratch_words=placed.prepared_words + scratch_words,
    )

    def resident(teams: Teams) -> Array:
        out = xp.empty((len(replicates), 4))
        arguments = placed.argument, placed.batch(replicates, teams.team_bytes), *limits, out
        teams = teams._replace(warps=min(teams.warps, rows))  # a warp to each row is all it can use
        teams.launch(gpu, _resident_kernel(placed.kind), len(replicates), *arguments)
        return out

    def stored(part: Array) -> Array:
        out = xp.empty((len(part), 4))
        arguments = placed.store(gpu, part), np.int32(n), *limits, out
        warps = -(-rows // -(-rows // 32))
        gpu.load(_STORED)((len(part),), (32 * warps,), arguments, shared_mem=4 * scratch_words)
        return out

    found = resident(teams) if teams else in_parts(backend, stored, replicates, placed.stored_bytes)
    return RawSpectrum(*found.T)


def _lanczos_entries(n: int, padded: int) -> int:
    return 3 * padded + 2 * portable.step_limits(n)[1] + 64


def _limits(n: int, tolerance: float) -> tuple[Array, Array]:
    """The start vector, and the ``Limits`` struct of ``lanczos.cuh``."""
    import cupy

    first_check, most_steps = portable.step_limits(n)
    return cupy.asarray(portable.start_vector(n)), struct(
        np.array([tolerance, portable.proof_size(n)]),
        np.array([first_check, portable.CHECK_EVERY, most_steps], np.int32),
    )
