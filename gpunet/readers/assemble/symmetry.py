"""Make a matrix symmetric where that changes no answer, or as the user says."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpunet._core.aliases import Floats
from gpunet._core.text import counted
from gpunet.readers.messages import option
from gpunet.readers.options import Options
from gpunet.readers.records import count_entries, in_one_triangle, pair


def symmetric(values: Any, nodes: Sequence[str], directed: bool | None, options: Options) -> Any:
    """The undirected weights of a dense or sparse matrix with a zero diagonal."""
    if options.symmetrize:
        options.notes.changes.append(f"took the {options.symmetrize} of each pair's two directions")
        return _combined(values, options.symmetrize)
    if not count_entries(values != values.T):
        # Of an array that is stored by columns, the transpose is stored by rows without a copy.
        return values.T if isinstance(values, np.ndarray) and np.isfortran(values) else values
    rows, columns = values.nonzero()
    if not directed and in_one_triangle(rows, columns):
        options.notes.changes.append("mirrored the one triangle that was filled in")
        return _combined(values, "sum")
    forth, back = values[rows, columns], values[columns, rows]
    differ = np.flatnonzero(~equal_but_for_rounding(forth, back, forth))
    is_unequal = (forth != back) & ~(np.isnan(forth) & np.isnan(back))
    if not (unequal := int(np.count_nonzero(is_unequal & ((rows < columns) | (back == 0))))):
        return values
    if not differ.size:
        options.notes.changes.append(
            f"averaged {counted(unequal, 'pair')} that differed by rounding"
        )
        return _combined(values, "mean")
    first = differ[0]
    raise ValueError(
        f"the network is directed or asymmetric: the two directions of {counted(unequal, 'pair')} "
        f"differ, as for {pair(nodes, rows[first], columns[first])} with {forth[first]:g} and "
        f"{back[first]:g}; combine them with {option('symmetrize')}"
    )


def equal_but_for_rounding(a: Floats, b: Floats, weights: Floats) -> NDArray[np.bool_]:
    """Whether `a` and `b` differ by a last digit, or by too little to matter among `weights`."""
    if np.array_equal(a, b, equal_nan=True):
        return np.ones(len(a), bool)
    weights = weights[~np.isnan(weights)]
    with np.errstate(over="ignore"):
        negligible = 1e-3 * min(np.median(np.abs(weights)), weights.std()) if weights.size else 0
    close = np.abs(a - b) <= np.maximum(1e-6 * np.abs(a), negligible)
    # Counts are never rounded, however large they are.
    counts = (a == np.rint(a)) & (b == np.rint(b))
    return np.asarray(np.where(counts, a == b, close) | (np.isnan(a) & np.isnan(b)), bool)


def _combined(values: Any, rule: str) -> Any:
    if rule in ("sum", "mean"):
        return (values + values.T) * (0.5 if rule == "mean" else 1)
    if isinstance(values, np.ndarray):
        return (np.maximum if rule == "max" else np.minimum)(values, values.T)
    # SciPy may drop a NaN here, and zero times NaN brings it back.
    extreme = values.maximum(values.T) if rule == "max" else values.minimum(values.T)
    return extreme + 0 * (values + values.T) if np.isnan(values.data).any() else extreme
