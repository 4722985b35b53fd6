"""Where a stack of observed networks is computed, and in what pieces.

Small networks go many at a time, and large ones by panels. Results return to the stack's home.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from array_api_compat import is_writeable_array

from gpunet.cycles.panels import Panels, moved
from gpunet_backends import Array, Backend, backend_of, choose_backend
from gpunet_backends.memory import in_parts, require_memory

_LARGE = 600  # nodes
_LARGE_ON_A_GPU = 2048  # in a stack, whose networks would otherwise go all at once
_CHECKS_BYTES_PER_ENTRY = 32


def backend_for(
    a: Array, choice: str | Backend | None, seconds: float, check_room: Callable[[Backend], None]
) -> Backend:
    """The backend, with room, for networks that each take a core `seconds`.

    Only host arrays move unasked, and they stay if the GPU has too little memory.
    """
    home = backend_of(a)
    if choice in (None, "auto") and home.name != "numpy":
        choice = home
    backend = choose_backend(choice, seconds=seconds * math.prod(a.shape[:-2]))
    try:
        check_room(backend)
    except MemoryError:
        if (host := choose_backend(choice, seconds=0)) is backend:
            raise
        backend = host
        check_room(backend)
    return backend


def is_large(a: Array) -> bool:
    """Whether to go by panels, which are written in place."""
    stacked_on_a_gpu = a.ndim > 2 and backend_of(a).speed > 1
    least = _LARGE_ON_A_GPU if stacked_on_a_gpu else _LARGE
    return a.shape[-1] >= least and bool(is_writeable_array(backend_of(a).xp.empty(0)))


def each_large(
    a: Array,
    backend: Backend,
    work: Callable[[Panels, tuple[int, ...]], Sequence[float]],
    columns: int,
) -> Array:
    """`work` on each checked network and its place in the stack: (..., n, n) -> (..., columns)."""
    values = np.empty((*a.shape[:-2], columns))
    for place in np.ndindex(*a.shape[:-2]):
        values[place] = work(Panels.checked(a[(*place, ...)], backend, place), place)
    return backend_of(a).asarray(values)


def require_stack_room(a: Array, each: int, what: str, backend: Backend) -> None:
    """Refuse a stack whose pairs do not fit at home, or of which one does not fit on `backend`."""
    job = f"{what} on shape {tuple(a.shape)}"
    require_memory(backend, each, job, 'use fewer nodes, and on a large network no "rank"')
    checks = _CHECKS_BYTES_PER_ENTRY * (math.prod(a.shape) + a.shape[-1] ** 2)
    require_memory(backend_of(a), checks, job, "pass fewer at once")


def each_part(pairs: Array, backend: Backend, work: Callable[[Array], Array], each: int) -> Array:
    """`work` on batches of networks that take `each` bytes: (..., pairs) -> (..., columns)."""
    home, batch = backend_of(pairs), tuple(pairs.shape[:-1])
    flat = home.xp.reshape(pairs, (math.prod(batch), pairs.shape[-1]))
    values = moved(in_parts(backend, lambda part: work(moved(part, backend)), flat, each), home)
    return home.xp.reshape(values, (*batch, values.shape[-1]))
