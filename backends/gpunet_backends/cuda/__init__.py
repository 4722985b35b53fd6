"""The CuPy backend: CUDA kernels from ``kernels/``, compiled on first use and cached by CuPy."""

import copy
import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import array_api_compat.numpy
import numpy as np
from numpy.typing import NDArray

from gpunet_backends.backend import Array, Backend, BackendUnavailableError
from gpunet_backends.cuda.trials import Guarded

T = TypeVar("T")
R = TypeVar("R")

_TUNED = {
    "flip_sums": "gpunet_backends.cuda.flips:flip_sums",
    "multiply_trinomials": "gpunet_backends.cuda.trinomials:multiply_trinomials",
    "relabelled_entries": "gpunet_backends.cuda.relabellings:relabelled_entries",
    "relabelled_products": "gpunet_backends.cuda.relabellings:relabelled_products",
    "tally_words": "gpunet_backends.cuda.tallies:tally_words",
    "trade": "gpunet_backends.cuda.trades:trade",
    "trade_edges": "gpunet_backends.cuda.trades:trade_edges",
    "random_words": "gpunet_backends.cuda.philox:random_words",
    "weights": "gpunet_backends.cuda.sources:weights",
    "short_cycles": "gpunet_backends.cuda.cycles:short_cycles",
    "fused_sums": "gpunet_backends.cuda.cycles:fused_sums",
    "fused_pentagons": "gpunet_backends.cuda.pentagons:fused_pentagons",
    "fold": "gpunet_backends.cuda.dense:fold",
    "unfold": "gpunet_backends.cuda.dense:unfold",
    "centre": "gpunet_backends.cuda.dense:centre",
    "masked_panel": "gpunet_backends.cuda.panels:masked_panel",
    "survey_panel": "gpunet_backends.cuda.panels:survey_panel",
    "panel_sums": "gpunet_backends.cuda.panels:panel_sums",
    "row_products": "gpunet_backends.cuda.dense:row_products",
    "top_eigenvalue": "gpunet_backends.cuda.spectrum:top_eigenvalue",
    "top_eigenpairs": "gpunet_backends.cuda.eigenpairs:top_eigenpairs",
    "fused_spectrum": "gpunet_backends.cuda.spectrum:fused_spectrum",
}

_OLDEST_CUPY = 14  # the first whose arrays have ``mT``
_WHICH_EXTRA = (
    'install gpunet with the extra "cuda13", or with "cuda12" if the driver is older than CUDA 13 '
    "or the GPU's compute capability is below 7.5"
)
_QUICKER_ON_THE_HOST = 8192  # entries, on which NumPy ends a step before CuPy has launched it


class CupyBackend(Backend):
    """CuPy arrays on the current GPU."""

    break_even = 2.0
    speed = 1500.0
    fast_dtype = np.float16

    def __init__(self) -> None:
        self._cupy = _working_cupy()
        from array_api_compat import cupy as xp

        super().__init__("cupy", xp)
        self.tuned |= {name: Guarded(name, path) for name, path in _TUNED.items()}
        self._turns = threading.Semaphore(2)
        self._idle_streams: dict[int, list[Any]] = {}

    def unguarded(self) -> Backend:
        bare = copy.copy(self)
        bare.tuned = {n: f.path if isinstance(f, Guarded) else f for n, f in self.tuned.items()}
        return bare

    def describe(self) -> str:
        gpu = self._cupy.cuda.runtime.getDeviceProperties(self._cupy.cuda.Device().id)
        return f"{gpu['name'].decode()}, compute capability {gpu['major']}.{gpu['minor']}"

    def asarray(self, values: Any) -> Array:
        return self._cupy.asarray(values)

    def to_host(self, array: Array) -> NDArray[Any]:
        host: NDArray[Any] = self._cupy.asnumpy(array)
        return host

    def copy_to_host(self, array: Array, out: NDArray[Any]) -> None:
        # Through pinned memory: the driver stalls other threads while it fills fresh pages.
        import cupyx

        pinned = cupyx.empty_pinned(out.shape, out.dtype)
        out[...] = self._cupy.ascontiguousarray(array, out.dtype).get(out=pinned)

    def for_arithmetic(self, array: Array) -> tuple[Any, Array]:
        if array.shape[-1] <= _QUICKER_ON_THE_HOST:
            return array_api_compat.numpy, self.to_host(array)
        return self.xp, array

    def free_bytes(self) -> int:
        pooled = self._cupy.get_default_memory_pool()
        free = self._cupy.cuda.Device().mem_info[0] + pooled.free_bytes()
        allowed = pooled.get_limit() - pooled.used_bytes() if pooled.get_limit() else free
        return int(min(free, allowed))

    def batch_bytes(self) -> int:
        return min(2**31, self.free_bytes() // (2 * self.workers))

    @property
    def workers(self) -> int:
        return 4  # while one batch computes, the others are launched or copied to the host

    @contextmanager
    def turn(self) -> Iterator[None]:
        # Batches that all ran at once would all end at once, and leave the GPU idle as they copy.
        with self._turns:
            yield
            self._cupy.cuda.get_current_stream().synchronize()

    def as_worker(self, work: Callable[[T], R]) -> Callable[[T], R]:
        cuda = self._cupy.cuda
        device = cuda.Device().id
        cuda.get_current_stream().synchronize()
        # CuPy pools memory by stream, so streams are kept and used again.
        idle = self._idle_streams.setdefault(device, [])

        @functools.wraps(work)
        def on_own_stream(item: T) -> R:
            with cuda.Device(device):
                try:
                    stream = idle.pop()
                except IndexError:
                    stream = cuda.Stream(non_blocking=True)
                try:
                    with stream:
                        return work(item)
                finally:
                    stream.synchronize()
                    idle.append(stream)

        return on_own_stream


def _working_cupy() -> Any:
    """CuPy, if it can run kernels on the current GPU. Otherwise the error names the cure."""
    try:
        import cupy
    except ImportError as error:
        raise BackendUnavailableError(f"CuPy does not import ({error}): {_WHICH_EXTRA}") from error
    if int(cupy.__version__.partition(".")[0]) < _OLDEST_CUPY:
        raise BackendUnavailableError(
            f"CuPy is {cupy.__version__}, and gpunet needs {_OLDEST_CUPY} or later: "
            f"uninstall it, and {_WHICH_EXTRA}"
        )
    try:
        # Without a driver or a compiler CuPy still imports: only running a kernel tells.
        cupy.arange(2).get()
    except Exception as error:
        raise BackendUnavailableError(
            f"CuPy cannot use a GPU ({error}): {_cure_for_no_kernel(cupy.cuda)}"
        ) from error
    return cupy


def _cure_for_no_kernel(cuda: Any) -> str:
    with suppress(Exception):  # there may be no device or no compiler to ask
        capability = int(cuda.Device().compute_capability)
        if capability < 75 and cuda.nvrtc.getVersion()[0] >= 13:
            return (
                f"CUDA 13 cannot compile for compute capability {capability / 10}, so uninstall "
                'cupy-cuda13x and install gpunet with the extra "cuda12", whatever the driver'
            )
    return f"check that nvidia-smi lists a GPU, and {_WHICH_EXTRA}"
