"""Kernel sources and their variants. Nothing here needs CuPy until a kernel is loaded."""

import functools
import re
from importlib.resources import files
from typing import Any, NamedTuple

OPTIONS = ("--std=c++17",)
_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)


class Kernel(NamedTuple):
    """A function in a file of ``kernels/``, with the macros that select its variant."""

    file: str
    function: str
    macros: tuple[tuple[str, int], ...] = ()
    capability: int = 0
    """The least compute capability that it can be compiled for."""

    def source(self) -> str:
        """The whole text, headers included: CuPy's cache would not notice a changed header."""
        defines = "".join(f"#define {name} {int(value)}\n" for name, value in self.macros)
        return defines + _with_headers(self.file, set())

    def load(self) -> Any:
        """The ``cupy.RawKernel`` for the current GPU, allowed all of its shared memory."""
        import cupy

        return _load(self, cupy.cuda.Device().id)


def _with_headers(file: str, seen: set[str]) -> str:
    if file in seen:
        return ""
    seen.add(file)
    text = (files("gpunet_backends.cuda") / "kernels" / file).read_text(encoding="utf-8")
    return _INCLUDE.sub(lambda match: _with_headers(match[1], seen), text)


@functools.cache
def _load(kernel: Kernel, device: int) -> Any:
    import cupy

    loaded = cupy.RawKernel(kernel.source(), kernel.function, options=OPTIONS)
    most = cupy.cuda.Device(device).attributes["MaxSharedMemoryPerBlockOptin"]
    loaded.max_dynamic_shared_size_bytes = most - loaded.shared_size_bytes
    return loaded
