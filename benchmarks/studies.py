"""Time studies beside the NumPy loop that a user would write, and find what running one costs.

python benchmarks/studies.py [peers] [overhead] [own_code] [scaling] [chunk_cost]

Only the first table has peers. The others compare gpunet with itself, and need two idle cores.
"""

import itertools
import math
import os
import sys
import tempfile
import time
from functools import partial
from unittest import mock

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits
from timing import elapsed, report, table, warm

import gpunet as gn
from gpunet import balancing
from gpunet.studies.clusters import Cluster
from gpunet.studies.folder import Folder
from gpunet.studies.schedule import Piece
from gpunet.studies.study import read_study

SIZES, STEPS = range(20, 60), np.linspace(0.01, 0.25, 25).tolist()
STRENGTHS = ["strength", "balanced_strength", "modified_strength"]
P = 0.3
FOLDERS = tempfile.TemporaryDirectory()  # deleted at exit, which keeps that out of the times


def one_thread():
    return mock.patch.dict(os.environ, GPUNET_THREADS="1")


def run(statistics, model, grid, replicates, **options):
    study = {"seed": 0, "replicates": replicates, "statistics": statistics}
    out = tempfile.mkdtemp(dir=FOLDERS.name)
    return gn.studies.run(study | {"model": model, "grid": grid}, out, backend="numpy", **options)


def wsbm_study(sizes, shifts, replicates, **options):
    model = {"kind": "wsbm", "within": "norm(shift)", "between": "norm(-shift)"}
    return run(["Cycle"], model, {"n": sizes, "shift": shifts}, replicates, **options)


def wsbm_bare(sizes, shifts, replicates):
    for seed, (n, shift) in enumerate(itertools.product(sizes, shifts)):
        model = gn.WSBM(n, stats.norm(shift), stats.norm(-shift))
        for at, source in enumerate([model, model.pooled, model.pooled]):
            gn.simulate(source, gn.Cycle(), replicates, rng=3 * seed + at, backend="numpy")


