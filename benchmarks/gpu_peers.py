"""The benchmarks' work as an expert would write it in CuPy, PyTorch and JAX.

Each peer returns a function that runs one batch and waits for it. Draws are float32. The compiled
peers multiply in float16 and keep results on the device. CuPy multiplies in float32, because its
batched product promotes float16.
"""

import functools
import math

# The fewest steps, in fours, that kept each of 1,000 sampled matrices to the fast tolerance.
LANCZOS_STEPS = {50: 28, 200: 44, 1000: 84}


def statistics(xp, work, x, lower, product):
    """From (batch, n, n) draws, of which the part under the mask `lower` counts."""
    pairs = work.n * (work.n - 1) / 2

    def one(y):
        y = y * lower
        mean = y.sum(axis=(1, 2), keepdims=True) / pairs
        variance = (y * y).sum(axis=(1, 2)) / pairs - mean[:, 0, 0] ** 2
        b = (y - mean) * lower
        if work.statistic == "k=4":
            b = b + b.swapaxes(1, 2)
            square, b2 = product(b), b * b
            retraced = 2 * (b2.sum(axis=2) ** 2).sum(axis=1) - (b2 * b2).sum(axis=(1, 2))
            return ((square * square).sum(axis=(1, 2)) - retraced) / 8 / variance**2
        if work.statistic == "spectral":
            return lanczos(xp, b + b.swapaxes(1, 2), LANCZOS_STEPS[work.n]) / variance**0.5
        return (product(b) * b).sum(axis=(1, 2)) / (
            float(math.comb(work.n, 3)) * variance**3
        ) ** 0.5

    if work.statistic == "T1,T2,T":
        return one(x), one(x * x), one(x + x * x)
    if work.statistic == "own transform":
        return one(abs(x) ** 0.5)
    return one(1.0 * (x > 0.5) if work.statistic == "dichotomised" else x)


def lanczos(jnp, b, steps):
    """A fixed number of steps with no check of convergence, then bisection on the recurrence."""
    import jax

    half, (batch, n, _) = b.astype(jnp.float16), b.shape

    def step(state, _):
        before, v, beta = state
        w = (half * v[:, None, :]).sum(axis=2) - beta[:, None] * before
        alpha = (w * v).sum(axis=1)
        w -= alpha[:, None] * v
        beta = jnp.linalg.norm(w, axis=1)
        return (v, w / beta[:, None], beta), (alpha, beta)

    start = jnp.full((batch, n), n**-0.5)
    _, (alphas, betas) = jax.lax.scan(step, (0 * start, start, jnp.zeros(batch)), length=steps)

    def halve(_, bounds):
        low, high = bounds
        x = (low + high) / 2
        least = pivot = x - alphas[0]
        for s in range(1, steps):
            pivot = x - alphas[s] - betas[s - 1] ** 2 / pivot
            least = jnp.minimum(least, pivot)
        return jnp.where(least > 0, low, x), jnp.where(least > 0, x, high)

    return jax.lax.fori_loop(0, 16, halve, (alphas.max(0), (alphas + 2 * betas).max(0)))[0]


def with_cupy(work, batch):
    import cupy as cp

    n, rng = work.n, cp.random.default_rng(0)
    lower = cp.tri(n, k=-1, dtype=cp.float32)

    def run():
        labels = cp.sign(rng.standard_normal((batch, n), dtype=cp.float32)) * 0.1
        x = rng.standard_normal((batch, n, n), dtype=cp.float32)
        x += labels[:, :, None] * labels[:, None, :]
        statistics(cp, work, x, lower, lambda b: b @ b.swapaxes(1, 2))
        cp.cuda.Device().synchronize()

    return run


def with_torch(work, batch):
    import torch

    n, options = work.n, {"device": "cuda"}
    drawn, multiplied = (
        (torch.float, torch.half) if work.precision == "fast" else [torch.double] * 2
    )
    side = -(-n // 8) * 8  # tensor cores want rows of whole 16-byte words
    lower = torch.nn.functional.pad(torch.ones(n, n, **options).tril(-1), (0, side - n) * 2)
    i, j = torch.tril_indices(n, n, -1, **options)
    fixed, place = torch.randn(len(i), **options), torch.zeros(side, side, dtype=int, **options)
    place[i, j] = torch.arange(len(i), **options)

    def draw():
        if work.law == "shuffle":
            return fixed[torch.rand(batch, len(i), **options).argsort(dim=1)][:, place]
        labels = torch.randn(batch, side, **options).sign() * 0.1
        shift = labels[:, :, None] * labels[:, None, :]
        if work.law == "gamma":
            return torch._standard_gamma(1.35 + shift)
        if work.law == "poisson":
            return torch.poisson(3 + shift)
        if work.law == "zero-inflated":
            return -torch.log((torch.rand_like(shift) / (0.3 + shift)).clamp(1e-9, 1))
        return torch.randn(batch, side, side, dtype=drawn, **options) + shift

    torch.compiler.reset()
    compiled = torch.compile(
        lambda: statistics(
            torch, work, draw(), lower, lambda b: (b.to(multiplied) @ b.to(multiplied).mT).to(drawn)
        ),
        dynamic=False,
    )
    return lambda: (compiled(), torch.cuda.synchronize())


def with_jax(work, batch):
    import jax
    import jax.numpy as jnp

    n = work.n
    side = -(-n // 8) * 8
    lower = jnp.pad(jnp.tri(n, k=-1), (0, side - n))

    def product(b):
        half = b.astype(jnp.float16)
        return (half @ half.swapaxes(1, 2)).astype(jnp.float32)

    @jax.jit
    def compiled(key, lower):
        for_labels, for_weights = jax.random.split(key)
        labels = jax.random.rademacher(for_labels, (batch, side), jnp.float32) * 0.1
        x = jax.random.normal(for_weights, (batch, side, side))
        return statistics(jnp, work, x + labels[:, :, None] * labels[:, None, :], lower, product)

    return functools.partial(
        lambda key: jax.block_until_ready(compiled(key, lower)), jax.random.key(0)
    )


def peers_for(work):
    """The peers that are in the running for this work."""
    if work.statistic == "spectral":
        return {"jax.jit": with_jax}
    if work.law != "normal" or work.precision != "fast":
        # JAX's rejection samplers and CuPy's sorting are far behind
        return {"torch.compile": with_torch}
    return {"CuPy": with_cupy, "torch.compile": with_torch, "jax.jit": with_jax}
