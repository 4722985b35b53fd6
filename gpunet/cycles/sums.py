"""The cycle sums of a stack of whole matrices, kept accurate where their terms cancel."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gpunet.cycles.evaluation import evaluate, progress
from gpunet.cycles.expansion import cycle_count
from gpunet.cycles.plan import plan_for
from gpunet.cycles.residues import require_exact_room, unrounded_sums
from gpunet_backends import Array, Backend
from gpunet_backends.memory import require_memory
from gpunet_backends.portable.cycles import square_sum, triangle_sum
from gpunet_backends.portable.dense import row_products

LONGEST_TUNED = 4
"""Cycles up to this length have primitives of their own, and need no plan."""

_TOLERANCE = 1e-8
_ROUNDING = 1e-15  # of a sum, for each unit of its terms' magnitudes


def cycle_sums(
    backend: Backend, b: Array, lengths: Sequence[int], typical: Array | float | None = None
) -> dict[int, Array]:
    """Each length's sum on symmetric matrices with a zero diagonal: (batch, n, n) -> (batch,).

    Sums that fail `is_accurate` are computed again, exactly. `typical` is by default
    `typical_weight`.
    """
    xp, n, lengths = backend.xp, b.shape[-1], sorted(set(lengths))
    if b.shape[0] == 0:
        return dict.fromkeys(lengths, b[:, 0, 0])
    with np.errstate(all="ignore"):
        found = (_tuned if lengths[-1] <= LONGEST_TUNED else _planned)(backend, b, lengths)
    if typical is None:
        sure = all(xp.all(is_accurate(*found[k], n, k, 0.0)) for k in lengths)
        typical = 0.0 if sure else typical_weight(xp, log_sizes(xp, b), n)
    accurate = {k: is_accurate(*found[k], n, k, typical) for k in lengths}
    sums = {k: value for k, (value, _) in found.items()}
    if spoilt := [k for k in lengths if not xp.all(accurate[k])]:
        redo = ~xp.all(xp.stack([accurate[k] for k in spoilt]), axis=0)
        some, plan = b[redo], plan_for(*spoilt)
        require_exact_room(backend, plan, some.shape)
        place = xp.clip(xp.cumulative_sum(xp.astype(redo, xp.int64)) - 1, min=0)
        for k, redone in unrounded_sums(backend, plan, some).items():
            sums[k] = xp.where(accurate[k], sums[k], xp.take(redone, place))
    return sums


@np.errstate(all="ignore")
def is_accurate(value: Array, magnitudes: Array, n: int, k: int, typical: Array | float) -> Array:
    """Whether rounding in terms of these total `magnitudes` is small beside their sum.

    Or else beside the sum's deviation for weights of a `typical` size and random signs.
    """
    error = _ROUNDING / _TOLERANCE * magnitudes
    deviation = math.sqrt(cycle_count(n, k)) * typical**k
    return (error < math.inf) & ((error <= abs(value)) | (error <= deviation))


def log_sizes(xp: Any, x: Array) -> Array:
    """The number of entries that are not zero, and Σ log |x| over them: (..., m, n) -> (2, ...)."""
    parts = xp.astype(x != 0, xp.float64), xp.log(xp.where(x != 0, xp.abs(x), 1.0))
    return xp.stack([xp.sum(xp.sum(part, axis=-1), axis=-1) for part in parts])


def typical_weight(xp: Any, logs: Array, n: int) -> Array:
    """From a matrix's `log_sizes`, a root mean square that a few dominant weights cannot raise."""
    count, total = xp.unstack(logs)
    return xp.exp(total / xp.clip(count, min=1.0)) * xp.sqrt(count / (n * (n - 1)))


def require_room(backend: Backend, lengths: Sequence[int], n: int, needed: int) -> None:
    """Refuse long cycles that need more bytes than are free."""
    job = f"summing cycles of length {max(lengths)} on {n:,} nodes"
    require_memory(backend, needed, job, "use k = 3 or 4, which go by blocks, or fewer nodes")


def _tuned(backend: Backend, b: Array, lengths: list[int]) -> dict[int, tuple[Array, Array]]:
    found = {}
    if 3 in lengths:
        triangles = triangle_sum(backend, b)
        found[3] = triangles, abs(triangles)
    if 4 in lengths:
        squares, energies = square_sum(backend, b), row_products(backend, b, b)
        found[4] = squares, abs(squares) + backend.xp.sum(energies**2, axis=1) / 2
    return found


def _planned(backend: Backend, b: Array, lengths: list[int]) -> dict[int, tuple[Array, Array]]:
    xp, plan, (count, n, _) = backend.xp, plan_for(*lengths), b.shape
    require_room(backend, lengths, n, 8 * plan.matrices * count * n * n)
    with progress(backend, plan.products(n), count * plan.seconds(n)) as advance:
        values = evaluate(backend, plan, b, advance)
    found = {}
    for k, terms in plan.terms.items():
        signed = xp.stack([coefficient * values[at] for coefficient, at in terms], axis=1) / (2 * k)
        found[k] = xp.sum(signed, axis=1), xp.sum(xp.abs(signed), axis=1)
    return found
