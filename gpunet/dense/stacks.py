"""Where a stack of observed networks is computed, and in what pieces.

Small networks go many at a time, and large ones by panels. Results return to the stack's home.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from array_api_compat import is_writeable_array

from gpunet.arrays import moved
from gpunet.batches import run_in_batches
from gpunet.dense.panels import Panels
from gpunet_backends import Array, Backend, backend_of, choose_backend
from gpunet_backends.memory import batch_size, require_memory

_NEVER_LARGE, _LARGE = 600, 5000  # nodes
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


def is_large(a: Array, each: int) -> bool:
    """Whether to go by panels: for many nodes, or if the `each` bytes of pairs are not free."""
    n, home = a.shape[-1], backend_of(a)
    if n < _NEVER_LARGE or not is_writeable_array(home.xp.empty(0)):  # panels are written in place
        return False
    return n >= _LARGE or 2 * each > home.free_bytes()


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


def require_stack_room(a: Array, each: int, backend: Backend) -> None:
    """Refuse a stack whose pairs do not fit at home, or of which one does not fit on `backend`."""
    job = f"work on weights of shape {tuple(a.shape)}"
    require_memory(backend, each, job, 'use fewer nodes, and on a large network no "rank"')
    checks = _CHECKS_BYTES_PER_ENTRY * (math.prod(a.shape) + a.shape[-1] ** 2)
    require_memory(backend_of(a), checks, job, "pass fewer at once")


def each_part(
    pairs: Array, backend: Backend, work: Callable[[Array], Array], each: int, columns: int
) -> Array:
    """`work` on batches of networks that take `each` bytes: (..., pairs) -> (..., columns)."""
    home, batch = backend_of(pairs), tuple(pairs.shape[:-1])
    if not batch:
        return moved(work(moved(pairs[None, :], backend)), home)[0, :]
    flat = home.xp.reshape(pairs, (math.prod(batch), pairs.shape[-1]))
    parts = {-1: home.xp.empty((0, columns), dtype=pairs.dtype, device=home.device)}

    def compute(part: slice) -> None:
        parts[part.start] = moved(work(moved(flat[part, :], backend)), home)

    size = batch_size(backend, flat.shape[0], each)
    # Products of larger networks fill the cores or the GPU by themselves.
    shared = size > 1 and backend.speed == home.speed == 1
    run_in_batches(
        backend, compute, flat.shape[0], size, unit="networks", worth_sharing=size, shared=shared
    )
    values = home.xp.concat([parts[start] for start in sorted(parts)])
    return home.xp.reshape(values, (*batch, columns))
