"""Enumeration, exact moments, simulation and alignment, each beside its peer.

python benchmarks/alignment.py numpy    # against NumPy
python benchmarks/alignment.py cupy     # against jax.jit; set XLA_PYTHON_CLIENT_PREALLOCATE=false
"""

import argparse
import itertools
import math
import time

import numpy as np
from scipy import sparse

import gpunet as gn
from gpunet import balancing

STRENGTHS = [balancing.strength, balancing.balanced_strength, balancing.modified_strength]


def timed(work, repeats=3):
    """The best time after a first run, which compiles, and the result."""
    result, times = work(), []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times), result


def report(name, items, ours, peer=None):
    line = f"{name:<42}{ours:>10.4g} s{items / ours:>11.3g}/s"
    print(
        line + (f"   peer {peer:.3g}/s, ratio {items / ours / peer:.1f}" if peer else ""),
        flush=True,
    )


def random_model(pairs):
    return gn.CorrelatedBernoulli(*np.random.default_rng(0).random((2, pairs)))


def strength(x, y, pairs, xp=np):
    first, second, apart = (1.0 * xp.bitwise_count(word) for word in (x, y, x ^ y))
    by_chance = first * (pairs - second) + second * (pairs - first)
    return xp.where(by_chance == 0, 0.0, 1 - pairs * apart / xp.maximum(by_chance, 1))


def triangles(x, y, pairs, xp=np):
    """The common triangles among the first `pairs` pairs of seven nodes."""
    order = [(i, j) for j in range(7) for i in range(j)]
    masks = [
        sum(1 << order.index(pair) for pair in itertools.combinations(triple, 2))
        for triple in itertools.combinations(range(7), 3)
    ]
    both = x & y
    return sum((both & mask == mask for mask in masks if mask < 2**pairs), both & 0)


def peer_enumeration(model, statistic, xp, jit, chunk_pairs):
    """Chunks share the points of the first pairs, whose words and probabilities are made once."""
    low, high = chunk_pairs, model.pairs - chunk_pairs

    def points(some, count):
        words = np.indices((2**count, 2**count), np.int32).reshape(2, -1)
        tables = np.stack(np.broadcast_arrays(1 - model.p, model.p), axis=1)[some]
        chances = np.ones((1, 1))
        for table, rho in zip(tables, model.rho[some], strict=True):
            chances = np.kron(rho * np.diag(table) + (1 - rho) * np.outer(table, table), chances)
        return *words, chances.ravel()

    inner, outer = [xp.asarray(v) for v in points(slice(low), low)], points(slice(low, None), high)

    @jit
    def chunk(x, y, chances, high_x, high_y):
        values = statistic(x | high_x << low, y | high_y << low, model.pairs, xp)
        weighed = chances * values
        return xp.stack([weighed.sum(), (weighed * values).sum()])

    def run():
        sums = [chunk(*inner, x, y) for x, y in zip(*outer[:2], strict=True)]
        return outer[2] @ np.array(sums)[:, 0]

    return run


def enumeration(backend):
    xp, jit = np, lambda function: function
    if backend == "cupy":
        import jax

        xp, jit = jax.numpy, jax.jit
    for statistic in (strength, triangles):
        compiled = balancing.on_bits(statistic)
        for pairs in (13, 15) if backend == "numpy" else (13, 16, 21):
            model = random_model(pairs)

            def ours(model=model, compiled=compiled):
                return balancing.exact_moments(model, compiled, backend=backend).mean

            peer = None
            if pairs == 21:  # too long to repeat, or to wait for the peer
                start = time.perf_counter()
                mean, seconds = ours(), time.perf_counter() - start
            else:
                seconds, mean = timed(ours)
                run = peer_enumeration(model, statistic, xp, jit, 7 if xp is np else 13)
                peer_seconds, peer_mean = timed(run, 1 if xp is np else 3)
                np.testing.assert_allclose(mean, peer_mean, rtol=1e-10)
                peer = 4**pairs / peer_seconds
            if statistic is strength:
                np.testing.assert_allclose(mean, balancing.exact_moments(model, STRENGTHS[0]).mean)
            report(f"enumerate {statistic.__name__}, N = {pairs}", 4**pairs, seconds, peer)


