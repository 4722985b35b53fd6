"""Seconds for long cycles and for one large network, in float64, each beside a peer.

python benchmarks/large.py [numpy | cupy]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats
from timing import elapsed, median_seconds, rate

import gpunet as gn


def row(work, ours, peer="", theirs=None):
    beside = f"{peer} {theirs:.3g} | {theirs / ours:.2g}×" if theirs else " | "
    print(f"| {work} | {ours:.3g} | {beside} |", flush=True)


def network(xp, n):
    upper = xp.triu(xp.random.default_rng(n).standard_normal((n, n)), 1)
    return upper + upper.T


def plain_sum(b, k):
    """The usual formulas, in operations that NumPy and PyTorch share."""
    square = b @ b
    if k == 3:
        return float((square * b).sum()) / 6
    return float((square**2).sum() - 2 * (square.diagonal() ** 2).sum() + ((b * b) ** 2).sum()) / 8


def short_cycles(b, peer, peers_b):
    for k in 3, 4:
        theirs = median_seconds(lambda k=k: plain_sum(peers_b, k), 3)
        sums = median_seconds(lambda k=k: float(gn.cycle_sum(b, k, backend=BACKEND)))
        row(f"cycle_sum, k={k}, n={len(b)}", sums, peer, theirs)
        statistic = median_seconds(lambda k=k: float(gn.Cycle(k)(b, backend=BACKEND)))
        row(f"Cycle, k={k}, n={len(b)}", statistic, f"{peer}, the sum alone,", theirs)


def long_cycles(xp, cases):
    for lengths, n in cases:
        b = network(xp, n)
        ours = median_seconds(
            lambda b=b, k=lengths: float(gn.cycle_sum(b, k, backend=BACKEND)[0]), 3
        )
        product = median_seconds(lambda b=b: float((b @ b)[0, 0]))
        print(f"| k={lengths}, n={n} | {ours:.3g} | {ours / product:.3g} matrix products | |")


def replicates(cases):
    for k, n in cases:
        model = gn.WSBM(n, within=stats.norm(0.1), between=stats.norm(-0.1))

        def run(count, model=model, k=k):
            gn.simulate(model, gn.Cycle(k), count, rng=0, backend=BACKEND, precision="float64")

        row(f"a replicate, k={k}, n={n}", 1 / rate(run, 0.2))


def on_the_cpu():
    for n in 700, 4000:
        b = network(np, n)
        short_cycles(b, "NumPy", b)
    long_cycles(np, [([3, 4, 5, 6, 7], 1000), ([8], 200), ([9], 200)])


def on_the_gpu():
    import cupy
    import torch

    for n in 4000, 20_000:
        b = network(cupy, n)
        short_cycles(b, "PyTorch", torch.from_dlpack(b))
    host = b.get()
    theirs = median_seconds(lambda: plain_sum(torch.from_numpy(host).cuda(), 3), 1)
    row(
        "k=3, n=20000, from the host",
        median_seconds(lambda: gn.Cycle()(host), 1),
        "PyTorch",
        theirs,
    )
    del b
    pool = cupy.get_default_memory_pool()
    pool.free_all_blocks()
    pool.set_limit(host.nbytes // 2)
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "large.npy"), host)
        mapped = np.load(path, mmap_mode="r")
        row("the same, mapped, in half its size of GPU memory", elapsed(gn.Cycle(), mapped))
    pool.set_limit(0)
    long_cycles(cupy, [([3, 4, 5, 6, 7], 1000), ([3, 4, 5, 6, 7], 8000), ([8], 200), ([9], 1000)])


if __name__ == "__main__":
    BACKEND = sys.argv[1] if len(sys.argv) > 1 else "numpy"
    print("| Work | Seconds | Peer | Ratio |\n| --- | --- | --- | --- |")
    {"numpy": on_the_cpu, "cupy": on_the_gpu}[BACKEND]()
    replicates([(3, 50), (3, 200), (4, 200), (3, 1000), (5, 200), (7, 200), (8, 50)])
