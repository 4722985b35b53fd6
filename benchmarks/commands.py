"""Whole processes, from start to exit.

python benchmarks/commands.py [numpy | cupy] [NETWORK_FILE]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats
from timing import elapsed, report, table, warm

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


def main(backend="numpy", small=None):
    table(f"Commands, on the {backend} backend")
    os.environ["GPUNET_BACKEND"] = backend
    report("`import gpunet`", warm(python("-c", "import gpunet")))
    report("`gpunet --help`", warm(python("-m", "gpunet", "--help")))
    with tempfile.TemporaryDirectory() as folder:
        small, large = small or saved(Path(folder, "small.npy"), 145), Path(folder, "large.npy")
        test, empty = (
            ("-m", "gpunet", "test"),
            {"NUMBA_CACHE_DIR": folder, "CUPY_CACHE_DIR": folder},
        )
        report("`gpunet test`, nothing compiled", elapsed(python(*test, small, **empty)))
        report("`gpunet test`", warm(python(*test, small), budget=3))
        report("`gpunet test`, n=2000", elapsed(python(*test, saved(large, 2000))))
        report("`gpunet reproduce`", elapsed(python("-m", "gpunet", "reproduce", "--out", folder)))


if __name__ == "__main__":
    main(*sys.argv[1:])
