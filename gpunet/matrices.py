"""Between adjacency matrices and their vectors of pairs, with the checks that observed data needs.

A vector of pairs lists the strict lower triangle row by row. The diagonal is never read.
"""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from gpunet_backends import Array, Backend, backend_of

_LEAST_ROUNDING = 1e-10  # float64 matrices that come out of a solver are this far from symmetric


def node_count(a: Array) -> int:
    """The n of a (..., n, n) array of real numbers."""
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise ValueError(
            f"the weights have shape {tuple(a.shape)}, which is not square: give an (n, n) "
            "adjacency matrix or a stack of them, or read an edge list with gpunet.read_network"
        )
    return int(a.shape[-1])


def checked_pairs(a: Array) -> Array:
    """The pairs of finite, symmetric matrices, in float64: (..., n, n) -> (..., pairs)."""
    backend = backend_of(a)
    xp, n = backend.xp, node_count(a)
    if n < 2:
        raise ValueError(f"the network has {n} node{'s' * (n != 1)}, and so no pairs: give more")
    rounding = rounding_of(backend, a)
    lower, upper = (
        xp.astype(pairs_of(backend, side), xp.float64) for side in (a, xp.matrix_transpose(a))
    )
    for side, order in ((lower, 1), (upper, -1)):
        if (place := first_true(backend, ~xp.isfinite(side))) is not None:
            raise not_finite(_entry(place, order), float(side[place]))
    allowed = rounding * xp.max(xp.abs(lower), axis=-1, keepdims=True)
    if (place := first_true(backend, xp.abs(upper / 2 - lower / 2) > allowed)) is not None:
        raise not_symmetric(_entry(place, 1), float(lower[place]), float(upper[place]))
    return lower + (upper - lower) / 2


def rounding_of(backend: Backend, a: Array) -> float:
    """The asymmetry, relative to the largest weight, that rounding in `a`'s dtype explains."""
    xp = backend.xp
    if xp.isdtype(a.dtype, "real floating"):
        return max(4 * float(xp.finfo(a.dtype).eps), _LEAST_ROUNDING)
    if xp.isdtype(a.dtype, ("integral", "bool")):
        return 0.0
    raise ValueError(f"the weights have dtype {a.dtype}: give real numbers, integers or booleans")


def not_finite(entry: tuple[int, ...], value: float) -> ValueError:
    """The error for a NaN or an infinity."""
    return ValueError(
        f"the weight at {list(entry)} is {value}: give it a finite value (0 for no edge), "
        "or drop the node"
    )


def not_symmetric(entry: tuple[int, ...], value: float, mirrored: float) -> ValueError:
    """The error for a directed network."""
    *batch, i, j = entry
    return ValueError(
        f"the matrix is not symmetric: {list(entry)} is {value} but {[*batch, j, i]} is "
        f"{mirrored}. The tests are for undirected networks: use (a + a.T) / 2, for example"
    )


def first_true(backend: Backend, mask: Array) -> tuple[int, ...] | None:
    """The index of the first true entry, if there is one."""
    xp = backend.xp
    if not xp.any(mask):
        return None
    place = int(xp.argmax(xp.astype(xp.reshape(mask, (-1,)), xp.int8)))
    return tuple(int(index) for index in np.unravel_index(place, mask.shape))


def pairs_of(backend: Backend, a: Array) -> Array:
    """The strict lower triangle, unchecked: (..., n, n) -> (..., pairs)."""
    n = a.shape[-1]
    flat = backend.xp.reshape(a, (*a.shape[:-2], n * n))
    return backend.xp.take(flat, backend.asarray(_places(n)[0]), axis=-1)


def matrices_of(backend: Backend, pairs: Array) -> Array:
    """Symmetric matrices with a zero diagonal: (..., pairs) -> (..., n, n)."""
    xp, n = backend.xp, nodes_for(pairs.shape[-1])
    padded = xp.concat([xp.zeros_like(pairs[..., :1]), pairs], axis=-1)
    flat = xp.take(padded, backend.asarray(_places(n)[1]), axis=-1)
    return xp.reshape(flat, (*pairs.shape[:-1], n, n))


def unwrapped(values: Array) -> Array:
    """The array, or the scalar that its library has for an array of no dimensions."""
    return values[()] if values.ndim == 0 else values


def nodes_for(pairs: int) -> int:
    """The n that has this many pairs."""
    return math.isqrt(2 * pairs) + 1


@functools.lru_cache(maxsize=2)
def _places(n: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each pair's place in the flat matrix, and each entry's place among the pairs, from 1."""
    below = np.tri(n, k=-1, dtype=bool)
    numbers = np.zeros((n, n), np.intp)
    numbers[below] = np.arange(1, n * (n - 1) // 2 + 1)
    return np.flatnonzero(below), (numbers + numbers.T).ravel()


def _entry(place: tuple[int, ...], order: int) -> tuple[int, ...]:
    *batch, pair = place
    i = (math.isqrt(8 * pair + 1) + 1) // 2
    return (*batch, *(i, pair - i * (i - 1) // 2)[::order])
