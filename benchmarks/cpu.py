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
from timing import rate, report
from workloads import Work

import gpunet as gn

DEFAULT = [
    *(f"k=3:normal:{n}" for n in (13, 50, 77, 200, 513, 1000, 1500)),
    *(f"{t}:normal:{n}" for t in ("k=4", "spectral") for n in (50, 200, 1000)),
    *(f"k=3:{law}:200" for law in ("gamma", "poisson", "zero-inflated")),
    *("T1,T2,T:normal:200", "dichotomised:normal:200", "k=3:normal:200:float64"),
    "k=3:shuffle:145",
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
    list(pool.map(numpy_loop, [work] * cores, [count] * cores))


def main():
    most = gn.get_backend("numpy").workers
    print("| Work | gpunet | Peer | Ratio |\n| --- | --- | --- | --- |")
    with ProcessPoolExecutor(most, initializer=threadpool_limits, initargs=(1,)) as pool:
        for work in map(Work.parse, sys.argv[1:] or DEFAULT):
            for cores in sorted({1, most}):
                os.environ["GPUNET_THREADS"] = str(cores)
                with threadpool_limits(cores):
                    ours = rate(work.gpunet("numpy"), start=cores)
                theirs = cores * rate(partial(on_each_core, pool, cores, work))
                report(f"{work}, {cores} core{'s' * (cores > 1)}", ours, {"NumPy": theirs})


if __name__ == "__main__":
    main()
