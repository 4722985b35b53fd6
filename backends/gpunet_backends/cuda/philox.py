"""`portable.philox` on the GPU."""

import numpy as np

from gpunet_backends.backend import Array, Backend
from gpunet_backends.cuda.compiler import Kernel
from gpunet_backends.portable.philox import ROUNDS, Stream, round_keys

_WORDS = Kernel("words.cu", "random_words")
KERNELS = [_WORDS]
"""Every variant that this module may launch. The tests compile each ``KERNELS`` of this package."""

_STREAM = np.dtype([("keys", np.uint32, (ROUNDS, 2)), ("number", np.uint32)])


def stream_argument(stream: Stream) -> Array:
    """The ``Stream`` struct of ``philox.cuh``, to pass by value."""
    return np.array([(round_keys(stream.seed), stream.number)], _STREAM)


def random_words(backend: Backend, stream: Stream, replicates: Array, count: int) -> Array:
    blocks = -(-count // 4)
    words = backend.xp.empty((len(replicates), 4 * blocks), dtype=np.uint32)
    if total := len(replicates) * blocks:
        sizes = np.int64(blocks), np.int64(total)
        _WORDS.load()(
            (-(-total // 256),), (256,), (stream_argument(stream), replicates, *sizes, words)
        )
    return words[:, :count]
