"""`portable.tallies` on the GPU."""

import numpy as np

from gpunet_backends.backend import Array, Backend
from gpunet_backends.cuda.compiler import Kernel
from gpunet_backends.cuda.philox import stream_argument
from gpunet_backends.portable.philox import Stream

_TALLY = Kernel("tallies.cu", "tally_words")
KERNELS = [_TALLY]

_THREADS = 128
_BLOCKS_WANTED = 2**14  # enough waves that the last, partly empty one does not matter
_SHORTEST_SEGMENT = 32


def tally_words(backend: Backend, stream: Stream, replicates: Array, cuts: Array) -> Array:
    import cupy

    tallies = cupy.zeros((3, len(replicates)), np.uint32)
    if groups := -(-len(replicates) // _THREADS):
        quads = cuts.shape[1] // 4
        segment = max(_SHORTEST_SEGMENT, -(-quads // max(1, _BLOCKS_WANTED // groups)))
        sizes = np.int64(len(replicates)), np.uint32(quads), np.uint32(segment)
        arrays = cupy.ascontiguousarray(replicates), cupy.ascontiguousarray(cuts), tallies
        grid = groups, -(-quads // segment)
        _TALLY.load()(grid, (_THREADS,), (stream_argument(stream), *sizes, *arrays))
    return tallies
