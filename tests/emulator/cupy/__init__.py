"""A stand-in for CuPy that runs gpunet's CUDA kernels on the CPU: ``pytest --emulate-gpu``.

It checks what kernels and their launchers compute, and says nothing of their speed.
"""

import sys
import types

import numpy as np

from cupy import cuda
from cupy.arrays import array, asarray, asnumpy, empty, empty_like, ndarray, on_device
from cupy.cuda import get_default_memory_pool
from cupy.kernels import RawKernel


def _adapted(module):
    """NumPy's names, with its functions made to take and give device arrays."""
    names = {name: getattr(module, name) for name in module.__all__ if not name.startswith("_")}
    return {
        name: on_device(value) if callable(value) and not isinstance(value, type) else value
        for name, value in names.items()
        if not isinstance(value, types.ModuleType)
    }


sys.modules["cupy.cuda.device"] = cuda
for _module in np.linalg, np.fft:
    _name = _module.__name__.replace("numpy", __name__)
    sys.modules[_name] = globals()[_name.rpartition(".")[2]] = types.ModuleType(_name)
    vars(sys.modules[_name]).update(_adapted(_module))

__all__ = [
    "RawKernel",
    "array",
    "asarray",
    "asnumpy",
    "cuda",
    "empty",
    "empty_like",
    "get_default_memory_pool",
    "ndarray",
]
globals().update(_functions := {k: v for k, v in _adapted(np).items() if k not in __all__})
__all__ += _functions
