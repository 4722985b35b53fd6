"""The parts of sources that no seed changes, such as tables, which stay on the GPU."""

from collections.abc import Callable
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from gpunet_backends import lookups
from gpunet_backends.backend import Array
from gpunet_backends.cuda.launch import struct
from gpunet_backends.portable.counts import EXPANSION
from gpunet_backends.portable.nodes import Labelling, Means
from gpunet_backends.portable.sources import Shuffled
from gpunet_backends.portable.tables import Tables

NULL = np.uint64(0)


class Part(NamedTuple):
    """Fields of a source's struct that do not depend on the seed, so are uploaded once."""

    fields: tuple[Array, ...]
    arrays: list[Array]  # what the fields point to


NO_LOOKUP = Part((struct(NULL, np.zeros(2, np.uint32)),), [])

# Kernels hold bare pointers into these arrays, so they live exactly as long as their owner.
_parts: WeakKeyDictionary[Any, dict[tuple[Any, ...], Part]] = WeakKeyDictionary()


def uploaded(build: Callable[..., Part], owner: Any, *options: bool) -> Part:
    """``build(owner, *options)``, made once for each GPU."""
    import cupy

    known, key = _parts.setdefault(owner, {}), (build, cupy.cuda.Device().id, *options)
    if key not in known:
        part = build(owner, *options)
        cupy.cuda.get_current_stream().synchronize()  # other streams will read these arrays
        known.setdefault(key, part)
    return known[key]


def _upload(values: Array) -> Array:
    import cupy

    return cupy.asarray(values)


def values_part(source: Shuffled, exact: bool) -> Part:
    """The values that a shuffle deals."""
    values = _upload(source.values if exact else source.single_values)
    return Part((values,), [values])


def labels_part(labelling: Labelling) -> Part:
    """The fields of ``Drawn`` that give labels."""
    given = np.pad(labelling.given, (0, -len(labelling.given) % 16))
    arrays = [_upload(given), _upload(labelling.cuts)]
    return Part((*arrays, np.uint32(len(labelling.cuts))), arrays)


def lookup_part(tables: Tables, exact: bool) -> Part:
    """The struct ``Dyadic``, ``Binary`` or ``Searched``."""
    match (lookups.exact_lookup if exact else lookups.fast_lookup)(tables):
        case lookups.Dyadic(cubics):
            both = np.resize(cubics, (2, *cubics.shape[1:]))  # a lone table serves twice
            copies, arrays = 16 // cubics.shape[3], [_upload(both)]
            masks = np.array([copies - 1, 0x2000 - 16 * copies], np.uint32)
            return Part((struct(*arrays, masks),), arrays)
        case lookups.Binary(cuts, values):
            return Part((struct(2 * cuts, values),), [])
        case lookups.Searched(shift, guide, starts, cubics):
            arrays = [_upload(guide), _upload(starts), _upload(cubics)]
            flags = np.array([shift, not cubics[:, 1:].any()], np.uint32)
            return Part((struct(*arrays, flags),), arrays)


def choice_part(labelling: Labelling) -> Part:
    """The table for each two labels."""
    choice = _upload(labelling.tables)
    return Part((choice,), [choice])


def _precise(tables: object) -> Part:
    """The struct ``Precise``, which is null for anything but tables."""
    if not isinstance(tables, Tables):
        return Part((struct(NULL, NULL, NULL, np.zeros(2, np.uint32)),), [])
    return uploaded(lookup_part, tables, True)


def any_tables_part(tables: Tables, exact: bool) -> Part:
    """The struct ``AnyTables``."""
    lookup, precise = None if exact else lookups.fast_lookup(tables), _precise(tables)
    if not isinstance(lookup, lookups.Dyadic):
        return Part((struct(*precise.fields, NULL, np.uint32(0)),), precise.arrays)
    cubics, shift = _upload(lookup.cubics), np.uint32(lookup.shift)
    return Part((struct(*precise.fields, cubics, shift),), [cubics, *precise.arrays])


def means_part(means: Means) -> Part:
    """The fields of ``Varied`` that give means."""
    fixed = np.empty(0) if isinstance(means.strengths, Tables) else means.strengths
    arrays = [_upload(values) for values in (means.blocks, fixed, EXPANSION)]
    tables = (*_precise(means.strengths).fields, *_precise(means.mixing).fields)
    return Part((*tables, *arrays), arrays)
