"""Statistics and tests of large sparse networks, beside SciPy and igraph.

python benchmarks/sparse_networks.py

The peers check nothing. SciPy's compute the same statistics. igraph only counts triangles, with no
weights, and its time includes building its graph from the matrix.
"""

import math
import tracemalloc
from functools import partial

import igraph
import numpy as np
from hardware import floor
from scipy import sparse, stats
from scipy.sparse.linalg import LinearOperator, eigsh
from timing import elapsed, report, table, warm

import gpunet as gn
from gpunet.inference.battery import run_battery
from gpunet.matrices.observed import observe


def network(n, edges, *, hubs):
    """Repeated pairs merge, which costs a network with hubs a seventh of its edges."""
    rng = np.random.default_rng(0)
    reach = 1 + hubs * rng.pareto(1.2, n)
    i, j = rng.choice(n, (2, edges), p=reach / reach.sum()).astype(np.int32)
    return symmetric(n, i[i != j], j[i != j], rng.exponential(size=np.sum(i != j)))


def symmetric(n, i, j, weights):
    half = sparse.csr_array((weights, (i, j)), (n, n))
    return half + half.T


def mean_and_variance(a):
    entries = math.perm(a.shape[0], 2)
    mean = a.data.sum() / entries
    return mean, a.data @ a.data / entries - mean**2


def by_degree(a):
    """The matrix and its lower triangle, in the order that keeps products away from the hubs."""
    order = np.argsort(np.diff(a.indptr))
    a = a[order][:, order]
    return a, sparse.tril(a, format="csr")


def scipy_cycle(a, k):
    n, (mean, variance), (a, lower) = a.shape[0], mean_and_variance(a), by_degree(a)
    r, total, total2 = a.sum(axis=1), lower.data.sum(), lower.data @ lower.data
    triangles, two_paths = (lower @ lower * lower).sum(), r @ r / 2 - total2
    if k == 3:
        centred = triangles - mean * two_paths + mean**2 * total * 2 * (n - 2) / 3
    else:
        paths, paths2 = (sparse.tril(p, -1).data for p in (lower @ a, lower**2 @ a**2))
        three_paths = r @ (a @ r) / 2 - r @ (a**2).sum(axis=1) + (lower**3).sum() - 3 * triangles
        centred = (paths @ paths - paths2.sum()) / 2 - mean * three_paths
        centred += mean**2 * ((n - 5) * two_paths + total**2 - total2)
        centred -= 9 * mean**4 * math.comb(n, 4)
    return centred / math.sqrt(math.perm(n, k) / (2 * k) * variance**k)


def scipy_spectral(a, tolerance=1e-10):
    n, (mean, variance) = a.shape[0], mean_and_variance(a)
    centred = LinearOperator(a.shape, lambda v: a @ v - mean * (v.sum() - v), dtype=float)
    (top,) = eigsh(centred, 1, which="LA", tol=tolerance, return_eigenvectors=False)
    return n ** (2 / 3) * (top / math.sqrt(n * variance) - 2)


def igraph_triangles(a):
    ends = (ends.tolist() for ends in sparse.tril(a).coords)
    return igraph.Graph(a.shape[0], zip(*ends, strict=True)).transitivity_undirected()


def scipy_shuffle(n, features, rng):
    """The nine statistics that `community_test` ranks, on one shuffle."""
    pairs = rng.choice(math.comb(n, 2), len(features[0]), replace=False)
    i = ((np.sqrt(8 * pairs + 1) + 1) // 2).astype(np.int64)
    ends = i.astype(np.int32), (pairs - i * (i - 1) // 2).astype(np.int32)
    matrices = (symmetric(n, *ends, feature) for feature in features)
    return [(scipy_cycle(y, 3), scipy_cycle(y, 4), scipy_spectral(y, 1e-4)) for y in matrices]


def statistics(a, label):
    least = floor("numpy", traffic=a.data.nbytes + a.indices.nbytes, cores=1)
    rows = [
        ("`Cycle`, k=3", gn.Cycle(3), "SciPy", lambda a: scipy_cycle(a, 3)),
        ("`Cycle`, k=4", gn.Cycle(4), "SciPy", lambda a: scipy_cycle(a, 4)),
        ("`Spectral`", gn.Spectral(), "`eigsh`", scipy_spectral),
    ]
    for work, statistic, name, peer in rows:
        np.testing.assert_allclose(statistic(a), peer(a), rtol=1e-7)
        peers = {name: warm(peer, a, budget=0.3)}
        if statistic == gn.Cycle(3):
            peers["igraph"] = warm(igraph_triangles, a, budget=0.3)
        report(f"{work}, {label}", warm(statistic, a, budget=0.3), peers, floor=least)


def community_test(a, label, shuffles):
    """The peer makes the first test. Its time is that of one shuffle, times each core's share."""
    n, weights = a.shape[0], sparse.tril(a).data
    mean, absent = mean_and_variance(a)[0], math.comb(n, 2) - len(weights)
    features = weights, np.abs(weights - mean) - mean, absent / 2 + stats.rankdata(weights)
    one = warm(scipy_shuffle, n, features, np.random.default_rng(0), budget=0.3)
    peer = one * shuffles / gn.get_backend("numpy").workers
    whole = partial(gn.community_test, a, n_resamples=shuffles, rng=0)
    report(f"`community_test`, {label}, {shuffles} draws", elapsed(whole))
    ours = elapsed(run_battery, observe(a), shuffles, 0, "numpy")
    report(f"Its first test, {label}, {shuffles} shuffles", ours, {"SciPy": peer})


def main():
    table("Sparse networks")
    networks = {}
    for n, edges, hubs in (3000, 12_000, True), (10**5, 1_160_000, True), (30_000, 300_000, False):
        a = network(n, edges, hubs=hubs)
        networks[f"{n:,} nodes, {a.nnz // 2:,} edges{', hubs' * hubs}"] = a
    (small_label, small), (label, large), _ = networks.items()
    for name, a in list(networks.items())[1:]:
        statistics(a, name)
    gn.community_test(small, n_resamples=19, rng=0)  # compiles what the rows above did not
    community_test(small, small_label, 199)
    community_test(large, label, 24)
    tracemalloc.start()
    gn.Cycle(4)(large)
    print(f"\n`Cycle`, k=4, {label}, takes {tracemalloc.get_traced_memory()[1] / 1e9:.2f} GB.")


if __name__ == "__main__":
    main()
