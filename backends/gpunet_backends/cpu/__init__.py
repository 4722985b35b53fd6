"""The NumPy backend: Numba and BLAS, with one batch on each core that the process may use.

Kernels are serial and release the GIL. All threading is `Backend.for_each`.
"""

import functools
import os
from contextlib import AbstractContextManager
from typing import Any

import array_api_compat.numpy
import numpy as np
from numpy.typing import NDArray

from gpunet_backends.backend import Array, Backend

_TUNED = {
    "common_edges": "gpunet_backends.cpu.edge_sets:common_edges",
    "swap_edges": "gpunet_backends.cpu.edge_sets:swap_edges",
    "count_ones": "gpunet_backends.cpu.overlaps:count_ones",
    "count_meetings": "gpunet_backends.cpu.gatherings:count_meetings",
    "relabelled_entries": "gpunet_backends.cpu.relabellings:relabelled_entries",
    "relabelled_products": "gpunet_backends.cpu.relabellings:relabelled_products",
    "flip_sums": "gpunet_backends.cpu.flips:flip_sums",
    "multiply_trinomials": "gpunet_backends.cpu.trinomials:multiply_trinomials",
    "below_cuts": "gpunet_backends.cpu.tallies:below_cuts",
    "tally_words": "gpunet_backends.cpu.tallies:tally_words",
    "trade": "gpunet_backends.cpu.trades:trade",
    "trade_edges": "gpunet_backends.cpu.trades:trade_edges",
    "random_words": "gpunet_backends.cpu.philox:random_words",
    "ranks": "gpunet_backends.cpu.ranks:ranks",
    "regroup": "gpunet_backends.cpu.gatherings:regroup",
    "weights": "gpunet_backends.cpu.sources:weights",
    "short_cycles": "gpunet_backends.cpu.cycles:short_cycles",
    "fused_sums": "gpunet_backends.cpu.cycles:fused_sums",
    "fused_pentagons": "gpunet_backends.cpu.pentagons:fused_pentagons",
    "fold": "gpunet_backends.cpu.dense:fold",
    "unfold": "gpunet_backends.cpu.dense:unfold",
    "centre": "gpunet_backends.cpu.dense:centre",
    "top_eigenvalue": "gpunet_backends.cpu.spectrum:top_eigenvalue",
    "top_eigenpairs": "gpunet_backends.cpu.eigenpairs:top_eigenpairs",
    "fused_spectrum": "gpunet_backends.cpu.spectrum:fused_spectrum",
    "scattered_pairs": "gpunet_backends.cpu.scatter:scattered_pairs",
    "symmetric_rows": "gpunet_backends.cpu.scatter:symmetric_rows",
    "sparse_triangle_sum": "gpunet_backends.cpu.sparse:sparse_triangle_sum",
    "sparse_cycle_sums": "gpunet_backends.cpu.sparse:sparse_cycle_sums",
    "sparse_is_symmetric": "gpunet_backends.cpu.sparse:sparse_is_symmetric",
    "sparse_top_eigenvalue": "gpunet_backends.cpu.sparse:sparse_top_eigenvalue",
}


class NumpyBackend(Backend):
    """NumPy arrays on the host."""

    fast_dtype = np.float32

    def __init__(self) -> None:
        super().__init__("numpy", array_api_compat.numpy)
        self.tuned |= _TUNED  # a test checks these keys, which here would import every primitive
        # Until glibc has freed one block this large, it gives each batch's memory back to the
        # system. Faulting that in again doubles the time of replicates in float64.
        np.empty(self.batch_bytes(), np.uint8)

    def describe(self) -> str:
        return f"Numba and BLAS on {self.workers} CPU core{'s' * (self.workers > 1)}"

    def asarray(self, values: Any) -> Array:
        return np.asarray(values)

    def to_host(self, array: Array) -> NDArray[Any]:
        return np.asarray(array)

    def batch_bytes(self) -> int:
        return 2**24  # near the cache's size, yet enough work that threads rarely wait

    @property
    def workers(self) -> int:
        threads = os.environ.get("GPUNET_THREADS")
        if not threads:
            return _usable_cores()
        if not threads.isdecimal() or int(threads) < 1:
            raise ValueError(f"GPUNET_THREADS is {threads!r}: set it to a positive whole number")
        return int(threads)

    def sharing(self) -> AbstractContextManager[object]:
        limit: AbstractContextManager[object] = blas_libraries().limit(limits=1)
        return limit


@functools.cache
def _usable_cores() -> int:
    import joblib

    return int(joblib.cpu_count())  # honours affinity and container quotas


@functools.cache
def blas_libraries() -> Any:
    """threadpoolctl's view of the BLAS of NumPy and of SciPy."""
    import scipy.linalg  # noqa: F401  (threadpoolctl sees only the libraries that are loaded)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
