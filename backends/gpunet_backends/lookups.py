"""Tables, laid out in the way that kernels can read fastest. Both backends use these."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpunet_backends.portable.tables import (
    OCTAVES,
    PIECES_PER_OCTAVE,
    POSITIONS,
    Table,
    Tables,
    cached_while_alive,
    dyadic_starts,
    octave_edges,
)


class Dyadic(NamedTuple):
    """The layout for smooth laws, in which a word converted to float32, f, indexes the cubics.

    The word is made odd, read as signed and rounded toward zero. The sign of f then tells the tail,
    and its exponent and leading mantissa bits tell the piece, with no search.
    """

    cubics: NDArray[np.float32]  # (law, sign, exponent mod 32, piece, 4), in the variable f

    @property
    def shift(self) -> int:
        """The number of bits of f's mantissa that do not tell the piece."""
        return 24 - int(self.cubics.shape[3]).bit_length()


class Binary(NamedTuple):
    """The layout for laws with two values. Comparing integers puts no draw on the wrong side."""

    cuts: NDArray[np.uint32]  # (law,): the first position of the second value
    values: NDArray[np.float32]  # (law, 2)


class Searched(NamedTuple):
    """The layout for any law. A key, law * 2**31 + position, is searched for among the pieces.

    Starts keep only their low 32 bits. With more than two laws, a piece is at or before the key if
    their difference is not negative as an int32.
    """

    shift: int
    guide: NDArray[np.uint32]  # entry b is the piece of the key b << shift
    starts: NDArray[np.uint32]
    cubics: NDArray[Any]  # (pieces, 4), in the variable key − start


Lookup: TypeAlias = Dyadic | Binary | Searched


@cached_while_alive
def fast_lookup(tables: Tables) -> Lookup:
    """The quickest float32 layout that these tables allow."""
    each = tables.each
    with np.errstate(over="ignore"):  # what overflows here makes sums that are not finite
        if all(table.is_steps and len(table.starts) <= 2 for table in each):
            cuts = np.array([table.starts[-1] for table in each], np.uint32)
            return Binary(cuts, np.array([t.coefficients[[0, -1], 0] for t in each], np.float32))
        for pieces in PIECES_PER_OCTAVE:
            if all(np.array_equal(table.starts, dyadic_starts(pieces)) for table in each):
                return Dyadic(np.array([_in_float_order(t, pieces) for t in each], np.float32))
        return _searched(tables, np.float32)


@cached_while_alive
def exact_lookup(tables: Tables) -> Searched:
    """The float64 layout, which gives the tables' own values."""
    return _searched(tables, np.float64)


def _searched(tables: Tables, dtype: type) -> Searched:
    table, count = tables.joined(dtype), len(tables.each)
    # Each law gets about 8 entries of the guide for each piece, within limits that suit the cache.
    bits = min(max(12, len(table.starts).bit_length() + 3), 22) - max(count - 1, 1).bit_length()
    shift = 31 - max(bits, 9)
    keys = np.arange(0, count * POSITIONS + 1, 2**shift)
    guide = (np.searchsorted(table.starts, keys, side="right") - 1).astype(np.uint32)
    return Searched(shift, guide, table.starts.astype(np.uint32), table.coefficients)


def _in_float_order(table: Table, pieces: int) -> NDArray[np.float64]:
    first = np.ceil((octave_edges(pieces) - 1) / 2).astype(np.int64)
    piece = np.searchsorted(table.starts, [first, POSITIONS - 1 - first], side="right") - 1
    # position − start = f / 2 + shift: expand each cubic in powers of f.
    shift = np.array([0, POSITIONS])[:, None, None] - table.starts[piece] - 0.5
    terms = np.zeros((len(table.starts), 4))
    terms[:, : table.coefficients.shape[1]] = table.coefficients
    c0, c1, c2, c3 = np.moveaxis(terms[piece], -1, 0)
    powers = [
        c0 + shift * (c1 + shift * (c2 + shift * c3)),
        (c1 + shift * (2 * c2 + 3 * shift * c3)) / 2,
        (c2 + 3 * shift * c3) / 4,
        c3 / 8,
    ]
    cubics = np.zeros((2, 32, pieces, 4))
    cubics[:, (127 + np.arange(OCTAVES)) % 32] = np.stack(powers, axis=-1)
    return cubics
