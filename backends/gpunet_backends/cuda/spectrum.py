"""`portable.spectrum` by the Lanczos method, one matrix to a team with a warp for each 32 rows."""

from typing import NamedTuple

import numpy as np

from gpunet_backends.backend import Array, Backend
from gpunet_backends.cuda.compiler import Kernel
from gpunet_backends.cuda.launch import Teams, block_rows, current_gpu, struct
from gpunet_backends.cuda.sources import DYADIC, KINDS, on_device
from gpunet_backends.cuda.trials import ON_TRIAL
from gpunet_backends.memory import in_parts
from gpunet_backends.portable import lanczos
from gpunet_backends.portable import spectrum as portable
from gpunet_backends.portable.sources import Source


class _Rows(NamedTuple):
    """How one thread block shares a matrix's block rows."""

    warps: int
    each: int

    @classmethod
    def of(cls, n: int) -> "_Rows":
        each = -(-block_rows(n) // 32)
        if kernel := ON_TRIAL.get():  # the kernel of a large matrix can also take a small one
            each = dict(kernel.macros).get("EACH", each)
        return cls(-(-block_rows(n) // each), each)

    def scratch(self, n: int) -> int:
        """The number of entries of shared memory that the vector and ``lanczos`` need."""
        return 32 * self.warps * self.each + 128 + 4 * portable.step_limits(n)[1]


def _resident_kernel(kind: int, rows: int) -> Kernel:
    # A block in registers takes 16 of each thread's, and the method itself needs 48.
    held = min(rows, 4)
    threads = 65536 // (16 * held + 48) // 128 * 128
    macros = ("SOURCE", kind), ("THREADS", threads), ("WARPS", rows), ("HELD", held), ("EACH", 1)
    return Kernel("resident_spectrum.cu", "resident_spectrum", macros)


def _stored_kernel(each: int) -> Kernel:
    return Kernel("stored_spectrum.cu", "stored_spectrum", (("EACH", each),))


def _dense_kernel(each: int) -> Kernel:
    return Kernel("dense_spectrum.cu", "dense_spectrum", (("EACH", each),))


KERNELS = [
    *(kernel(each) for kernel in (_stored_kernel, _dense_kernel) for each in (1, 3)),
    *(_resident_kernel(kind, 2) for kind in KINDS),
    *(_resident_kernel(DYADIC, rows) for rows in (1, 7)),
]


def top_eigenvalue(backend: Backend, b: Array) -> Array:
    xp, gpu, (count, n, _) = backend.xp, current_gpu(), b.shape
    rows = _Rows.of(n)
    if 8 * rows.scratch(n) > gpu.shared_bytes:
        return portable.top_eigenvalue.portable(backend, b)
    b, top = xp.ascontiguousarray(b), xp.empty(count)
    arguments = b, np.int32(n), *_limits(n, portable.EXACT_TOLERANCE), top
    kernel = gpu.variant(_dense_kernel(rows.each)).load()
    kernel((count,), (32 * rows.warps,), arguments, shared_mem=8 * rows.scratch(n))
    return portable.with_failures_redone(backend, b, top)


def fused_spectrum(backend: Backend, source: Source, replicates: Array, tolerance: float) -> Array:
    xp, gpu, n, rows = backend.xp, current_gpu(), source.n, _Rows.of(source.n)
    if not gpu.has_tensor_cores or 4 * rows.scratch(n) > gpu.shared_bytes:
        return portable.fused_spectrum.portable(backend, source, replicates, tolerance)
    placed, limits = on_device(source), _limits(n, tolerance)
    kernel = _resident_kernel(placed.kind, block_rows(n))
    teams = Teams.fitting(
        gpu,
        n,
        threads=dict(kernel.macros)["THREADS"],
        staged_bytes=placed.staged_bytes,
        scratch_words=placed.prepared_words + rows.scratch(n),
        warps=block_rows(n),
    )
    if teams:

        def resident(argument: Array, part: Array) -> Array:
            out, batch = xp.empty((len(part), 4)), placed.batch(part, teams.team_bytes)
            teams.launch(gpu, kernel, len(part), argument, batch, *limits, out)
            return out

        return placed.resident(backend, gpu, resident, replicates).T

    def stored(part: Array) -> Array:
        out = xp.empty((len(part), 4))
        arguments = placed.store(gpu, part), np.int32(n), *limits, out
        kernel = gpu.variant(_stored_kernel(rows.each)).load()
        kernel((len(part),), (32 * rows.warps,), arguments, shared_mem=4 * rows.scratch(n))
        return out

    return in_parts(backend, stored, replicates, placed.stored_bytes).T


def _limits(n: int, tolerance: float) -> tuple[Array, Array]:
    """The start vector, and the ``Limits`` struct of ``lanczos.cuh``."""
    import cupy

    first_check, most_steps = portable.step_limits(n)
    return cupy.asarray(lanczos.start_vector(n)), struct(
        np.array([tolerance, lanczos.proof_size(n), lanczos.SETTLED]),
        np.array([first_check, lanczos.CHECK_EVERY, most_steps], np.int32),
    )
