"""Text read eight bytes at a time."""

from typing import Any

import numpy as np
from numpy import uint64 as word

from gpunet.readers.text import Bytes
from gpunet_backends.cpu.jit import inlined


def as_words(chars: Bytes) -> Any:
    """A view with one number for each byte but the last seven: the eight bytes from there on."""
    return np.ndarray(len(chars) - 7, "<u8", chars, strides=(1,))


@inlined
def leading(value: Any, count: Any) -> Any:
    """The first `count` bytes of a word, at least one, moved to its end. Zeros come before them."""
    return value << word(64 - 8 * min(count, 8))