def counts(backend):
    for pairs in (4950, 19900):
        model = random_model(pairs)
        seconds, _ = timed(
            lambda m=model: balancing.exact_moments(m, STRENGTHS, backend=backend), 1
        )
        report(f"exact moments of 3 strengths, N = {pairs}", 1, seconds)


def peer_strengths(xp, uniform, cuts):
    """One draw for each pair. The balanced strength is a short series, which favours the peer."""
    pairs = cuts.shape[1]
    if xp is np:
        both, first, either = (1.0 * (uniform < cut).sum(axis=1, dtype=np.int32) for cut in cuts)
    else:  # one sum of three 21-bit fields, which XLA fuses with the draw
        packed = sum(xp.where(uniform < cut, 1 << 21 * k, 0) for k, cut in enumerate(cuts))
        packed = packed.sum(axis=1)
        both, first, either = (1.0 * (packed >> 21 * k & 2**21 - 1) for k in range(3))
    apart, mean = either - both, (both + either) / 2
    spread = mean * (pairs - mean)
    gaps = (first - mean) ** 2, apart / 4 * (1 - apart / 2 / spread), apart / 4
    return xp.stack([1 - apart * pairs / 2 / (spread + gap) for gap in gaps], axis=1)


def peer_simulation(backend, model):
    """A function that simulates some pairs, and how many."""
    both = model.p**2 + model.rho * model.p * (1 - model.p)
    cuts = np.stack([both, model.p, 2 * model.p - both]).astype(np.float32)
    if backend == "numpy":
        rng, batch = np.random.default_rng(0), max(1, 2**18 // model.pairs)

        def draw(_):
            return peer_strengths(np, rng.random((batch, model.pairs), np.float32), cuts)

        batches = 400
    else:
        import jax

        batch, batches = 2**31 // model.pairs, 10

        @jax.jit
        def draw(seed):
            uniform = jax.random.uniform(jax.random.key(seed), (batch, model.pairs), np.float32)
            return peer_strengths(jax.numpy, uniform, jax.numpy.asarray(cuts))

    return lambda: np.concatenate([draw(seed) for seed in range(batches)]), batch * batches


def simulation(backend):
    for nodes in (100, 1000):
        model = random_model(math.comb(nodes, 2))
        count = int((2e9 if backend == "numpy" else 2e11) / model.pairs)
        seconds, values = timed(
            lambda m=model, r=count: gn.simulate(m, STRENGTHS, r, backend=backend)
        )
        run, peer_count = peer_simulation(backend, model)
        peer_seconds, peer_values = timed(run)
        np.testing.assert_allclose(values.mean(axis=0), peer_values.mean(axis=0), atol=1e-3)
        report(f"simulate 3 strengths, n = {nodes}", count, seconds, peer_count / peer_seconds)


def alignment(backend):
    nodes, edges = 10**6, 10**7
    ends = np.random.default_rng(0).integers(nodes, size=(2, edges * 3 // 2), dtype=np.int32)
    arcs = (
        sparse.csr_array((np.ones(edges), tuple(ends[:, part])), shape=(nodes, nodes))
        for part in (slice(edges), slice(-edges, None))
    )
    g, h = (matrix + matrix.T for matrix in arcs)
    seconds, _ = timed(lambda: gn.alignment_strength(g, h, backend=backend), 1)
    report("align 1e6 nodes and 1e7 edges", edges, seconds)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (simulation, counts, alignment, enumeration)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", choices=["numpy", "cupy"])
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    if args.backend == "cupy":
        import jax

        jax.config.update("jax_enable_x64", True)
    print(gn.get_backend(args.backend).describe())
    for name in args.only:
        parts[name](args.backend)
