"""Keeping work inside the memory that is free."""

from collections.abc import Callable

from gpunet_backends.backend import Array, Backend

_ALWAYS_FITS = 2**26


def require_memory(backend: Backend, needed: float, job: str, cure: str) -> None:
    """Refuse a job that cannot fit, before anything is allocated."""
    if needed > _ALWAYS_FITS and needed > (free := backend.free_bytes()):
        raise MemoryError(
            f"{job} needs about {needed / 1e9:,.1f} GB, and the {backend.name} backend has "
            f"{free / 1e9:,.1f} GB free: {cure}"
        )


def in_parts(
    backend: Backend, work: Callable[[Array], Array], items: Array, item_bytes: int
) -> Array:
    """`work` on parts of the first axis of `items`, each within a batch's memory, joined again."""
    count = items.shape[0]
    size = max(1, backend.batch_bytes() // item_bytes)
    if count <= size:
        return work(items)
    size = -(-count // -(-count // size))  # equal parts, so that the last is not a small one
    parts = [work(items[start : min(start + size, count), ...]) for start in range(0, count, size)]
    return backend.xp.concat(parts)
