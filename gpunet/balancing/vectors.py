"""Edge vectors: checking them, and passing them to a user's statistic."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from array_api_compat import array_namespace, is_array_api_obj

from gpunet.balancing.widening import Widening
from gpunet_backends import Array, Backend, backend_of

Statistic: TypeAlias = Callable[[Array, Array], Array]

_FEW_PAIRS = 64  # up to here int32 is wide enough, and enumerating is several times faster in it
_ENTRIES_IN_CACHE = 2**16


def edge_vectors(x: Any, y: Any) -> tuple[Backend, Array, Array]:
    """Check two edge vectors. Return their backend, and both as booleans of one shape (..., N)."""
    backend, x, y = of_one_shape(x, y)
    return backend, _as_booleans(backend, x, "x"), _as_booleans(backend, y, "y")


def of_one_shape(x: Any, y: Any) -> tuple[Backend, Array, Array]:
    """Return the backend and both vectors, broadcast to one shape. Entries are not checked."""
    backend = backend_of(x if is_array_api_obj(x) else y if is_array_api_obj(y) else np.empty(0))
    x, y = _as_array(backend, x, "x"), _as_array(backend, y, "y")
    if x.shape[-1] != y.shape[-1]:
        raise ValueError(
            f"x and y have unequal lengths, {x.shape[-1]:,} and {y.shape[-1]:,}: "
            "list the same pairs of nodes in both, in the same order"
        )
    if x.shape != y.shape:
        x, y = backend.xp.broadcast_arrays(x, y)
    return backend, x, y


def _as_array(backend: Backend, values: Any, name: str) -> Array:
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries: leave those pairs out of both x and y")
    if isinstance(values, np.ndarray):
        values = np.asarray(values)
    elif not is_array_api_obj(values):
        values = backend.asarray(values)
    if values.ndim == 0 or values.shape[-1] == 0:
        raise ValueError(
            f"{name} is not an edge vector: give a 0 or 1 for each pair of nodes, "
            "or give whole graphs to alignment_strength"
        )
    return values


def _as_booleans(backend: Backend, values: Array, name: str) -> Array:
    if values.dtype == backend.xp.bool:
        return values
    ones = values == 1
    if not backend.xp.all(ones | (values == 0)):
        raise ValueError(
            f"{name} has entries other than 0 and 1: turn weights into edges, as in {name} > 0"
        )
    return ones


def disagreement_vector(x: Any, y: Any) -> Array:
    """Mark where two graphs agree on an edge, agree on its absence, or disagree.

    Parameters
    ----------
    x, y : array_like
        Edge vectors of 0s and 1s, of shape (..., N).

    Returns
    -------
    array
        The paper's ℋ, of shape (..., N): 1 or 0 where x and y agree on that value, and ½ (the
        paper's ⋆) where they differ.

    Examples
    --------
    >>> from gpunet import balancing
    >>> balancing.disagreement_vector([1, 1, 0, 0], [1, 0, 1, 0])
    array([1. , 0.5, 0.5, 0. ])
    """
    backend, x, y = edge_vectors(x, y)
    xp = backend.xp
    return (xp.astype(x, xp.float64) + xp.astype(y, xp.float64)) / 2


def call(statistic: Statistic, x: Array, y: Array) -> Array:
    """Evaluate a user's statistic on stacks of edge vectors: (B, N) -> (B,) float64."""
    if getattr(getattr(statistic, "func", statistic), "reads_one_network", False):
        return _call_on_each(statistic, x, y)
    xp, (rows, pairs) = array_namespace(x), x.shape
    dtype, on_host = xp.int32 if pairs <= _FEW_PAIRS else xp.int64, isinstance(x, np.ndarray)
    is_enumerated = x.dtype == dtype == xp.int32  # in chunks that suit the cache already
    if on_host and not is_enumerated and rows > (step := max(1, _ENTRIES_IN_CACHE // pairs)):
        parts = [slice(start, start + step) for start in range(0, rows, step)]
        return np.concatenate([call(statistic, x[part], y[part]) for part in parts])
    if rows == pairs > 1:  # a function of one x and y could give the right shape by chance
        parts = [slice(1), slice(1, None)]
        return xp.concat([call(statistic, x[part, :], y[part, :]) for part in parts])
    x, y = (xp.astype(v, dtype, copy=False) for v in (x, y))
    values = xp.asarray(statistic(*(v.view(Widening) if on_host else v for v in (x, y))))
    if values.shape != x.shape[:-1]:
        raise ValueError(
            f"the statistic gave shape {values.shape} for edge vectors of shape {x.shape}: "
            "it must give one number for each vector, so reduce with axis=-1"
        )
    return xp.astype(values, xp.float64, copy=False)


def _call_on_each(statistic: Statistic, x: Array, y: Array) -> Array:
    """The same for a function under `per_network`, which gets one x and y on the host."""
    backend = backend_of(x)
    firsts, seconds = (backend.to_host(v).astype(np.int64) for v in (x, y))
    found = [one_number(statistic, *pair) for pair in zip(firsts, seconds, strict=True)]
    return backend.asarray(np.array(found))


def one_number(statistic: Statistic, x: Any, y: Any) -> float:
    """Evaluate a user's statistic on one pair of graphs."""
    value = np.asarray(statistic(x, y))
    if value.shape or value.dtype.kind not in "biuf":
        raise ValueError(
            f"{name_of(statistic)} did not give one number: under a sparse model or per_network, "
            "a function gets one pair of graphs at a time"
        )
    return float(value)


def name_of(statistic: Statistic) -> str:
    """The name under which results print a statistic."""
    return getattr(statistic, "__name__", type(statistic).__name__)


def runs_anywhere(statistic: Statistic) -> bool:
    """Whether a statistic is known to work on a GPU. A user's function may know only NumPy."""
    return getattr(statistic, "runs_anywhere", False)


def seconds_per_call(pairs: int) -> float:
    """Estimate the time that a user's Python function takes on one x and y."""
    return 2e-8 + 5e-9 * pairs
