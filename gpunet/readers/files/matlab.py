"""MATLAB's .mat files: versions 4 to 7 through SciPy, and 7.3, which is HDF5, through h5py."""

import math
from collections.abc import Iterator, Mapping
from typing import IO, Any

import numpy as np

from gpunet.readers.files.matlab_sizes import declared_sizes
from gpunet.readers.messages import parsing
from gpunet.readers.objects.ndarrays import could_be_network, from_array
from gpunet.readers.options import Options, choose_part
from gpunet.readers.records import Record
from gpunet.readers.sizes import check_size


def read_mat(file: Any, options: Options) -> Record:
    """The one square variable, or field of a struct, in a file of version 4 to 7."""
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import varmats_from_mat

    with parsing("MATLAB"), np.errstate(all="raise"):
        listing = whosmat(file)
        # SciPy only warns of this damage, and carries on.
        if len({name for name, *_ in listing}) < len(listing):
            raise ValueError("two variables have one name")
    wanted = [x for x in listing if x[2] == "struct" or could_be_network(x[1], options)]
    # With nothing wanted, load all the same: a file that is cut short should say so.
    wanted = wanted or listing
    for _, shape, kind in wanted:
        check_size(max(shape, default=0) if could_be_network(shape, options) else 0, "nodes")
        check_size(0 if kind in ("sparse", "logical") else math.prod(shape), "stored numbers")
    if nested := {name for name, _, kind in wanted if kind in ("struct", "cell", "object")}:
        with parsing("MATLAB"):
            variables = [variable for name, variable in varmats_from_mat(file) if name in nested]
            sizes = {size for variable in variables for size in declared_sizes(variable)}
        for size in sizes:
            check_size(*size)
    with parsing("MATLAB"), np.errstate(all="raise"):
        file.seek(0)
        names = [name for name, *_ in wanted] or None
        loaded = loadmat(file, variable_names=names, simplify_cells=True, spmatrix=False)
        if any(isinstance(x, str) and x.startswith("Read error") for x in loaded.values()):
            raise ValueError("a variable cannot be read")
    found = {name: x for name, x in _arrays(loaded) if could_be_network(x.shape, options)}
    name = choose_part(list(found), "square variable", options)
    return from_array(found[name], options, f"variable {name!r}", owned=True)


def read_hdf5(file: IO[bytes], options: Options) -> Record:
    """The one square variable, or field of a struct, in a file of version 7.3."""
    try:
        import h5py
    except ImportError:
        raise ValueError(
            "MATLAB 7.3 files need h5py: run pip install h5py, or save with '-v7' in MATLAB"
        ) from None

    found: dict[str, tuple[Any, tuple[int, ...]]] = {}

    def consider(path: str, item: Any) -> None:
        shape: tuple[int, ...]
        if "MATLAB_sparse" in item.attrs:
            shape = int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1
        elif isinstance(item, h5py.Dataset) and item.attrs.get("MATLAB_class") != b"char":
            shape = item.shape if item.dtype.kind in "biuf" else ()
        else:
            return
        if not path.startswith("#") and could_be_network(shape, options):
            found[path.replace("/", ".")] = item, shape

    with parsing("MATLAB 7.3"):
        store = h5py.File(file)
    with store:
        with parsing("MATLAB 7.3"):
            store.visititems(consider)
        name = choose_part(list(found), "square variable", options)
        item, shape = found[name]
        check_size(max(shape), "nodes")
        dense = isinstance(item, h5py.Dataset)
        check_size(item.size if dense else len(item.get("data", ())), "stored numbers")
        with parsing("MATLAB 7.3"):
            # MATLAB stores columns where HDF5 expects rows.
            array = item[()].T if dense and "MATLAB_class" in item.attrs else _stored(item, shape)
    return from_array(array, options, f"variable {name!r}", owned=True)


def _stored(item: Any, shape: tuple[int, ...]) -> Any:
    if "MATLAB_sparse" not in item.attrs:
        return item[()]
    from scipy.sparse import csc_array

    data, rows, starts = (np.asarray(item.get(key, ())) for key in ("data", "ir", "jc"))
    return csc_array((data, rows.astype(np.int64), starts.astype(np.int64)), (shape[0], shape[1]))


def _arrays(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in variables.items():
        if isinstance(value, Mapping):
            yield from _arrays(value, f"{prefix}{name}.")
        elif hasattr(value, "dtype") and value.dtype.kind in "biufc":
            yield prefix + name, value
