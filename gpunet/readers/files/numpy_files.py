"""NumPy's .npy and .npz files, and SciPy's sparse .npz. Nothing is ever unpickled."""

import math
import zipfile
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from gpunet.readers.messages import parsing
from gpunet.readers.objects.ndarrays import could_be_network, from_array
from gpunet.readers.options import Options, choose_part
from gpunet.readers.records import Record
from gpunet.readers.sizes import check_size


def read_npy(file: IO[bytes], options: Options) -> Record:
    """The array in a .npy file."""
    return from_array(_load(file), options, owned=True)


def read_npz(file: IO[bytes], options: Options) -> Record:
    """The sparse matrix in a .npz file, or its one square array."""
    shapes = {}
    with parsing("NumPy"), zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                shapes[name.removesuffix(".npy")] = _header(member)[0]
    if {"format", "shape", "data"} <= shapes.keys():
        return from_array(_load_sparse(file, shapes), options, owned=True)
    names = [name for name, shape in shapes.items() if could_be_network(shape, options)]
    name = choose_part(names, "square array", options)
    with zipfile.ZipFile(file) as archive, archive.open(f"{name}.npy") as member:
        return from_array(_load(member), options, f"array {name!r}", owned=True)


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    read = npy.read_array_header_1_0 if npy.read_magic(file)[0] == 1 else npy.read_array_header_2_0
    shape, _, dtype = read(file)
    return shape, dtype


def _load(file: IO[bytes]) -> Any:
    with parsing("NumPy"):
        shape, dtype = _header(file)
    if dtype.kind not in "biuf":
        raise ValueError(
            f"the array holds {dtype} values, and pickled objects are never loaded: "
            "save real numbers, and a sparse matrix with scipy.sparse.save_npz"
        )
    check_size(math.prod(shape), "stored numbers")
    with parsing("NumPy"):
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)


def _load_sparse(file: IO[bytes], shapes: dict[str, tuple[int, ...]]) -> Any:
    from scipy.sparse import load_npz

    check_size(max(map(math.prod, shapes.values())), "stored numbers")
    with parsing("SciPy sparse"):
        file.seek(0)
        return load_npz(file)
