"""Leave one row for each pair of an edge list, where that is no guess or the user says how."""

from typing import Any

import numpy as np

from gpunet._core.text import counted
from gpunet.readers.assemble.symmetry import equal_but_for_rounding
from gpunet.readers.messages import option
from gpunet.readers.options import Options
from gpunet.readers.records import Edges, pair

BOTH_WAYS = "each pair is listed in both directions, and counts once"


def without_duplicates(edges: Edges, ordered: bool, options: Options) -> Edges:
    """Merge the rows of each pair. If pairs are `ordered`, (a, b) and (b, a) are two pairs."""
    first, second = edges.ends(ordered)
    keys = first.astype(np.int64) * len(edges.nodes) + second
    # Each row's pair, and each pair's count of rows.
    _, pairs, rows = np.unique(keys, return_inverse=True, return_counts=True)
    if len(rows) == len(pairs):
        return edges
    weights, forward = edges.weights, edges.sources < edges.targets
    two_way = 2 * np.bincount(pairs, forward) == rows

    if two_way.all():
        forth, back = (
            _merge(np.where(way, weights, 0), pairs, "sum") for way in (forward, ~forward)
        )
        if equal_but_for_rounding(forth, back, weights).all():
            options.notes.changes.append(BOTH_WAYS)
            edges = edges.take(forward)
            return edges if rows.max() == 2 else without_duplicates(edges, ordered, options)

    least, most = _merge(weights, pairs, "min"), _merge(weights, pairs, "max")
    agree = equal_but_for_rounding(least, most, weights)
    agree &= np.bincount(pairs, np.isnan(weights)) % rows == 0  # All rows observed, or none.
    both_ways = two_way & (rows == 2) & (not edges.timed)
    # Rows with a time, or with no weight to tell them apart, may each be an event to count.
    events = edges.timed or bool(np.fmin.reduce(weights) == np.fmax.reduce(weights))
    if options.duplicates:
        copies = agree & both_ways & (not events)
    else:
        copies = agree & (both_ways | (not events))
    copies &= rows > 1
    if copies.any():
        listed = counted(int(copies.sum()), "pair")
        options.notes.changes.append(f"counted once {listed} listed again with the same weight")
    edges = edges.take(_merge(np.arange(len(pairs)), pairs, "min"))  # The first row of each pair.
    if (repeats := np.flatnonzero((rows > 1) & ~copies)).size:
        listed = counted(repeats.size, "pair")
        if not options.duplicates:
            at = repeats[0]
            names = pair(edges.nodes, edges.sources[at], edges.targets[at])
            example = f"as for {names} in {rows[at]} rows"
            if least[at] < most[at]:
                example += f" with weights from {least[at]:g} to {most[at]:g}"
            raise _unsettled(listed, example, bool(both_ways[repeats].all()))
        options.notes.changes.append(f"took the {options.duplicates} of the rows of {listed}")
        edges.weights[repeats] = _merge(weights, pairs, options.duplicates)[repeats]
    return edges


def _merge(values: Any, pairs: Any, rule: str) -> Any:
    """One value for each pair, from those of its rows."""
    if rule in ("first", "last"):
        return values[_merge(np.arange(len(pairs)), pairs, "min" if rule == "first" else "max")]
    if rule in ("sum", "mean"):
        return np.bincount(pairs, values) / (np.bincount(pairs) if rule == "mean" else 1)
    merged = np.empty(pairs.max() + 1, values.dtype)
    merged[pairs] = values
    with np.errstate(invalid="ignore"):
        (np.minimum if rule == "min" else np.maximum).at(merged, pairs, values)
    return merged


def _unsettled(listed: str, example: str, looks_directed: bool) -> ValueError:
    if looks_directed:
        return ValueError(
            f"the network looks directed: the two directions of {listed} differ, {example}; "
            f"combine them with {option('symmetrize')}, or pool the rows as repeats with "
            f"{option('duplicates')}"
        )
    return ValueError(
        f"there are repeated rows for {listed}, {example}; merge them with {option('duplicates')}"
    )
