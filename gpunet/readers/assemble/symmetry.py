"""Make a matrix symmetric where that changes no answer, or as the user says."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpunet.aliases import Floats
from gpunet.network import counted
from gpunet.readers.reading import Reading, option
from gpunet.readers.records import pair
from gpunet.readers.threads import in_threads

_BAND = 64  # Rows that are compared with their columns at a time, within the cache.


def symmetric(values: Any, nodes: Sequence[str], directed: bool | None, reading: Reading) -> Any:
    """The undirected weights of a dense or sparse matrix with a zero diagonal."""
    if reading.symmetrize and directed is not False:
        reading.changes.append(f"took the {reading.symmetrize} of each pair's two directions")
        return _combined(values, reading.symmetrize)
    if is_symmetric(values):
        return values
    unequal = (values != values.T).sum() // 2
    rows, columns = values.nonzero()
    if not directed and ((rows < columns).all() or (rows > columns).all()):
        reading.changes.append("mirrored the one triangle that was filled in")
        return _combined(values, "sum")
    forth, back = values[rows, columns], values[columns, rows]
    differ = np.flatnonzero(~equal_but_for_rounding(forth, back, forth))
    if not differ.size:
        reading.changes.append(f"averaged {counted(unequal, 'pair')} that differed by rounding")
        return _combined(values, "mean")
    first = differ[0]
    raise ValueError(
        f"the network is directed or asymmetric: the two directions of {counted(unequal, 'pair')} "
        f"differ, as for {pair(nodes, rows[first], columns[first])} with {forth[first]:g} and "
        f"{back[first]:g}; combine them with {option('symmetrize')}"
    )


def equal_but_for_rounding(a: Floats, b: Floats, weights: Floats) -> NDArray[np.bool_]:
    """Whether `a` and `b` differ by a last digit, or by too little to matter among `weights`."""
    if np.array_equal(a, b):
        return np.ones(len(a), bool)
    with np.errstate(over="ignore"):
        negligible = 1e-3 * min(np.median(np.abs(weights)), weights.std())
    close = np.abs(a - b) <= np.maximum(1e-6 * np.abs(a), negligible)
    # Counts are never rounded, however large they are.
    counts = (a == np.rint(a)) & (b == np.rint(b))
    return np.asarray(np.where(counts, a == b, close), bool)


def is_symmetric(values: Any) -> bool:
    """Whether a dense matrix, or a CSR one with sorted rows, is exactly its own transpose."""
    if not isinstance(values, np.ndarray):
        other = values.tocsc()  # Its arrays are those of the transpose.
        return all(
            np.array_equal(getattr(values, a), getattr(other, a))
            for a in ("indptr", "indices", "data")
        )

    def mirrors(top: int) -> bool:
        return np.array_equal(values[top : top + _BAND, top:].T, values[top:, top : top + _BAND])

    return all(in_threads(mirrors, range(0, len(values), _BAND), values.size // 10))


def _combined(values: Any, rule: str) -> Any:
    if rule in ("sum", "mean"):
        return (values + values.T) * (0.5 if rule == "mean" else 1)
    if isinstance(values, np.ndarray):
        return (np.maximum if rule == "max" else np.minimum)(values, values.T)
    return values.maximum(values.T) if rule == "max" else values.minimum(values.T)
