"""A plan, run on a stack of matrices."""

import math
from collections.abc import Callable

from gpunet._core.batches import Advance
from gpunet.cycles.plan import CyclePlan
from gpunet_backends import Array, Backend
from gpunet_backends.portable.dense import row_products

_OPERATIONS_AT_ONCE = 4e10  # under half a second of one core


def evaluate(
    backend: Backend,
    plan: CyclePlan,
    b: Array,
    advance: Advance,
    reduced: Callable[[Array], Array] = lambda x: x,
) -> dict[int, Array]:
    """The value of each term's step: (batch, n, n) -> (batch,).

    `advance` counts products of matrices.
    `reduced` follows every operation, each of which adds at most n products of two numbers.
    """
    xp, results = backend.xp, {0: b}
    for at, step in enumerate(plan.steps[1:], 1):
        x, *others = (results[operand] for operand in step.operands)
        y = others[0] if others else None
        match step.operation:
            case "product":
                result = _product(backend, x, y, advance, symmetric=False)
            case "gram":  # NumPy sends this form to BLAS's symmetric product
                result = _product(backend, x, x.mT, advance, symmetric=True)
            case "transpose":
                result = x.mT
            case "times" | "vector times":
                result = x * y
            case "scale rows":
                result = x[:, :, None] * y
            case "scale columns":
                result = x * xp.expand_dims(y, axis=1)
            case "row products":
                result = row_products(backend, x, y)
            case "apply":
                result = row_products(backend, x, xp.expand_dims(y, axis=1))
            case "rows" | "total":
                result = xp.sum(x, axis=-1)
            case "tetrahedra":
                result = _tetrahedra(backend, [x, *others], advance, reduced)
        results[at] = reduced(result)
        advance(step.products)
        for operand in set(step.operands):
            if plan.last_uses[operand] == at:
                del results[operand]
    return results


def _product(backend: Backend, x: Array, y: Array, advance: Advance, *, symmetric: bool) -> Array:
    """``x @ y``, by tiles if it is so large that Ctrl-C would have to wait for it."""
    n = x.shape[-1]
    tiles = math.ceil(math.sqrt(2 * n**3 / (_OPERATIONS_AT_ONCE * backend.speed)))
    if tiles == 1:
        return x @ y
    result = backend.xp.empty(x.shape, dtype=x.dtype, device=backend.device)
    parts = [slice(n * at // tiles, n * (at + 1) // tiles) for at in range(tiles)]
    for at, rows in enumerate(parts):
        for columns in parts[: at + 1] if symmetric else parts:
            result[:, rows, columns] = tile = x[:, rows, :] @ y[:, :, columns]
            if symmetric:
                result[:, columns, rows] = tile.mT
            advance(0)
    return result


def _tetrahedra(
    backend: Backend, matrices: list[Array], advance: Advance, reduced: Callable[[Array], Array]
) -> Array:
    """Σ over all i, j, k, l of a matrix entry for each of their pairs: a product for every i."""
    ij, ik, il, jk, jl, kl = matrices
    xp, (count, n, _) = backend.xp, ij.shape
    size, parts = max(1, backend.batch_bytes() // (64 * math.prod(ij.shape))), []
    for start in range(0, n, size):
        i = slice(start, min(start + size, n))
        ijk = reduced(ik[:, i, None, :] * jk[:, None, :, :])
        ijl = reduced(xp.reshape(xp.reshape(ijk, (count, -1, n)) @ kl, ijk.shape))
        ijl *= jl[:, None, :, :]
        over_l = row_products(
            backend, xp.reshape(reduced(ijl), (-1, n, n)), xp.reshape(il[:, i, :], (-1, 1, n))
        )
        parts.append(
            row_products(backend, xp.reshape(reduced(over_l), (count, -1, n)), ij[:, i, :])
        )
        advance(i.stop - start)
    return xp.sum(reduced(xp.concat(parts, axis=1)), axis=1)
