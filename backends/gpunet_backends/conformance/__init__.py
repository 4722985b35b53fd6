"""One suite that holds every backend to the portable primitives.

Each module of this package has ``CHECKS``: a name for each case, and a function of the backend
that raises `AssertionError` where it departs from `REFERENCE`.
"""

import importlib
import pkgutil
from collections.abc import Callable

import array_api_compat.numpy

from gpunet_backends.backend import Backend

REFERENCE = Backend("portable", array_api_compat.numpy)
"""The portable primitives on NumPy."""


def checks() -> dict[str, Callable[[Backend], None]]:
    """Every case of the suite, by name."""
    found: dict[str, Callable[[Backend], None]] = {}
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        found |= importlib.import_module(module.name).CHECKS
    return found
