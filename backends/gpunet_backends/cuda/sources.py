"""Sources as the structs of ``sources.cuh``, and replicates written to device memory."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gpunet_backends import lookups
from gpunet_backends.backend import Array, Backend
from gpunet_backends.cuda.compiler import Kernel
from gpunet_backends.cuda.launch import (
    BLOCK_BYTES,
    Gpu,
    block_rows,
    current_gpu,
    struct,
    triangular,
)
from gpunet_backends.cuda.philox import stream_argument
from gpunet_backends.portable.sources import Drawn, Shuffled, Source

DYADIC, BINARY, SEARCHED, SHUFFLED = KINDS = range(4)
_THREADS = 512


def _kernels(kind: int, exact: bool) -> tuple[Kernel, Kernel]:
    macros = ("SOURCE", kind), ("EXACT", exact), ("THREADS", _THREADS)
    return Kernel("stored.cu", "prepare", macros), Kernel("stored.cu", "store", macros)


KERNELS = [
    *(kernel for kind in KINDS for kernel in _kernels(kind, False)),
    *(kernel for kind in (SEARCHED, SHUFFLED) for kernel in _kernels(kind, True)),
]


class DeviceSource(NamedTuple):
    """A source whose arrays are on the GPU."""

    n: int
    kind: int
    exact: bool
    argument: Array
    prepared_words: int  # a multiple of four, so that what follows them is aligned
    arrays: list[Array]  # what `argument` points to

    @property
    def staged_bytes(self) -> int:
        return 32768 if self.kind == DYADIC else 0

    @property
    def stored_bytes(self) -> int:
        """The size of one replicate as `store` writes it."""
        return 8 * self.n**2 if self.exact else triangular(block_rows(self.n)) * BLOCK_BYTES

    def batch(self, replicates: Array, team_bytes: int) -> Array:
        """The ``Batch`` struct of ``resident.cuh``."""
        sizes = [len(replicates), self.n, self.prepared_words, team_bytes]
        return struct(replicates, np.array(sizes, np.int32))

    def store(self, gpu: Gpu, replicates: Array) -> Array:
        """The replicates in device memory: (replicates, stored_bytes) bytes."""
        import cupy

        count, words = len(replicates), self.prepared_words
        prepared = cupy.empty((count, words), np.uint32)
        out = cupy.empty((count, self.stored_bytes), np.uint8)
        prepare, store = map(gpu.load, _kernels(self.kind, self.exact))
        start = self.argument, replicates, np.int32(count)
        prepare((-(-count * words // 256),), (256,), (*start, np.int32(words), prepared))
        busy = -(-count * triangular(block_rows(self.n)) * 32 // _THREADS)
        store(
            (min(busy, 12 * gpu.multiprocessors),),
            (_THREADS,),
            (*start, np.int32(self.n), np.int32(words), prepared, out),
            shared_mem=self.staged_bytes,
        )
        return out


def on_device(source: Source, *, exact: bool = False) -> DeviceSource:
    """The source on the current GPU, with values in float64 if `exact`."""
    import cupy

    placed, key = _placed.setdefault(source, {}), (exact, cupy.cuda.Device().id)
    return placed.get(key) or placed.setdefault(key, _place(source, exact))


# Kernels hold bare pointers into these arrays, so they live exactly as long as their source.
_placed: WeakKeyDictionary[Source, dict[tuple[bool, int], DeviceSource]] = WeakKeyDictionary()


def _place(source: Source, exact: bool) -> DeviceSource:
    import cupy

    arrays: list[Array] = []

    def upload(values: Array) -> Array:
        arrays.append(cupy.asarray(values))
        return arrays[-1]

    if isinstance(source, Shuffled):
        values = upload(source.values if exact else source.single_values)
        shape = np.array([source.width, source.height, source.rounds], np.uint32)
        kind, words = SHUFFLED, -(-source.rounds // 2) * 4
        argument = struct(values, shape, stream_argument(source.stream))
    else:
        kind, lookup = _lookup(source, exact, upload)
        words = -(-source.n // 16) * 4
        given = upload(np.pad(source.given, (0, 4 * words - source.n)))
        streams = map(stream_argument, (source.stream, source.label_stream))
        argument = struct(lookup, given, upload(source.cuts), np.uint32(len(source.cuts)), *streams)
    cupy.cuda.get_current_stream().synchronize()  # other streams will read these arrays
    return DeviceSource(source.n, kind, exact, argument, words, arrays)


def _lookup(source: Drawn, exact: bool, upload: Any) -> tuple[int, Array]:
    match (lookups.exact_lookup if exact else lookups.fast_lookup)(source.tables):
        case lookups.Dyadic(cubics):
            copies = 16 // cubics.shape[3]
            masks = np.array([copies - 1, 0x2000 - 16 * copies], np.uint32)
            return DYADIC, struct(upload(cubics), masks)
        case lookups.Binary(cuts, values):
            return BINARY, struct(2 * cuts, values)
        case lookups.Searched(shift, guide, starts, cubics):
            flags = np.array([shift, not cubics[:, 1:].any()], np.uint32)
            return SEARCHED, struct(upload(guide), upload(starts), upload(cubics), flags)


def weights(backend: Backend, source: Source, replicates: Array) -> Array:
    stored = on_device(source, exact=True).store(current_gpu(), replicates)
    return stored.view(np.float64).reshape(-1, source.n, source.n)
