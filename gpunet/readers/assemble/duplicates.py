"""Leave one row for each pair of an edge list, where that is no guess or the user says how."""

from dataclasses import replace
from typing import Any

import numpy as np

from gpunet.aliases import Floats, Integers
from gpunet.network import counted
from gpunet.readers.assemble.symmetry import equal_but_for_rounding
from gpunet.readers.reading import Reading, option
from gpunet.readers.records import Edges, pair

BOTH_WAYS = "each pair is listed in both directions, and counts once"


def without_duplicates(edges: Edges, ordered: bool, reading: Reading) -> Edges:
    """Merge the rows of each pair. If pairs are `ordered`, (a, b) and (b, a) are two pairs."""
    first, second = edges.sources, edges.targets
    if not ordered:
        first, second = np.minimum(first, second), np.maximum(first, second)
    keys = first.astype(np.int64) * len(edges.nodes) + second
    order = _stable_order(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    if len(starts) == len(keys):
        return edges
    edges = edges.take(order)
    weights = edges.weights
    rows = np.diff(starts, append=len(weights))
    forward = edges.sources < edges.targets
    two_way = 2 * np.add.reduceat(forward, starts, dtype=np.int64) == rows

    if two_way.all():
        forth = np.add.reduceat(weights * forward, starts)
        back = np.add.reduceat(weights * ~forward, starts)
        if equal_but_for_rounding(forth, back, weights).all():
            reading.changes.append(BOTH_WAYS)
            return without_duplicates(edges.take(forward), ordered, reading)

    least, most = np.minimum.reduceat(weights, starts), np.maximum.reduceat(weights, starts)
    agree = equal_but_for_rounding(least, most, weights)
    both_ways = two_way & (rows == 2) & (not edges.timed)
    # Rows with a time, or with no weight to tell them apart, may each be an event to count.
    events = edges.timed or bool(weights.min() == weights.max())
    if reading.duplicates:
        copies = agree & both_ways & (not events)
    else:
        copies = agree & (both_ways | (not events))
    copies &= rows > 1
    if copies.any():
        listed = counted(int(copies.sum()), "pair")
        reading.changes.append(f"counted once {listed} listed again with the same weight")
    merged = weights[starts]
    if (repeats := np.flatnonzero((rows > 1) & ~copies)).size:
        listed = counted(repeats.size, "pair")
        if not reading.duplicates:
            at = repeats[0]
            names = pair(edges.nodes, edges.sources[starts[at]], edges.targets[starts[at]])
            example = f"as for {names} in {rows[at]} rows"
            if not agree[at]:
                example += f" with weights from {least[at]:g} to {most[at]:g}"
            raise _unsettled(listed, example, bool(both_ways[repeats].all()))
        reading.changes.append(f"took the {reading.duplicates} of the rows of {listed}")
        merged[repeats] = _merge(weights, starts, rows, reading.duplicates)[repeats]
    return replace(edges.take(starts), weights=merged)


def _stable_order(keys: Integers) -> Integers:
    """`np.argsort`. Sorting keys with their places in their low bits is several times faster."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    return np.sort(keys << bits | np.arange(len(keys))) & ((1 << bits) - 1)


def _merge(weights: Floats, starts: Any, rows: Any, rule: str) -> Any:
    if rule in ("first", "last"):
        return weights[starts if rule == "first" else starts + rows - 1]
    reduced = {"max": np.maximum, "min": np.minimum}.get(rule, np.add).reduceat(weights, starts)
    return reduced / rows if rule == "mean" else reduced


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