def wsbm_loop(sizes, shifts, replicates):
    """Each cell's power and size, with a stack of networks at a time."""
    rng, rows = np.random.default_rng(0), []

    def triangles(n, shift, has_communities):
        (i, j), values = np.triu_indices(n, 1), []
        for batch in np.array_split(range(replicates), -(-replicates * n * n // 2**16)):
            if has_communities:
                labels = 2 * rng.integers(2, size=(len(batch), n)) - 1
                signs = labels[:, i] * labels[:, j]
            else:
                signs = 2 * rng.integers(2, size=(len(batch), len(i))) - 1
            x, b = rng.standard_normal(signs.shape) + shift * signs, np.zeros((len(batch), n, n))
            b[:, i, j] = (x - x.mean(1, keepdims=True)) / x.std(1, keepdims=True)
            values.append(np.einsum("rij,rij->r", b @ b, b))
        return abs(np.concatenate(values)) / math.sqrt(math.comb(n, 3))

    for n, shift in itertools.product(sizes, shifts):
        model, null, critical = (triangles(n, shift, own) for own in (True, False, False))
        cut = np.quantile(critical, 0.95)
        rows.append((np.mean(model > cut), np.mean(null > cut)))
    return rows


def pairs_study(sizes, correlations, replicates, statistics=STRENGTHS):
    model, grid = {"kind": "correlated", "p": P}, {"nodes": sizes, "rho": correlations}
    return run(statistics, model, grid, replicates)


def pairs_bare(sizes, correlations, replicates):
    statistics = [getattr(balancing, name) for name in STRENGTHS]
    for seed, (nodes, rho) in enumerate(itertools.product(sizes, correlations)):
        model = gn.CorrelatedBernoulli(P, rho, nodes=nodes)
        gn.simulate(model, statistics, replicates, rng=seed, backend="numpy")


def pairs_loop(sizes, correlations, replicates):
    """The plain strength's bias, variance and MSE, from one uniform number for each pair."""
    rng, rows = np.random.default_rng(0), []
    for nodes, rho in itertools.product(sizes, correlations):
        pairs, alone = math.comb(nodes, 2), (1 - rho) * P * (1 - P)
        u = rng.random((replicates, pairs), np.float32)
        both, x, either = (
            np.count_nonzero(u < cut, 1) / pairs for cut in (P - alone, P, P + alone)
        )
        y = either + both - x
        errors = 1 - (either - both) / (x + y - 2 * x * y) - rho
        rows.append((errors.mean(), errors.var(ddof=1), np.mean(errors**2)))
    return rows


def peers():
    table("Studies on one core, beside a NumPy loop over the same grid")

    def plain_strength(*grid):
        return pairs_study(*grid, statistics=["strength"])

    with one_thread(), threadpool_limits(1):
        for kind, study, loop, grid in [
            ("`WSBM`", wsbm_study, wsbm_loop, (SIZES[::4], STEPS[::5], 100)),
            ("`WSBM`", wsbm_study, wsbm_loop, (SIZES[::4], STEPS[::5], 1000)),
            ("`WSBM`", wsbm_study, wsbm_loop, ([77, 145], STEPS[::5], 1000)),
            ("correlated", plain_strength, pairs_loop, (SIZES, STEPS, 100)),
            ("correlated", plain_strength, pairs_loop, (SIZES, STEPS, 1000)),
        ]:
            sizes, steps, replicates = grid
            work = f"{len(sizes) * len(steps):,} {kind} cells, n={sizes[0]} to {sizes[-1]}"
            ours, theirs = warm(study, *grid), elapsed(loop, *grid)
            report(f"{work}, {replicates:,} replicates", ours, {"NumPy": theirs})


def overhead():
    table("Not against peers: a study beside its own bare `simulate` calls")
    for kind, study, bare, counts in [
        ("`WSBM`", wsbm_study, wsbm_bare, [100]),
        ("correlated", pairs_study, pairs_bare, [100, 1000]),
    ]:
        study(SIZES[:1], STEPS[:1], 100)
        timer = elapsed if study is wsbm_study else partial(warm, budget=2)
        for replicates in counts:
            ours, own = (timer(job, SIZES, STEPS, replicates) for job in (study, bare))
            work = f"1,000 {kind} cells, {replicates:,} replicates"
            report(f"{work}: {ours / own:.2f} times the {own:.3g} s of its bare calls", ours)


@gn.per_network(alternative="greater")
def second_eigenvalue(a):
    degrees = a.sum(axis=1)
    scale = (degrees + degrees.mean()) ** -0.5
    return np.linalg.eigvalsh(scale[:, None] * a * scale)[-2]


def own_code():
    table("Not against peers: a study of a user's statistic, on one core")
    n, chances, replicates = 100, [0.1, 0.12, 0.14, 0.16], 500
    models = [gn.BlockModel(n, [[p, 0.1], [0.1, p]]) for p in chances]
    sources = [own for model in models for own in (model, model.null, model.null)]

    def study():
        model = {"kind": "block", "n": n, "means": "planted(2, p, 0.1)"}
        run([second_eigenvalue], model, {"p": chances}, replicates)

    def simulations():
        for seed, source in enumerate(sources):
            gn.simulate(source, second_eigenvalue, replicates, rng=seed, backend="numpy")

    def calls(networks):
        for a in itertools.chain(*[networks] * len(sources)):
            second_eigenvalue(a)

    jobs = study, simulations, partial(calls, models[0].sample(replicates, rng=0).weights)
    with one_thread(), threadpool_limits(1):  # in turns, of which the first warms up
        ours, simulated, alone = np.median([[*map(elapsed, jobs)] for _ in range(4)][1:], axis=0)
    work = f"{len(models)} cells of {replicates} replicates, n={n}: {ours / simulated:.2f} times"
    report(f"{work} its bare `simulate` calls, {ours / alone:.2f} times the function alone", ours)


def scaling():
    table("Not against peers: Dask workers of one core each, with starting the cluster")
    with one_thread():
        one, two = (
            elapsed(lambda n=n: wsbm_study([60, 80, 100, 120], STEPS[:5], 40_000, workers=n))
            for n in (1, 2)
        )
    report("One worker", one)
    report(f"Two workers: {one / two:.2f} times the speed of one", two)


def chunk_cost():
    table("Not against peers: the CPU time that a chunk costs the scheduler and the client")
    model = {"kind": "correlated", "p": P, "nodes": 4}
    study = read_study({"seed": 0, "replicates": 10**6, "statistics": STRENGTHS, "model": model})
    for count, length in (1000, 1), (100, 10**6 // 24):
        chunks = [[Piece(0, at * length, (at + 1) * length)] for at in range(count)]
        with tempfile.TemporaryDirectory() as out, Cluster(2, None) as cluster:
            folder = Folder(out)
            results = cluster.compute(study, folder.open(study, "numpy", 1.0), chunks)
            size, start = len(next(results)[1]), time.process_time()  # both are in this process
            for _, contents in results:
                folder.add(contents)
            report(f"A chunk of {size / 1e3:,.0f} kB", (time.process_time() - start) / (count - 1))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, overhead, own_code, scaling, chunk_cost)}
    for name in sys.argv[1:] or parts:
        parts[name]()
