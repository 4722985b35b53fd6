"""Arrays in memory, dense or sparse, from any library and any device."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gpunet._core.sparse import is_sparse
from gpunet.readers.headings import matching_order
from gpunet.readers.messages import option, parsing, two_mode_error
from gpunet.readers.options import Options
from gpunet.readers.records import Matrix, Record
from gpunet.readers.sizes import check_size

Labels = tuple[Sequence[str] | None, Sequence[str] | None]


def from_array(
    array: Any,
    options: Options,
    weight: str = "matrix entries",
    *,
    owned: bool = False,
    labels: Labels = (None, None),
) -> Record:
    """A copy of a square array; or, if the options say so, the edges in the rows of another.

    An array that the reader has loaded itself is `owned`, and needs no copy. It may have `labels`
    for its rows and for its columns.
    """
    array = _on_host(array)
    if owned and hasattr(array, "check_format"):
        # SciPy trusts the indices, and would write outside its arrays if a file's are damaged.
        with parsing("sparse matrix"):
            array.check_format(full_check=True)
    if array.dtype.kind not in "biuf":
        raise ValueError(
            f"the array holds {array.dtype} values: weights must be real numbers, so convert a "
            "matrix with .astype(float), or rows of named edges with .tolist()"
        )
    if isinstance(array, np.ndarray) and array.ndim > 2:
        array = array.squeeze()
    if (options.layout == "edges" or options.columns) and array.ndim == 2 and not is_sparse(array):
        from gpunet.readers.objects.frames import from_columns  # Arrow is slow to import.

        return from_columns(list(array.T), list(labels[1] or ()) or None)
    if not (is_square(array.shape) or (options.rectangular and array.ndim == 2)):
        if array.ndim == 2 and min(array.shape) > 3:
            raise two_mode_error(*array.shape, may_list_edges=not any(labels))
        raise ValueError(
            f"the array has shape {array.shape}, and a network's matrix is square: take one "
            f"matrix from a stack, or read rows of edges with {option('layout', 'edges')}"
        )
    check_size(max(array.shape), "nodes")
    rows, columns = labels
    if not options.rectangular:
        rows = rows or columns
        if rows and columns and rows != columns:
            if not (order := matching_order(rows, columns)):
                raise two_mode_error(*array.shape)
            array = (array.tocsc() if is_sparse(array) else array)[:, order]
    if isinstance(array, np.ndarray):
        check_size(math.prod(array.shape), "stored numbers")
        values = np.array(array, float, order="C", copy=None if owned else True)
        if np.ma.is_masked(array):
            values[np.ma.getmask(array)] = np.nan
        return Matrix(values, rows, weight, columns=columns)

    from scipy.sparse import csr_array

    sparse = csr_array(array.astype(float, copy=not owned))
    sparse.sum_duplicates()
    return Matrix(sparse, rows, weight, columns=columns)


def is_square(shape: tuple[int, ...]) -> bool:
    """Whether `shape` is that of the matrix of two or more nodes."""
    return len(shape) == 2 and shape[0] == shape[1] > 1


def could_be_network(shape: tuple[int, ...], options: Options) -> bool:
    """Whether a variable of this shape is worth offering, among the others in a file."""
    shape = tuple(size for size in shape if size != 1)
    if len(shape) == 3:  # A stack is refused, but must not leave a lesser variable as the only one.
        return is_square(shape[:2]) or is_square(shape[1:])
    return is_square(shape) or (
        len(shape) == 2 and bool(options.layout or options.columns or options.rectangular)
    )


def plain_tensor(tensor: Any) -> Any:
    """A PyTorch tensor without its gradient; or, if it is sparse, a SciPy array."""
    tensor = tensor.detach() if tensor.requires_grad else tensor
    if "sparse" not in str(tensor.layout):
        return tensor
    from scipy.sparse import coo_array

    tensor = tensor.cpu().to_sparse_coo().coalesce()
    return coo_array((_on_host(tensor.values()), tensor.indices().numpy()), tuple(tensor.shape))


def _on_host(array: Any) -> Any:
    """A NumPy or SciPy array with the same values."""
    library = type(array).__module__.partition(".")[0]
    if library in ("cupy", "cupyx"):
        return array.get()
    if library == "torch":
        array = plain_tensor(array.cpu() if array.is_complex() else array.cpu().double())
    if is_sparse(array) or isinstance(array, np.ma.MaskedArray):
        return array
    array = np.asarray(array) if hasattr(array, "__array__") else np.from_dlpack(array)
    return array.astype(float) if array.dtype.name == "bfloat16" else array
