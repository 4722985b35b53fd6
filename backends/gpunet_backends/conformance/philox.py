"""Random words are the same on every backend, bit for bit."""

from functools import partial

import numpy as np

from gpunet_backends.backend import Backend
from gpunet_backends.conformance import REFERENCE
from gpunet_backends.portable.philox import Stream, random_words

SEED = 0x9F3C_51A7_0B64_E2D8
REPLICATES = np.array([0, 7, 2**32 + 7, 2**64 - 1], np.uint64)


def _words(count: int, backend: Backend) -> None:
    stream = Stream(SEED, 3)
    found = random_words(backend, stream, backend.asarray(REPLICATES), count)
    expected = random_words(REFERENCE, stream, REPLICATES, count)
    np.testing.assert_array_equal(backend.to_host(found), expected, strict=True)


CHECKS = {f"random_words, {count} words": partial(_words, count) for count in (1, 4, 1001)}
