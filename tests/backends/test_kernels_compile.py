"""Every CUDA kernel compiles for each generation of GPU, with no GPU at hand."""

import importlib
import pkgutil
import re
from pathlib import Path

import pytest

from gpunet_backends import cuda
from gpunet_backends.cuda.compiler import OPTIONS

MODULES = pkgutil.iter_modules(cuda.__path__, f"{cuda.__name__}.")
KERNELS = [k for m in MODULES for k in getattr(importlib.import_module(m.name), "KERNELS", [])]


def test_every_kernel_in_the_sources_is_listed():
    written = {
        (path.name, function)
        for path in Path(cuda.__file__).with_name("kernels").glob("*.cu")
        for function in re.findall(r"__global__[^{]*?(\b(?!__)\w+)\(", path.read_text("utf-8"))
    }
    assert written == {(kernel.file, kernel.function) for kernel in KERNELS}


VARIANTS = {  # one compilation covers all the kernels of a file
    "-".join([k.file, *(f"{m}={v}" for m, v in k.macros), f"sm_{capability}"]): (k, capability)
    for k in KERNELS
    for capability in (75, 80, 90)
    if capability >= k.capability
}


@pytest.mark.parametrize(("kernel", "capability"), VARIANTS.values(), ids=VARIANTS)
def test_kernel_compiles(kernel, capability):
    nvrtc = pytest.importorskip("cuda.bindings.nvrtc", reason='needs the extra "dev"')
    from cuda.pathfinder import find_nvidia_header_directory

    headers = find_nvidia_header_directory("cudart")
    flags = f"-arch=sm_{capability}", f"-I{headers}", "--Ofast-compile=max"  # thrice as quick
    options = [option.encode() for option in (*OPTIONS, *flags)]
    _, program = nvrtc.nvrtcCreateProgram(kernel.source().encode(), b"kernel.cu", 0, [], [])
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), options)
    log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
    nvrtc.nvrtcGetProgramLog(program, log)
    nvrtc.nvrtcDestroyProgram(program)
    assert status == nvrtc.nvrtcResult.NVRTC_SUCCESS, log.decode()


def test_a_source_holds_all_of_its_own_headers():
    """CuPy keys its cache by the text that it is given, and by the compiler and its headers."""
    included = {found for k in KERNELS for found in re.findall(r"#\s*include\s*(\S+)", k.source())}
    assert included == {"<cuda_fp16.h>"}
