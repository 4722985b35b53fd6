"""Networks per second from gpunet's samplers and graspologic's, on one core.

    python benchmarks/samplers.py [PYTHON]

graspologic needs an older NumPy, so give the Python of an environment that has it.
"""

import json
import os
import subprocess
import sys

import numpy as np
from timing import HEADINGS, rate, report

SIZES = 50, 200, 1000


def graspologic_rates(n):
    from graspologic.simulations import er_corr, sbm

    laws = [[np.random.default_rng().normal] * 2] * 2
    shifts = [[{"loc": 0.1}, {"loc": -0.1}], [{"loc": -0.1}, {"loc": 0.1}]]
    draws = (
        lambda: sbm([n // 2] * 2, np.ones((2, 2)), wt=laws, wtargs=shifts),
        lambda: er_corr(n, 0.3, 0.5),
    )
    return [rate(lambda count, draw=draw: [draw() is None for _ in range(count)]) for draw in draws]


def gpunet_rates(n):
    from scipy import stats

    import gpunet as gn

    models = (
        gn.WSBM(n, stats.norm(0.1), stats.norm(-0.1)),
        gn.CorrelatedBernoulli(np.full((n, n), 0.3), 0.5),
    )
    return [rate(lambda count, model=model: model.sample(count, rng=0), 0.1) for model in models]


def main():
    if sys.argv[1:] == ["--peer"]:
        print(json.dumps([graspologic_rates(n) for n in SIZES]))
        return
    os.environ["GPUNET_THREADS"] = "1"
    theirs = (
        json.loads(subprocess.check_output([sys.argv[1], __file__, "--peer"]))
        if sys.argv[1:]
        else None
    )
    print(HEADINGS)
    for row, n in enumerate(SIZES):
        for column, (name, ours) in enumerate(zip(("WSBM", "pair"), gpunet_rates(n), strict=True)):
            report(
                f"sample, {name}, n={n}",
                ours,
                {"graspologic": theirs[row][column]} if theirs else {},
            )


if __name__ == "__main__":
    main()
