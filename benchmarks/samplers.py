"""Networks a second from gpunet's samplers and graspologic's, on one core.

    python benchmarks/samplers.py [PYTHON]

graspologic needs an older NumPy, so give the Python of an environment that has it.
"""

import json
import os
import subprocess
import sys

import numpy as np
from timing import per_item, report, table

SIZES = 14, 78, 146, 1500  # even, for equal communities


def graspologic_seconds(n):
    from graspologic.simulations import er_corr, sbm

    laws = [[np.random.default_rng().normal] * 2] * 2
    shifts = [[{"loc": 0.1}, {"loc": -0.1}], [{"loc": -0.1}, {"loc": 0.1}]]
    draws = (
        lambda: sbm([n // 2] * 2, np.ones((2, 2)), wt=laws, wtargs=shifts),
        lambda: er_corr(n, 0.3, 0.5),
    )
    return [
        per_item(lambda count, draw=draw: [draw() is None for _ in range(count)]) for draw in draws
    ]


def gpunet_seconds(n):
    from scipy import stats

    import gpunet as gn

    models = (
        gn.WSBM(n, stats.norm(0.1), stats.norm(-0.1)),
        gn.CorrelatedBernoulli(np.full((n, n), 0.3), 0.5),
    )
    return [
        per_item(lambda count, model=model: model.sample(count, rng=0), 0.1) for model in models
    ]


def main():
    if sys.argv[1:] == ["--peer"]:
        print(json.dumps([graspologic_seconds(n) for n in SIZES]))
        return
    os.environ["GPUNET_THREADS"] = "1"
    from hardware import floor

    command = [*sys.argv[1:], __file__, "--peer"]
    theirs = json.loads(subprocess.check_output(command)) if sys.argv[1:] else None
    table("Samplers, on one core")
    for row, n in enumerate(SIZES):
        for column, ours in enumerate(gpunet_seconds(n)):
            name, size = [("WSBM", 8 * n * n), ("CorrelatedBernoulli", n * n)][column]
            peers = theirs and {"graspologic": theirs[row][column]}
            least = floor("numpy", traffic=size)
            report(f"`{name}.sample`, n={n}", ours, peers, floor=least, rates=True)


if __name__ == "__main__":
    main()
