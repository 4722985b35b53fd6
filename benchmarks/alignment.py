"""Correlated graphs: alignment, balancing, exact moments and simulation, each beside its peer.

python benchmarks/alignment.py numpy    # against NumPy and SciPy
python benchmarks/alignment.py cupy     # against jax.jit; set XLA_PYTHON_CLIENT_PREALLOCATE=false
"""

import argparse
import math
from functools import partial

import alignment_peers as peers
import numpy as np
from hardware import floor
from scipy import sparse
from scipy.spatial.distance import squareform
from timing import elapsed, report, table, warm

import gpunet as gn
from gpunet import balancing

STRENGTHS = [balancing.strength, balancing.balanced_strength, balancing.modified_strength]


def compare(work, ours, peer, name="NumPy", *, same=None, rtol=1e-9, least=0):
    """Report two functions. `same` takes both results to two values that must agree."""
    np.testing.assert_allclose(*(same or (lambda *both: both))(ours(), peer()), rtol=rtol)
    report(work, warm(ours, budget=0.2), {name: warm(peer, budget=0.2)}, floor=least)


def same_mean(moments, theirs):
    return moments.mean, theirs[0]


def random_models(pairs, count=1):
    return [gn.CorrelatedBernoulli(*v) for v in np.random.default_rng(0).random((count, 2, pairs))]


def leading(x, y):
    """A plain function of the edge vectors that is not one of their counts."""
    return (x[..., :-1] * y[..., 1:]).sum(axis=-1)


