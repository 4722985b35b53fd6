"""Every benchmark, each beside its peers, as one Markdown report.

python benchmarks/run.py cpu [--graspologic PYTHON] [--network FILE]
python benchmarks/run.py gpu        # needs PyTorch and JAX
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=("cpu", "gpu"))
    parser.add_argument("--graspologic", metavar="PYTHON", help="a Python that has graspologic")
    parser.add_argument("--network", metavar="FILE", help="a file of about 150 nodes to test")
    args = parser.parse_args()
    scripts = {
        "cpu": [
            ["cpu.py"],
            ["samplers.py", args.graspologic],
            ["large.py", "numpy"],
            ["alignment.py", "numpy"],
            ["reading.py"],
            ["studies.py"],
            ["commands.py", args.network],
        ],
        "gpu": [["gpu.py"], ["large.py", "cupy"], ["alignment.py", "cupy"]],
    }
    # Settings that pin OpenBLAS to older kernels would slow gpunet and its peers alike.
    pins = "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"
    variables = {name: value for name, value in os.environ.items() if name not in pins}
    variables["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    for script, *arguments in scripts[args.device]:
        print(f"\n## {script}\n", flush=True)
        command = [sys.executable, Path(__file__).with_name(script), *filter(None, arguments)]
        subprocess.run(command, env=variables, check=True)


if __name__ == "__main__":
    main()
