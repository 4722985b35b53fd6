"""Sources as the structs of ``sources.cuh``, and replicates written to device memory."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gpunet_backends import lookups
from gpunet_backends.backend import Array, Backend
from gpunet_backends.cuda import uploads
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
from gpunet_backends.cuda.uploads import NULL, Part, uploaded
from gpunet_backends.memory import in_parts
from gpunet_backends.portable import sources as portable
from gpunet_backends.portable.counts import Rule
from gpunet_backends.portable.nodes import Means
from gpunet_backends.portable.sources import Drawn, Relative, Shuffled, Source, Varied
from gpunet_backends.portable.tables import POSITIONS, Tables, cached_while_alive

DYADIC, BINARY, SEARCHED, SHUFFLED, VARIED, SCALED, STORED = KINDS = range(7)
_THREADS = 512
_STATIC_BYTES = 512  # of shared memory, which ``relative.cu`` keeps for its sums
_MOST_SCALED_GROUPS = 8  # each takes a row of shared memory
_SINGLE_RANGE = 2.0**30  # of strengths and of blocks, so that float32 holds their products
_LOOKUP_KINDS = {lookups.Dyadic: DYADIC, lookups.Binary: BINARY, lookups.Searched: SEARCHED}
_NO_MEANS = Means(np.empty((0, 0)), np.empty(0))


def _kernels(kind: int, exact: bool) -> tuple[Kernel, Kernel]:
    macros = ("SOURCE", kind), ("EXACT", exact), ("THREADS", _THREADS)
    return Kernel("stored.cu", "prepare", macros), Kernel("stored.cu", "store", macros)


def _relative_kernels(kind: int) -> list[Kernel]:
    macros = ("SOURCE", kind), ("THREADS", _THREADS)
    return [Kernel("relative.cu", function, macros) for function in ("deviations", "ranks")]


KERNELS = [
    *(kernel for kind in KINDS if kind != STORED for kernel in _kernels(kind, False)),
    *(kernel for kind in (DYADIC, BINARY, SEARCHED, VARIED) for kernel in _relative_kernels(kind)),
    *(kernel for kind in (SEARCHED, SHUFFLED, VARIED) for kernel in _kernels(kind, True)),
]


class DeviceSource(NamedTuple):
    """A source as kernels take it. It is valid as long as the source itself lives."""

    n: int
    kind: int
    exact: bool
    argument: Array
    prepared_words: int  # a multiple of four, so that what follows them is aligned
    relative: Relative | None = None  # what a `STORED` source stores; it has no lasting argument

    @property
    def staged_bytes(self) -> int:
        return 32768 if self.kind in (DYADIC, SCALED) else 0

    @property
    def stored_bytes(self) -> int:
        """The size of one replicate as `store` writes it."""
        if self.exact:
            return 8 * triangular(self.n - 1)
        return triangular(block_rows(self.n)) * BLOCK_BYTES

    def batch(self, replicates: Array, team_bytes: int) -> Array:
        """The ``Batch`` struct of ``resident.cuh``."""
        sizes = [len(replicates), self.n, self.prepared_words, team_bytes]
        return struct(replicates, np.array(sizes, np.int32))

    def resident(
        self, backend: Backend, gpu: Gpu, launch: Callable[[Array, Array], Array], replicates: Array
    ) -> Array:
        """``launch(argument, replicates)`` of a resident kernel, with a row for each replicate."""
        if self.kind != STORED:
            return launch(self.argument, replicates)

        def from_memory(part: Array) -> Array:
            blocks = self.store(gpu, part)
            return launch(struct(blocks), part)

        return in_parts(backend, from_memory, replicates, self.stored_bytes)

    def store(self, gpu: Gpu, replicates: Array) -> Array:
        """The replicates in device memory: (replicates, stored_bytes) bytes."""
        import cupy

        out = cupy.empty((len(replicates), self.stored_bytes), np.uint8)
        if self.relative:
            _store_relative(gpu, self.relative, replicates, out)
            return out
        prepared, store = self.prepared(gpu, replicates), _kernels(self.kind, self.exact)[1]
        count, words = map(np.int32, prepared.shape)
        busy = -(-len(replicates) * triangular(block_rows(self.n)) * 32 // _THREADS)
        gpu.variant(store).load()(
            (min(busy, 12 * gpu.multiprocessors),),
            (_THREADS,),
            (self.argument, replicates, count, np.int32(self.n), words, prepared, out),
            shared_mem=self.staged_bytes,
        )
        return out

    def prepared(self, gpu: Gpu, replicates: Array) -> Array:
        """What the replicates need first, in device memory: (replicates, prepared_words)."""
        import cupy

        out = cupy.empty((len(replicates), self.prepared_words), np.uint32)
        prepare = gpu.variant(_kernels(self.kind, self.exact)[0]).load()
        arguments = self.argument, replicates, *map(np.int32, out.shape), out
        prepare((-(-out.size // 256),), (256,), arguments)
        return out


def _store_relative(gpu: Gpu, source: Relative, replicates: Array, out: Array) -> None:
    import cupy

    assert source.bins < 2**16, "a pair's bin is kept in the place of its float16"
    drawn, count = on_device(source.drawn), len(replicates)
    deviations, ranks = map(gpu.variant, _relative_kernels(drawn.kind))
    prepared = drawn.prepared(gpu, replicates)
    sizes = np.array([count, source.n, drawn.prepared_words], np.int32)
    arguments = (
        drawn.argument,
        struct(np.array([source.anchor, source.level], np.float32), np.int32(source.bins)),
        struct(replicates, prepared, out, sizes),
    )
    counts, shared = (source.bins // 4 + 1) * 4, drawn.staged_bytes
    blocks = min(count, 6 * gpu.multiprocessors)
    if not source.bins:
        deviations.load()((blocks,), (_THREADS,), arguments, shared_mem=shared)
    elif shared + 4 * counts + _STATIC_BYTES <= gpu.shared_bytes:
        ranks.load()((blocks,), (_THREADS,), (*arguments, NULL), shared_mem=shared + 4 * counts)
    else:
        blocks = min(count, gpu.multiprocessors)  # few, so that their counts stay in the cache
        spilled = cupy.empty((blocks, counts), np.uint32)
        ranks.load()((blocks,), (_THREADS,), (*arguments, spilled), shared_mem=shared)


def on_device(source: Source, *, exact: bool = False) -> DeviceSource:
    """The source on the current GPU, with values in float64 if `exact`."""
    if isinstance(source, Relative):
        assert not exact
        return DeviceSource(source.n, STORED, exact, None, 0, source)
    if isinstance(source, Varied) and not exact and _can_be_scaled(source):
        return _scaled(source)
    if isinstance(source, Varied) or (isinstance(source, Drawn) and not source.has_two_laws):
        return _varied(source, exact)
    if isinstance(source, Shuffled):
        values = uploaded(uploads.values_part, source, exact)
        stream = stream_argument(source.stream)
        shape = np.array([source.width, source.height, source.rounds], np.uint32)
        argument, words = struct(*values.fields, shape, stream), -(-source.rounds // 2) * 4
        return DeviceSource(source.n, SHUFFLED, exact, argument, words)
    lookup, words = uploaded(uploads.lookup_part, source.tables, exact), -(-source.n // 16) * 4
    kind = SEARCHED if exact else _LOOKUP_KINDS[type(lookups.fast_lookup(source.tables))]
    return DeviceSource(source.n, kind, exact, _drawn(source, lookup), words)


def _varied(source: Drawn | Varied, exact: bool) -> DeviceSource:
    """The struct of ``varied.cuh``, which also serves for `Drawn` with any choice of tables."""
    noise, places = source if isinstance(source, Drawn) else source.noise, -(-source.n // 16) * 16
    if isinstance(source, Drawn):
        means, rule, polynomial, stream = _NO_MEANS, -1, (0.0, 1.0, 0.0), noise.stream
    else:
        means, rule, polynomial = source.means, source.rule, source.polynomial
        stream = source.strength_stream
    rows = 2 * len(means.blocks) if means.mixing else int(isinstance(source, Varied))
    argument = struct(
        _drawn(noise, uploaded(uploads.any_tables_part, noise.tables, exact)),
        *uploaded(uploads.choice_part, noise.labelling).fields,
        *uploaded(uploads.means_part, means).fields,
        np.array(polynomial, np.float64),
        np.array([rule, source.n, places, len(noise.labelling.tables)], np.int32),
        stream_argument(stream),
    )
    return DeviceSource(source.n, VARIED, exact, argument, places // 4 + 2 * rows * places)


def _can_be_scaled(source: Varied) -> bool:
    noise, means = source.noise, source.means
    if means.mixing or source.rule == Rule.POISSON or _rows_of_products(means) is None:
        return False
    return source.rule == Rule.BERNOULLI or (
        (noise.has_two_laws or len(noise.tables.each) == 1)
        and isinstance(lookups.fast_lookup(noise.tables), lookups.Dyadic)
    )


@cached_while_alive
def _rows_of_products(means: Means) -> int | None:
    """How many ``scaled.cuh`` prepares for these means, or None if it cannot take them."""
    theta, blocks = means.strengths, means.blocks
    strengths = theta.each[0](np.array([0, POSITIONS - 1])) if isinstance(theta, Tables) else theta
    rows = len(blocks) if np.ptp(blocks) else 1
    in_range = all(1 / _SINGLE_RANGE < abs(x).max() < _SINGLE_RANGE for x in (strengths, blocks))
    return rows if in_range and rows <= _MOST_SCALED_GROUPS else None


def _scaled(source: Varied) -> DeviceSource:
    """The struct of ``scaled.cuh``."""
    noise, polynomial, places = source.noise, source.polynomial, -(-source.n // 16) * 16
    if source.rule == Rule.BERNOULLI:
        lookup, polynomial = uploads.NO_LOOKUP, (polynomial[0], sum(polynomial), 0.0)
    else:
        lookup = uploaded(uploads.lookup_part, noise.tables, False)
    rows = _rows_of_products(source.means)
    assert rows
    argument = struct(
        _varied(source, exact=False).argument,
        _drawn(noise, lookup),
        np.array(polynomial, np.float32),
        np.uint32(places if rows > 1 else 0),
    )
    return DeviceSource(source.n, SCALED, False, argument, places // 4 + (1 + rows) * places)


def _drawn(source: Drawn, lookup: Part) -> Array:
    """The struct ``Drawn``."""
    streams = map(stream_argument, (source.stream, source.label_stream))
    return struct(*lookup.fields, *uploaded(uploads.labels_part, source.labelling).fields, *streams)


def weights(backend: Backend, source: Source, replicates: Array) -> Array:
    if isinstance(source, Relative):
        return portable.weights.portable(backend, source, replicates)
    stored = on_device(source, exact=True).store(current_gpu(), replicates)
    return stored.view(np.float64)
