"""From adjacency matrices to their vectors of pairs, with the checks that observed data needs.

A vector of pairs lists the strict lower triangle row by row. The diagonal is never read.
A pair that is NaN in both triangles was not observed.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

from gpunet._core.arrays import first_true
from gpunet._core.text import counted
from gpunet_backends import Array, Backend, backend_of
from gpunet_backends.portable.dense import fold

_Naming: TypeAlias = Callable[[tuple[int, ...]], tuple[int, ...]]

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
    pairs, complete = observed_pairs(a)
    if not complete:
        raise needs_every_pair("this function")
    return pairs


def observed_pairs(a: Array, named: _Naming = tuple) -> tuple[Array, bool]:
    """`checked_pairs`, with NaN for those that were not observed; and whether all were.

    Errors give a network's place in the stack as `named` turns it.
    """
    backend = backend_of(a)
    xp, n, batch = backend.xp, node_count(a), tuple(a.shape[:-2])
    if n < 2:
        raise ValueError(f"the network has {counted(n, 'node')}, and so no pairs: give more")
    rounding = rounding_of(backend, a)
    stack = xp.reshape(xp.astype(a, xp.float64, copy=False), (math.prod(batch), n, n))
    lower, survey = fold(backend, stack)
    shape = (*batch, lower.shape[1])
    differ, negated_least, greatest = backend.to_host(survey).max(axis=1, initial=0).tolist()
    if not differ and max(negated_least, greatest) < math.inf:
        return xp.reshape(lower, shape), True
    lower, upper = xp.reshape(lower, shape), xp.reshape(fold(backend, stack.mT)[0], shape)
    unobserved = xp.isnan(lower) & xp.isnan(upper)
    if not xp.any(unobserved):
        return _averaged(backend, lower, upper, rounding, named), True
    if xp.any(xp.all(unobserved, axis=-1)):
        raise ValueError("every weight is NaN: check that the right column or matrix was read")
    lower, upper = (xp.where(unobserved, 0.0, side) for side in (lower, upper))
    return xp.where(unobserved, xp.nan, _averaged(backend, lower, upper, rounding, named)), False


def _averaged(
    backend: Backend, lower: Array, upper: Array, rounding: float, named: _Naming
) -> Array:
    """The mean of two triangles' pairs, if they are finite and differ only by `rounding`."""
    xp = backend.xp
    for side, order in ((lower, 1), (upper, -1)):
        if (place := first_true(backend, ~xp.isfinite(side))) is not None:
            raise not_finite(_entry(place, order, named), float(side[place]))
    allowed = rounding * xp.max(xp.abs(lower), axis=-1, keepdims=True)
    if (place := first_true(backend, xp.abs(upper / 2 - lower / 2) > allowed)) is not None:
        raise not_symmetric(_entry(place, 1, named), float(lower[place]), float(upper[place]))
    return lower + (upper - lower) / 2


def rounding_of(backend: Backend, a: Array) -> float:
    """The asymmetry, relative to the largest weight, that rounding in `a`'s dtype explains."""
    xp = backend.xp
    if a.dtype == xp.float64:
        return _LEAST_ROUNDING
    if xp.isdtype(a.dtype, "real floating"):
        return max(4 * float(xp.finfo(a.dtype).eps), _LEAST_ROUNDING)
    if xp.isdtype(a.dtype, ("integral", "bool")):
        return 0.0
    raise ValueError(f"the weights have dtype {a.dtype}: give real numbers, integers or booleans")


def not_finite(entry: tuple[int, ...], value: float) -> ValueError:
    """The error for an infinity, or for a NaN whose mirror image is a number."""
    return ValueError(
        f"the weight at {list(entry)} is {value}: give it a finite value (0 for no edge), "
        "or NaN in both directions if the pair could not be observed"
    )


def needs_every_pair(what: str) -> ValueError:
    """The error for work that cannot leave unobserved pairs out."""
    return ValueError(
        f"some weights are NaN, and {what} needs every pair: drop the nodes concerned, or use "
        "community_test, or permutation_test with Cycle or Spectral, which leave such pairs out"
    )


def not_symmetric(entry: tuple[int, ...], value: float, mirrored: float) -> ValueError:
    """The error for a directed network."""
    *batch, i, j = entry
    return ValueError(
        f"the matrix is not symmetric: {list(entry)} is {value} but {[*batch, j, i]} is "
        f"{mirrored}. The tests are for undirected networks: use (a + a.T) / 2, for example"
    )


def _entry(place: tuple[int, ...], order: int, named: _Naming) -> tuple[int, ...]:
    *batch, pair = place
    i = (math.isqrt(8 * pair + 1) + 1) // 2
    return (*named(tuple(batch)), *(i, pair - i * (i - 1) // 2)[::order])