def sparse_graphs(nodes, edges):
    """Two graphs that share half of their edges."""
    ends = np.random.default_rng(0).integers(nodes, size=(2, edges * 3 // 2), dtype=np.int32)
    ends[1] = (ends[0] + 1 + ends[1] % (nodes - 1)) % nodes
    parts = ends[:, :edges], ends[:, -edges:]
    halves = (sparse.csr_array((np.ones(edges), tuple(part)), (nodes, nodes)) for part in parts)
    return [(half + half.T).sign() for half in halves]


def alignment(backend):
    def row(work, graphs, relabellings):
        compare(
            f"`alignment_strength`, {work}, {relabellings or 'no'} relabellings",
            partial(
                gn.alignment_strength, *graphs, n_resamples=relabellings or None, backend=backend
            ),
            partial(peers.alignment, *graphs, relabellings),
            "SciPy" if sparse.issparse(graphs[0]) else "NumPy",
            same=lambda ours, theirs: (ours.plain, theirs[0][0]),
        )

    vectors = gn.CorrelatedBernoulli(0.2, 0.5, nodes=700).sample(rng=0)
    row("n=700", [squareform(v) for v in vectors], 999)
    row("10⁴ nodes and 10⁵ edges", sparse_graphs(10**4, 10**5), 999)
    row("10⁶ nodes and 10⁷ edges", graphs := sparse_graphs(10**6, 10**7), 0)
    weighted = partial(gn.alignment_strength, *(2 * graph for graph in graphs), backend=backend)
    report("The same with weights, as a correlation", warm(weighted, budget=0.2))


def edge_vectors(backend):
    vectors = gn.CorrelatedBernoulli(0.2, 0.5, pairs=4950).sample(3000, rng=0)
    x, y = (v.astype("int32") for v in vectors)
    both = (partial(module.balanced_strength, x, y) for module in (balancing, peers))
    least = floor(backend, traffic=2 * x.nbytes)
    compare("`balanced_strength`, 3,000 × 4,950 int32", *both, least=least)


def balance(backend):
    x = np.arange(40, dtype=np.int32) % 3 // 2
    y, function = x ^ (np.arange(40) < 24), peers.strength_of_words
    ours = partial(balancing.balance(balancing.on_bits(function)), x, y)
    compare("`balance`, `on_bits`, Δ=24", ours, partial(peers.class_mean_of_words, function, x, y))


def estimators(backend):
    def common(x, y, pairs, xp=np):
        return 1.0 * xp.bitwise_count(x & y) / (1 + xp.bitwise_count(x | y))

    def agreements(x, y):
        return (x == y).sum(axis=-1)

    for form, pairs, statistic, of_words in [
        ("a plain function", 10, agreements, peers.on_unpacked(agreements)),
        ("`on_bits`", 12, balancing.on_bits(common), common),
    ]:
        ours = partial(balancing.is_balanced, statistic, pairs)
        compare(
            f"`is_balanced`, {form}, N={pairs}", ours, partial(peers.is_balanced, of_words, pairs)
        )
    variance = partial(np.var, axis=-1)
    compare(
        "`umvue`, N=13",
        partial(balancing.umvue, variance, 13, vectorized=True),
        partial(peers.umvue, variance, 13),
        same=lambda ours, theirs: (1 + ours.values, 1 + theirs),
    )


def counts(backend):
    for pairs, count in (6, 3000), (4950, 1):
        models = random_models(pairs, count)
        compare(
            f"`exact_moments` by counts, N={pairs:,}, {count:,} model{'s' * (count > 1)}",
            partial(balancing.exact_moments, models, STRENGTHS[2], backend=backend),
            partial(peers.modified_moments, models),
            same=same_mean,
        )
    all_three = partial(balancing.exact_moments, models, STRENGTHS, backend=backend)
    report("The same, of all three strengths", warm(all_three, budget=0.2))


def enumeration(backend):
    options, name, sizes, largest = {}, "NumPy", (13,), 15
    if backend == "cupy":
        import jax

        options, name, sizes, largest = {"xp": jax.numpy, "jit": jax.jit}, "`jax.jit`", (13, 16), 21
    forms = {"the strength": peers.strength_of_words, "triangles": peers.triangles_of_words}
    for form, function in forms.items():
        for pairs in *sizes, largest:
            (model,), work = random_models(pairs), f"Enumerating {form}, N={pairs}"
            statistic = balancing.on_bits(function)
            ours = partial(balancing.exact_moments, model, statistic, backend=backend)
            if pairs == largest:  # too long to repeat, or to wait for the peer
                report(work, elapsed(ours))
            else:
                compare(
                    work, ours, peers.enumeration(model, function, **options), name, same=same_mean
                )
    if backend == "numpy":
        (model,) = random_models(10)
        ours = partial(balancing.exact_moments, model, leading)
        peer = peers.enumeration(model, peers.on_unpacked(leading))
        compare("Enumerating a plain function, N=10", ours, peer, same=same_mean)


def simulation(backend):
    many = 2**26 if backend == "numpy" else 2**36
    for n, count in (100, many // 4950), (1000, many // 499_500):
        (model,) = random_models(math.comb(n, 2))
        compare(
            f"`simulate`, three strengths, n={n:,}, {count:,} a call",
            partial(gn.simulate, model, STRENGTHS, count, rng=0, backend=backend),
            partial(peers.simulation(backend, model), count),
            "NumPy" if backend == "numpy" else "`jax.jit`",
            same=lambda *both: (values.mean(axis=0) for values in both),
            rtol=0.05,
        )
    (model,) = random_models(4950)
    compare(
        "`sample`, n=100, 2,000 a call",
        partial(model.sample, 2000, rng=0, backend=backend),
        partial(peers.sample, model, 2000),
        same=lambda *both: ((x & y).mean() for x, y in both),
        rtol=0.05,
        least=floor("numpy", traffic=8 * 2000 * 4950),
    )


def main():
    on_gpu = [alignment, counts, enumeration, simulation]
    parts = {part.__name__: part for part in [*on_gpu, edge_vectors, balance, estimators]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", choices=["numpy", "cupy"])
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    if args.backend == "cupy":
        import jax

        jax.config.update("jax_enable_x64", True)
    table(f"Correlated graphs: {gn.get_backend(args.backend).describe()}")
    for part in map(parts.get, args.only):
        if args.backend == "numpy" or part in on_gpu:
            part(args.backend)


if __name__ == "__main__":
    main()
