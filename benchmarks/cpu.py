"""Replicates per second on the CPU, beside a plain NumPy loop on as many cores.

python benchmarks/cpu.py [k=3:normal:200 ...]
"""

import math
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits
from timing import HEADINGS, median_seconds, report
from workloads import Work

import gpunet as gn

DEFAULT = [
    *(f"k=3:normal:{n}" for n in (13, 50, 77, 145, 200, 449, 513, 1000, 1500)),
    *(f"{t}:normal:{n}" for t in ("k=4", "spectral") for n in (50, 200, 1000)),
    *(f"k=3:{law}:200" for law in ("gamma", "poisson", "zero-inflated")),
    *(f"{t}:normal:200" for t in ("T1,T2,T", "dichotomised", "own transform")),
    *("k=3:shuffle:145", "k=3:normal:200:float64", "k=3:normal:145:500"),
]


def numpy_loop(work, count):
    rng, n = np.random.default_rng(), work.n
    i, j = np.triu_indices(n, 1)
    fixed, b = rng.standard_normal(len(i)), np.zeros((n, n))

    def draw():
        if work.law == "shuffle":
            return rng.permutation(fixed)
        labels = rng.choice([-0.1, 0.1], n)
        shift = labels[i] * labels[j]
        if work.law == "normal":
            return rng.standard_normal(len(i)) + shift
        if work.law == "zero-inflated":
            return rng.standard_exponential(len(i)) * (rng.random(len(i)) > 0.7 - shift)
        return rng.gamma(1.35 + shift) if work.law == "gamma" else rng.poisson(3 + shift)

    def statistic(x):
        b[i, j] = b[j, i] = (x - x.mean()) / x.std()
        if work.statistic == "spectral":
            return np.linalg.eigvalsh(b)[-1]
        square = b @ b.T  # NumPy sends this form to BLAS's symmetric product, half the work
        if work.statistic != "k=4":
            return np.vdot(square, b) / 6 / math.sqrt(math.comb(n, 3))
        energies, b2 = square.diagonal(), b * b
        return (np.vdot(square, square) - 2 * energies @ energies + np.vdot(b2, b2)) / 8

    for _ in range(count):
        x = draw()
        if work.statistic == "T1,T2,T":
            statistic(x * x), statistic(x + x * x)
        if work.statistic == "own transform":
            x = abs(x) ** 0.5
        statistic(x > 0.5 if work.statistic == "dichotomised" else x)


def on_each_core(pool, cores, work, count):
    list(pool.map(numpy_loop, [work] * cores, [-(-count // cores)] * cores))


def product_ceiling(dtype, n=2048):
    """Operations per second of BLAS on a large product, on one core."""
    a = np.random.default_rng(0).standard_normal((n, n), dtype)
    with threadpool_limits(1):
        return 2 * n**3 / median_seconds(lambda: a @ a)


def main():
    most = gn.get_backend("numpy").workers
    ceilings = {"fast": product_ceiling(np.float32), "float64": product_ceiling(np.float64)}
    print(f"{most} cores", *(f"{c / 1e9:.0f} GFLOP/s each" for c in ceilings.values()), sep="; ")
    print(HEADINGS)
    with ProcessPoolExecutor(most, initializer=threadpool_limits, initargs=(1,)) as pool:
        for work in map(Work.parse, sys.argv[1:] or DEFAULT):
            for cores in sorted({1, most}):
                os.environ["GPUNET_THREADS"] = str(cores)
                with threadpool_limits(cores):
                    ours = work.rate(work.gpunet("numpy"), 1, cores)
                theirs = work.rate(partial(on_each_core, pool, cores, work), 0.5, cores)
                share = ours * work.operations / (cores * ceilings[work.precision])
                report(f"{work}, {cores} core{'s' * (cores > 1)}", ours, {"NumPy": theirs}, share)


if __name__ == "__main__":
    main()
