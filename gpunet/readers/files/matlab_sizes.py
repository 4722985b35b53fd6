"""The sizes that a .mat file of version 5 to 7 declares inside its structs and cells.

SciPy lists only whole variables, and allocates their fields as it loads them. A variable is a run
of elements, each a type, a length and its data. An array is an element that starts with its flags
and its shape, and the elements inside it follow in line, so one pass finds every shape.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO

_ARRAY, _COMPRESSED = 14, 15
_CONTAINERS, _SPARSE, _LAST_NUMERIC = (1, 2, 3), 5, 15
_LOOK_AHEAD = 160  # The start of an array with 32 dimensions, which is the most that SciPy takes.


def declared_sizes(variable: IO[bytes]) -> Iterator[tuple[int, str]]:
    """Each array's size and its unit, in a file that holds one variable."""
    variable.seek(0)
    order = "<" if variable.read(128).endswith(b"IM") else ">"
    chunks: Iterator[bytes] = iter(partial(variable.read, 1 << 14), b"")
    if variable.read(8)[:4] == struct.pack(f"{order}I", _COMPRESSED):
        chunks = map(zlib.decompressobj().decompress, chunks)
    else:
        variable.seek(128)
    data, at = b"", 0
    for chunk in chain(chunks, [bytes(_LOOK_AHEAD)]):
        data, at = data[at:] + chunk, max(at - len(data), 0)
        while at + _LOOK_AHEAD < len(data):
            kind, length, _, _, flags, _, _, shape_bytes = struct.unpack_from(
                f"{order}8I", data, at
            )
            if kind == _ARRAY and length and flags & 0xFF <= _LAST_NUMERIC:
                shape = struct.unpack_from(f"{order}{shape_bytes // 4}I", data, at + 32)
                if flags & 0xFF == _SPARSE:
                    yield max(shape), "nodes"
                else:
                    yield (
                        math.prod(shape),
                        "cells" if flags & 0xFF in _CONTAINERS else "stored numbers",
                    )
            # An array is entered. A short element has its length in its type, and takes 8 bytes.
            at += 8 if kind == _ARRAY or kind >> 16 else 8 + length + -length % 8
