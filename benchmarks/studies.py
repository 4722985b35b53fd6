"""Time studies: their cost beside bare `simulate` calls, Dask's speed-up, and a chunk's cost.

Run ``python benchmarks/studies.py``, on a machine with at least two idle cores.
"""

import argparse
import itertools
import os
import tempfile
import time

import numpy as np
from scipy import stats

import gpunet as gn
from gpunet import balancing
from gpunet.studies.clusters import Cluster
from gpunet.studies.folder import Folder
from gpunet.studies.schedule import Piece
from gpunet.studies.study import read_study

SIZES, STEPS = range(20, 60), np.linspace(0.01, 0.25, 25).tolist()


def wsbm_study(replicates, sizes=SIZES, steps=STEPS):
    model = {"kind": "wsbm", "within": "norm(shift)", "between": "norm(-shift)"}
    grid = {"n": sizes, "shift": steps}
    return {
        "seed": 0,
        "replicates": replicates,
        "statistics": ["Cycle"],
        "model": model,
        "grid": grid,
    }


def wsbm_bare(replicates, backend):
    for seed, (n, shift) in enumerate(itertools.product(SIZES, STEPS)):
        model = gn.WSBM(n, stats.norm(shift), stats.norm(-shift))
        for at, source in enumerate([model, model.pooled, model.pooled]):
            gn.simulate(source, gn.Cycle(), replicates, rng=3 * seed + at, backend=backend)


def pairs_study(replicates):
    model, grid = {"kind": "correlated", "p": 0.3}, {"nodes": SIZES, "rho": STEPS}
    statistics = ["strength", "balanced_strength", "modified_strength"]
    return {
        "seed": 0,
        "replicates": replicates,
        "statistics": statistics,
        "model": model,
        "grid": grid,
    }


def pairs_bare(replicates, backend):
    statistics = [balancing.strength, balancing.balanced_strength, balancing.modified_strength]
    for seed, (nodes, rho) in enumerate(itertools.product(SIZES, STEPS)):
        model = gn.CorrelatedBernoulli(0.3, rho, nodes=nodes)
        gn.simulate(model, statistics, replicates, rng=seed, backend=backend)


def run(study, **options):
    with tempfile.TemporaryDirectory() as out:
        gn.studies.run(study, out, **options)


def timed(clock, function, *arguments, **options):
    start = clock()
    function(*arguments, **options)
    return clock() - start


def overhead(args):
    clock = time.process_time if args.cpu_time else time.perf_counter
    print(
        "| 1,000 cells | replicates | bare calls (s) | study (s) | ratio |\n" + "| --- " * 5 + "|"
    )
    for name, study, bare in ("WSBM", wsbm_study, wsbm_bare), ("pairs", pairs_study, pairs_bare):
        run(study(20) | {"grid": {k: v[:1] for k, v in study(20)["grid"].items()}})
        for replicates in 100, 1000:
            theirs = timed(clock, bare, replicates, args.backend)
            ours = timed(clock, run, study(replicates), backend=args.backend)
            print(f"| {name} | {replicates} | {theirs:.2f} | {ours:.2f} | {ours / theirs:.2f} |")


def scaling(args):
    """Workers of one core each. The times include starting the cluster."""
    os.environ["GPUNET_THREADS"] = "1"
    study = wsbm_study(args.replicates, [60, 80, 100, 120], STEPS[:5])
    one, two = (timed(time.perf_counter, run, study, workers=n, backend="numpy") for n in (1, 2))
    print(f"One Dask worker {one:.1f} s, two {two:.1f} s: {one / two:.2f}×")


def chunk_cost(args):
    """The CPU time of this process, which holds both the scheduler and the client."""
    study = read_study(pairs_study(10**6) | {"grid": {"nodes": [4]}})
    for count, length in (1000, 1), (100, 10**6 // 24):
        chunks = [[Piece(0, at * length, (at + 1) * length)] for at in range(count)]
        with tempfile.TemporaryDirectory() as out, Cluster(2, None) as cluster:
            folder = Folder(out)
            record = folder.open(study, "numpy", 1.0)
            results = cluster.compute(study, record, chunks)
            size, start = len(next(results)[1]), time.process_time()
            for _, contents in results:
                folder.add(contents)
            cost = (time.process_time() - start) / (count - 1)
        print(f"A chunk of {size / 1e3:,.0f} kB costs scheduler and client {1e3 * cost:.1f} ms")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (overhead, scaling, chunk_cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--backend", default="numpy", help="for the overhead")
    parser.add_argument("--cpu-time", action="store_true", help="for the overhead, if busy")
    parser.add_argument("--replicates", type=int, default=100_000, help="for the scaling")
    arguments = parser.parse_args()
    for part in [parts[arguments.only]] if arguments.only else parts.values():
        part(arguments)
