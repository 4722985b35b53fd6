"""R's .rds and .RData files. rdata parses them into a tree, of which nothing is evaluated."""

import math
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from typing import IO, Any

import numpy as np

from gpunet.readers.decoding import as_text
from gpunet.readers.messages import parsing
from gpunet.readers.objects.frames import from_columns
from gpunet.readers.objects.ndarrays import could_be_network, from_array
from gpunet.readers.options import Options, choose_among
from gpunet.readers.records import Record
from gpunet.readers.sizes import check_size

# How ASCII, UTF-8 and other strings begin, and NULL.
_STRINGS = b"\0\x04\0\x09", b"\0\0\x80\x09", b"\0\0\0\x09\0\0\0", b"\0\0\0\xfe"
_EXPORTS = {
    "igraph": 'write_graph(g, "network.graphml", "graphml")',
    "network": 'saveRDS(as.sociomatrix(g, "weight"), "network.rds")',
}
_ALONE = 'in R, save the matrix or data frame alone, with saveRDS(x, "network.rds")'


class _Object:
    """A value of R, with its attributes."""

    def __init__(self, node: Any) -> None:
        self.node = node.referenced_object or node
        self.type = self.node.info.type.name
        self.attributes = dict(_pairs(self.node.attributes))
        self.classes: list[str] = self.vector("class") or []

    def vector(self, attribute: str) -> Any:
        """The values of an attribute, or None if there is none."""
        return self.attributes[attribute].values() if attribute in self.attributes else None

    def values(self) -> Any:
        """A list of texts or objects, or an array of numbers with NaN for NA."""
        value = self.node.value
        if self.type == "STR":
            return list(map(_text, value))
        if self.type == "VEC":
            return list(map(_Object, value))
        if "factor" in self.classes:
            levels = [None, *self.vector("levels")]
            return [levels[code] for code in np.ma.filled(value, 0).tolist()]
        if self.type == "REAL":  # Arithmetic on R's own NaN for NA would warn.
            return np.where(np.isnan(value), np.nan, value)
        return np.ma.filled(value.astype(float), np.nan) if np.ma.is_masked(value) else value

    def shape(self) -> tuple[int, ...]:
        """The dimensions of a matrix, dense or sparse, or of an array."""
        sizes = self.vector("Dim" if self.type == "S4" else "dim")
        return () if sizes is None else tuple(map(int, sizes))


def read_r(file: IO[bytes], options: Options) -> Record:
    """The one matrix or data frame in a file, which may be in a list."""
    if not find_spec("rdata"):
        raise ValueError('reading R\'s files takes an extra: pip install "gpunet[r]"')
    with parsing("R", unsupported=_ALONE):
        root = _parse(file.read())
        named = _pairs(root) if root.info.type.name == "LIST" else [("", _Object(root))]
        found = [table for name, item in named for table in _tables(name, item)]
    # A rectangle is offered only if nothing else is, so that it can be refused for what it is.
    likely = [
        (name, x)
        for name, x in found
        if x.type == "STR" or not x.shape() or could_be_network(x.shape(), options)
    ]
    item = choose_among(likely or found, "matrix or data frame", options)
    if kind := next((kind for kind in _EXPORTS if kind in item.classes), None):
        raise ValueError(f"this is R's class {kind!r}: in R, save it with {_EXPORTS[kind]}")
    check_size(max(item.shape(), default=0), "nodes")
    with parsing("R"):
        if "data.frame" in item.classes:
            return _frame(item)
        values, rows, columns = _matrix(item)
        if item.type == "STR":
            return from_columns(list(values.T), columns)
    return from_array(values, options, owned=True, labels=(rows, columns))


def _parse(data: bytes) -> Any:
    from rdata.parser import DEFAULT_ALTREP_MAP, parse_data

    expanded = 0

    def expand(name: bytes, state: Any) -> Any:
        """R stores 1:n as three numbers, and as.character of it as no more."""
        nonlocal expanded
        if name.startswith(b"compact"):
            expanded += max(int(state.value[0]), 0)
            check_size(expanded, "cells")
        elif name == b"deferred_string":
            check_size(len(state.value[0].value), "strings")
        return DEFAULT_ALTREP_MAP[name](state)

    check_size(sum(map(data.count, _STRINGS)), "strings")
    constructors = {name: partial(expand, name) for name in DEFAULT_ALTREP_MAP}
    # Past its signature, a workspace is a list like any other.
    data = data[5:] if data.startswith(b"RD") else data
    return parse_data(data, altrep_constructor_dict=constructors, extension=".rds").object


def _pairs(node: Any) -> Iterator[tuple[str, _Object]]:
    while node is not None and node.info.type.name == "LIST":
        yield _text((node.tag.referenced_object or node.tag).value) or "", _Object(node.value[0])
        node = node.value[1]


def _text(string: Any) -> str | None:
    return None if string.value is None else as_text(string.value)


def _tables(name: str, item: _Object) -> Iterator[tuple[str, _Object]]:
    if len(item.shape()) > 1 or {"data.frame", "dist", *_EXPORTS} & set(item.classes):
        yield name, item
    elif item.type == "VEC":
        keys = item.vector("names")
        for at, inner in enumerate(item.values()):
            key = (keys and keys[at]) or str(at + 1)
            yield from _tables(f"{name}${key}" if name else key, inner)


def _frame(frame: _Object) -> Record:
    header, columns = frame.vector("names"), [column.values() for column in frame.values()]
    if len(set(map(len, columns))) > 1:
        raise ValueError("a column is itself a table")
    if isinstance(rows := frame.vector("row.names"), list):  # Otherwise they are row numbers.
        header, columns = ["", *header], [rows, *columns]
    return from_columns(columns, header)


def _matrix(item: _Object) -> tuple[Any, Any, Any]:
    """A matrix of base R or of the package Matrix, or a dist; and its rows' and columns' names."""
    if "dist" in item.classes:
        from scipy.spatial.distance import squareform

        return squareform(item.values()), item.vector("Labels"), item.vector("Labels")
    names = item.vector("Dimnames" if item.type == "S4" else "dimnames")
    rows, columns = [side.values() for side in names[:2]] if names else (None, None)
    if item.type != "S4":
        kind = object if item.type == "STR" else None
        return np.asarray(item.values(), kind).reshape(item.shape(), order="F"), rows, columns

    from scipy import sparse

    # The class is spelt as in dsCMatrix: the kind of number, the structure, and the storage.
    structure, storage = item.classes[0][1], item.classes[0][2]
    i, j, starts, x = map(item.vector, "ijpx")
    x = np.ones(len(j if i is None else i)) if x is None else x.astype(float)
    shape: Any = item.shape()
    values: Any
    if storage in "CR":
        form: Any = sparse.csc_array if storage == "C" else sparse.csr_array
        values = form((x, i if storage == "C" else j, starts), shape)
        values.check_format(full_check=True)
    elif storage == "T":
        values = sparse.coo_array((x, (i, j)), shape)
    elif len(x) < shape[0] * shape[1]:  # A triangle, packed by columns.
        is_upper = item.vector("uplo") == ["U"]
        across, down = (np.tril_indices if is_upper else np.triu_indices)(math.isqrt(2 * len(x)))
        values = sparse.coo_array((x, (down, across)), shape)
    else:
        values = sparse.coo_array(x.reshape(shape, order="F"))
    if structure in "stop":  # Only one triangle counts.
        half = sparse.triu(values) if item.vector("uplo") == ["U"] else sparse.tril(values)
        values = (
            half if structure == "t" else half + sparse.triu(half, 1).T + sparse.tril(half, -1).T
        )
    return values, rows, columns
