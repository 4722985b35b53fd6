"""Whole processes, from start to exit, and large sparse networks.

python benchmarks/commands.py [NETWORK_FILE]
"""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from scipy import sparse, stats
from timing import elapsed, median_seconds

import gpunet as gn


def python(*arguments, **variables):
    command = [sys.executable, *map(str, arguments)]
    return lambda: subprocess.run(
        command, env=os.environ | variables, check=True, capture_output=True
    )


def saved(path, n):
    model = gn.WSBM(n, stats.lognorm(1, scale=1.1), stats.lognorm(1))
    np.save(path, model.sample(1, rng=0).weights[0])
    return path


def with_hubs(n=10**5, edges=1_160_000):
    """Repeated pairs merge, which leaves about a million edges."""
    rng = np.random.default_rng(0)
    reach = 1 + rng.pareto(1.2, n)
    ends = rng.choice(n, (2, edges), p=reach / reach.sum())
    half = sparse.csr_array((rng.exponential(size=edges), ends), (n, n))
    return half + half.T


def row(work, seconds):
    print(f"| {work} | {seconds:.3g} |", flush=True)


def main():
    print("| Work | Seconds |\n| --- | --- |")
    row("`import gpunet`", median_seconds(python("-c", "import gpunet")))
    row("`gpunet --help`", median_seconds(python("-m", "gpunet", "--help")))
    with tempfile.TemporaryDirectory() as folder:
        small = sys.argv[1] if sys.argv[1:] else saved(Path(folder, "small.npy"), 145)
        test = "-m", "gpunet", "test"
        row(
            "`gpunet test`, nothing compiled", elapsed(python(*test, small, NUMBA_CACHE_DIR=folder))
        )
        row("`gpunet test`", median_seconds(python(*test, small), 3))
        row("`gpunet test`, n=2000", elapsed(python(*test, saved(Path(folder, "large.npy"), 2000))))
        row("`gpunet reproduce`", elapsed(python("-m", "gpunet", "reproduce", "--out", folder)))

    a = with_hubs()
    label = f"sparse, {a.shape[0]:,} nodes, {a.nnz // 2:,} edges"
    tracemalloc.start()
    gn.Cycle(4)(a)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    both = median_seconds(lambda: (gn.Cycle(3)(a), gn.Cycle(4)(a)), 3)
    row(f"{label}: k=3 and k=4, in {peak / 1e9:.2f} GB", both)
    row("the same: `Spectral`", median_seconds(lambda: gn.Spectral()(a), 1))
    row("the same: `community_test`", elapsed(lambda: gn.community_test(a, rng=0)))


if __name__ == "__main__":
    main()
