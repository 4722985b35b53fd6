"""Products of polynomials in two variables u and v, held as tables of coefficients."""

from gpunet_backends.backend import Array, Backend, primitive


@primitive
def multiply_trinomials(backend: Backend, tables: Array, factors: Array) -> Array:
    """Multiply each table by its K factors ``a + b v + c u``.

    ``tables[m, i, j]`` is the coefficient of uⁱvʲ, and ``factors[m, k]`` is (a, b, c), both
    float64. The result has K more rows and K more columns.
    """
    xp = backend.xp
    for factor in xp.unstack(factors, axis=1):
        count, height, width = tables.shape
        a, b, c = xp.unstack(factor[:, :, None, None], axis=1)
        grown = xp.zeros((count, height + 1, width + 1), dtype=xp.float64, device=backend.device)
        grown[:, :-1, :-1] = a * tables
        grown[:, :-1, 1:] += b * tables
        grown[:, 1:, :-1] += c * tables
        tables = grown
    return tables
